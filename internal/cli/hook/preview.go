package hook

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/patch"
	"github.com/signoff-go/signoff/internal/redact"
)

const (
	// maxContent bounds the files that are read. A larger one is known by its size and time.
	maxContent = 4 << 20
	maxPreview = 128 << 10
)

// content returns a file's bytes, if it is a plain one that is small enough.
func (c *call) content(file place) (text string, readable bool) {
	info, err := os.Stat(file.real)
	// To close a file of SQLite's would drop the locks that this process holds on it.
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxContent || c.guard.isLedger(info) {
		return "", false
	}
	opened, err := os.Open(file.real)
	if err != nil {
		return "", false
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(opened, maxContent))
	return string(data), err == nil
}

// stamp changes if any of the files does, appears or goes away.
func (c *call) stamp(files []place) string {
	var states []string
	for _, file := range files {
		state, readable := c.content(file)
		if info, err := os.Stat(file.real); err == nil {
			if !readable && info.Mode().IsRegular() && !c.guard.isLedger(info) {
				state = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
			}
			states = append(states, file.real, info.Mode().String(), ids.Sum(state))
		}
	}
	return ids.Sum(states...)
}

// preview says what the call would do. An edit that does not fit must ask, since an agent may then
// guess where it belongs.
func (c *call) preview() string {
	var text strings.Builder
	if len(c.options) > 0 {
		fmt.Fprintf(&text, "With %s\n", encode(c.options))
	}
	switch c.tool {
	case hooktool.Write:
		text.WriteString(c.diff(c.files[0], c.args.text("content")))
	case hooktool.Edit:
		text.WriteString(c.editDiff())
	case hooktool.Patch:
		text.WriteString(c.patchDiff())
	}
	return shortened(redact.Own(text.String()), maxPreview)
}

func shortened(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "\n[the rest is left out]"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

func (c *call) diff(file place, after string) string {
	name := c.project.spell(file.real)
	before, readable := c.content(file)
	from := "a/" + name
	if _, err := os.Stat(file.real); err != nil {
		from = "/dev/null"
	} else if !readable || !utf8.ValidString(before) {
		return fmt.Sprintf("It replaces %q, which cannot be shown.\n", name)
	}
	_, unified, differs := strings.Cut(string(diff.Diff(from, []byte(before), "b/"+name, []byte(after))), "\n")
	if !differs && from != "/dev/null" {
		return fmt.Sprintf("It leaves %q as it is.\n", name)
	}
	return unified
}

func (c *call) editDiff() string {
	if !c.args.has("old_string") { // it is a notebook's, whose options say which cell
		return ""
	}
	old, replacement := c.args.text("old_string"), c.args.text("new_string")
	before, _ := c.content(c.files[0])
	if strings.Contains(before, "\r\n") && !strings.Contains(before, old) {
		old, replacement = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	if !strings.Contains(before, old) {
		c.insist("the text that it replaces was not found in the file, so the agent may put the change elsewhere")
		return ""
	}
	times := 1
	if c.args.isTrue("replace_all") && old != "" {
		times = -1
	}
	return c.diff(c.files[0], strings.Replace(before, old, replacement, times))
}

// patchDiff returns the diff with true line numbers or, if that cannot be worked out, nothing: the
// patch itself is among the arguments.
func (c *call) patchDiff() string {
	files, err := patch.Parse(c.args.text("patch"))
	if err != nil {
		return ""
	}
	var all strings.Builder
	for _, f := range files {
		source := place{real: absolute(c.project.real, f.Source())}
		before, _ := c.content(source)
		if f.Action == patch.Create && before != "" { // Codex overwrites it
			fmt.Fprintf(&all, "It replaces %q, which exists.\n", f.Path)
			before = ""
		}
		_, changes, err := f.Apply(before)
		if err != nil {
			return ""
		}
		all.WriteString(changes)
	}
	return all.String()
}
