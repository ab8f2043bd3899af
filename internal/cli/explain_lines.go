package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// fromStdin stands in place of a call's arguments.
const fromStdin = "-"

// explainLines prints one verdict for each line, as soon as it has read that.
func (a *app) explainLines(ctx context.Context, input io.Reader, judge func(json.RawMessage) (ledger.Call, error)) error {
	lines := bufio.NewReaderSize(input, args.MaxBytes+len("\r\n"))
	for number := 1; ctx.Err() == nil; number++ {
		line, tooLong, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading line %d: %w", number, err)
		}
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		v := verdict{Verdict: "invalid"}
		_, flaw := args.Parse(string(line))
		switch {
		case tooLong:
			v.Reason = fmt.Sprintf("line %d is over the limit of %d MiB for a call's arguments", number, args.MaxBytes>>20)
		case !json.Valid(line):
			v.Reason = fmt.Sprintf("line %d is not valid JSON; write one object a line", number)
		case flaw != nil:
			v.Reason = fmt.Sprintf("line %d: %v", number, flaw)
		default:
			call, err := judge(line)
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			v = verdictOn(call)
		}
		if err := a.printVerdictLine(v); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// readLine returns the next line. It skips one that does not fit the reader's buffer.
func readLine(lines *bufio.Reader) (line []byte, tooLong bool, err error) {
	line, tooLong, err = lines.ReadLine()
	if !tooLong {
		return bytes.Clone(line), false, err
	}
	for more := true; more && err == nil; {
		_, more, err = lines.ReadLine()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return nil, true, err
}

func (a *app) printVerdictLine(v verdict) error {
	if a.json {
		return a.printJSON(v)
	}
	var marked []string
	for _, part := range v.Marked {
		marked = append(marked, part.Text)
	}
	why := cmp.Or(v.Reason, v.Rule)
	if marked != nil {
		why += "; it asks for: " + strings.Join(marked, "; ")
	}
	a.stdout.Say("%s\t%s", v.words(), escape.Line(why))
	return a.stdout.Err()
}
