package policy

import (
	"encoding/json"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/patch"
)

// deletionsIn returns, for a call to the ready-made patch tool, a call to delete_file for
// each file that it would delete. A patch must not be a way around the rules on those.
func deletionsIn(call signoff.Call) (deletions []signoff.Call) {
	var in struct{ Patch string }
	if !strings.HasPrefix(call.Source, patch.SourceVerb+" in ") || json.Unmarshal(call.Args, &in) != nil {
		return nil
	}
	files, _ := patch.Parse(in.Patch) // the tool refuses one that cannot be parsed
	if len(files) > patch.MaxFiles {
		return nil // and one that is this long
	}
	for _, f := range files {
		if f.Action == patch.Delete {
			deletion := call
			deletion.Tool = "delete_file"
			deletion.Args, _ = json.Marshal(map[string]string{"path": f.Path})
			deletions = append(deletions, deletion)
		}
	}
	return deletions
}
