package inbox

import (
	"encoding/json"

	"github.com/signoff-go/signoff/ledger"
)

// A piece is a part of a command line.
type piece struct {
	Text   string
	Marked bool
}

// marked cuts a shell's command line at the parts that made it ask.
func marked(call ledger.Call) (pieces []piece) {
	var fields map[string]json.RawMessage
	var line string
	if json.Unmarshal(call.Args, &fields) != nil || json.Unmarshal(fields["command"], &line) != nil {
		return nil
	}
	at := 0
	for _, span := range call.Marked {
		pieces = append(pieces, piece{Text: line[at:span.Start]}, piece{Text: span.Text, Marked: true})
		at = span.Start + len(span.Text)
	}
	return append(pieces, piece{Text: line[at:]})
}
