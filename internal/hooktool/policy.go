package hooktool

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/signoff-go/signoff"
)

// A part is a plainer call that a call amounts to, as an edit amounts to a write.
type part struct {
	tool string
	args map[string]string
	role role
}

// A role says how the verdict on a part bears on the whole call.
type role int

const (
	effect   role = iota // it can stop the call, and if all effects are allowed, so is the call
	objector             // it can deny the call or make it ask
	denier               // it can only deny the call
)

func partsOf(call signoff.Call) (parts []part) {
	in := fileArgs(call.Args)
	write := func(path, content string) {
		parts = append(parts, part{Write, map[string]string{"path": path, "content": content}, effect})
	}
	add := func(tool, path string, r role) { parts = append(parts, part{tool, map[string]string{"path": path}, r}) }
	switch call.Tool {
	case Search:
		add(Read, in.Path, effect)
	case Edit:
		write(in.Path, in.NewString)
		add(Read, in.Path, denier) // whether an edit fits confirms guesses at the text
	case Patch:
		updated := ""
		for _, h := range headersOf(in.Patch) {
			switch h.marker {
			case addFile:
				write(h.path, in.Patch)
			case updateFile:
				updated = h.path
				write(h.path, in.Patch)
				add(Read, h.path, denier)
			case deleteFile:
				add(Delete, h.path, effect)
			case moveTo:
				write(h.path, in.Patch)
				add(Delete, updated, effect)
				add(Read, updated, objector)
			}
		}
	}
	return parts
}

// Policy returns rules that also judge what a coding agent's call amounts to, so that those on
// write_file, read_file and delete_file hold however a file is touched. Other calls are left to rules.
//
// GuardsReads means that some rule may stop a read. A search of a folder reads files that no rule
// gets to see, so it then asks unless a rule allows the search itself.
func Policy(rules signoff.Policy, guardsReads bool) signoff.Policy {
	return func(ctx context.Context, call signoff.Call) (signoff.Verdict, error) {
		whole, failure := rules(ctx, call)
		if call.Agent != Agent || whole.Denies() {
			return whole, failure
		}
		if call.Tool == Search && guardsReads && whole.IsZero() {
			whole = signoff.Ask("a search may read files that a rule on read_file guards").Named("search")
		}
		var allowance signoff.Verdict
		allAllowed := true
		for _, p := range partsOf(call) {
			v, err := rules(ctx, p.of(call))
			if v.Denies() {
				return v, nil
			}
			if p.role == denier {
				continue
			}
			if err != nil || v.Asks() || v.Confirms() {
				whole, failure = whole.And(v), cmp.Or(failure, err)
			}
			if p.role == effect {
				allowance, allAllowed = v, allAllowed && v.Allows()
			}
		}
		if whole.IsZero() && failure == nil && allAllowed && allowance.Allows() {
			return allowance, nil
		}
		return whole, failure
	}
}

func (p part) of(call signoff.Call) signoff.Call {
	call.Tool, call.Source = p.tool, ""
	call.Args, _ = json.Marshal(p.args) // strings always encode
	return call
}
