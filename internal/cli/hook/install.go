package hook

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/syntax"
)

// margin is how much longer than the hold an agent is told to wait. It is well past the grace.
const margin = time.Minute

// What follows the command in the settings. If signoff is missing, crashes or is killed, some agents
// would run the call, so the shell turns that into the status that blocks.
const (
	orBlock = ` || { echo 'signoff did not let this call run.' >&2; exit 2; }`
	orWarn  = ` || { echo 'signoff did not record this call.' >&2; exit 1; }`
)

// An Installation is what the installed hook is to run.
type Installation struct {
	// Program is signoff's absolute path. Flags say where the gate is, and must hold no secret.
	Program string
	Flags   []string
	Hold    time.Duration
}

// Install puts the hook in a file of settings, in place of any that signoff has there. It reports
// whether that changed the file.
func (a *Agent) Install(path string, in Installation) (changed bool, _ error) {
	return editSettings(path, func(root *hujson.Value) error {
		if err := a.checkStrict(*root); err != nil {
			return err
		}
		if a.settings.flat && root.Find("/version") == nil {
			addMember(root, "version", parsed([]byte("1")), 0)
		}
		hooks, err := child[*hujson.Object](root, "hooks", "{}", 0)
		if err != nil {
			return err
		}
		for _, t := range a.events {
			list, err := child[*hujson.Array](hooks, t.name, "[]", 1)
			if err != nil {
				return err
			}
			hook, err := a.hookFor(t.stage, in)
			if err != nil {
				return err
			}
			a.put(list.Value.(*hujson.Array), hook)
		}
		return nil
	})
}

// Uninstall takes signoff's hooks out of a file of settings, and reports whether there were any.
func (a *Agent) Uninstall(path string) (changed bool, _ error) {
	return editSettings(path, func(root *hujson.Value) error {
		hooks := root.Find("/hooks")
		if hooks == nil {
			return nil
		}
		emptied := false
		for _, t := range a.events {
			if list := arrayAt(hooks, "/"+t.name); list != nil && a.removeOurs(list, -1) {
				emptied = removeIfEmpty(hooks, t.name)
			}
		}
		if emptied {
			removeIfEmpty(root, "hooks")
		}
		return nil
	})
}

func editSettings(path string, edit func(root *hujson.Value) error) (changed bool, _ error) {
	root, err := readSettings(path)
	if err != nil {
		return false, err
	}
	was := root.Pack()
	if err := edit(&root); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.Equal(root.Pack(), was) {
		return false, nil
	}
	return true, writeFile(path, root.Pack())
}

// hookFor returns the JSON of an item of an event's list.
func (a *Agent) hookFor(at stage, in Installation) (string, error) {
	hold, tail, extras := time.Duration(0), orWarn, []member(nil)
	if at == before {
		hold, tail, extras = in.Hold, orBlock, a.settings.extras
	}
	words := slices.Concat([]string{in.Program, "hook", a.Name}, in.Flags, []string{"--hold", hold.String()})
	for i, word := range words {
		quoted, err := syntax.Quote(word, syntax.LangPOSIX)
		if err != nil {
			return "", fmt.Errorf("%q cannot go in a command: %w", word, err)
		}
		words[i] = quoted
	}
	members := []member{{"type", "command"}, {"command", strings.Join(words, " ") + tail}, {"timeout", int64((hold + margin) / a.settings.unit)}}
	var pairs []string
	for _, m := range append(members, extras...) {
		pairs = append(pairs, fmt.Sprintf("%q: %s", m.key, encode(m.value)))
	}
	hook := "{" + strings.Join(pairs, ", ") + "}"
	if a.settings.flat {
		return hook, nil
	}
	return `{"hooks": [` + hook + `]}`, nil
}

// put makes item the list's one hook of signoff's. It keeps the place of an earlier one, since Codex
// trusts every hook by its position.
func (a *Agent) put(list *hujson.Array, item string) {
	at := slices.IndexFunc(list.Elements, a.isAllOurs)
	if at < 0 {
		addElement(list, parsed([]byte(item)), 2)
		at = len(list.Elements) - 1
	} else if canonical(plain(list.Elements[at])) != canonical(objectOf([]byte(item))) {
		list.Elements[at].Value = parsed([]byte(item)).Value
	}
	a.removeOurs(list, at)
}

// isAllOurs reports whether an item is a hook of signoff's, or a group of nothing else.
func (a *Agent) isAllOurs(item hujson.Value) bool {
	if group := arrayAt(&item, "/hooks"); group != nil {
		return len(group.Elements) > 0 && !slices.ContainsFunc(group.Elements, func(hook hujson.Value) bool { return !a.isAllOurs(hook) })
	}
	return a.isOurs(plain(item).text("command"))
}

// removeOurs takes signoff's hooks out of a list, but for the item at keep. It reports whether there were any.
func (a *Agent) removeOurs(list *hujson.Array, keep int) (found bool) {
	for i := len(list.Elements) - 1; i >= 0; i-- {
		switch group := arrayAt(&list.Elements[i], "/hooks"); {
		case i == keep:
		case a.isAllOurs(list.Elements[i]):
			removeElement(list, i)
			found = true
		case group != nil:
			found = a.removeOurs(group, -1) || found
		}
	}
	return found
}
