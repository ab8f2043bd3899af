package hook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/ids"
)

// A call is a draft with its paths resolved on this machine, ready for the gate.
type call struct {
	*draft
	agent           *Agent
	event           *event
	project, folder place
	guard           *guard
	// files are those that its arguments name, and links is as in [hooktool.FileArgs].
	files []place
	links map[string]string
	// mustAsk holds the reasons for which no rule may allow it.
	mustAsk []string
}

func (a *Agent) callOf(e *event) (*call, error) {
	d, err := a.draftOf(e)
	if err != nil {
		return nil, err
	}
	return a.resolve(d, e, a.project(e))
}

// resolve completes a draft, for an agent that was started in a folder.
func (a *Agent) resolve(d *draft, e *event, started string) (_ *call, err error) {
	c := &call{draft: d, agent: a, event: e, links: map[string]string{}}
	current := cmp.Or(e.Folder, started)
	if !filepath.IsAbs(current) || e.Session == "" {
		return nil, errors.New("the event lacks its session, or the absolute path of its folder")
	}
	if c.project, err = placeOf(current, started); err != nil {
		return nil, err
	}
	if c.folder, err = c.placeOf(current, d.folder); err != nil {
		return nil, err
	}
	if err := c.resolvePaths(); err != nil {
		return nil, err
	}
	c.guard = newGuard(c.project.real)
	c.insist(c.guard.objection(c))
	if len(d.unknown) > 0 {
		c.insist(fmt.Sprintf("it has %.200s, which rules do not see", strings.Join(d.unknown, ", ")))
	}
	if pattern := d.args.text("pattern"); d.tool == hooktool.List && leavesFolder(pattern) {
		c.insist("its pattern may lead out of its folder")
	}
	return c, nil
}

func leavesFolder(pattern string) bool {
	return strings.Contains(pattern, "..") || strings.IndexAny(strings.TrimLeft(pattern, "{"), "/~") == 0 || strings.Contains(pattern, ",/")
}

func (c *call) insist(why string) {
	if why != "" {
		c.mustAsk = append(c.mustAsk, why)
	}
}

func (c *call) placeOf(folder, path string) (place, error) {
	if c.agent.checkPath != nil {
		if err := c.agent.checkPath(path); err != nil {
			return place{}, err
		}
	}
	return placeOf(folder, path)
}

func (c *call) namesFiles() bool { return hooktool.Reads(c.tool) || hooktool.Changes(c.tool) }

// renamePaths replaces each path in the arguments of a tool for files.
func (c *call) renamePaths(in object, rename func(string) string) {
	if c.tool == hooktool.Patch {
		in.set("patch", hooktool.RenameInPatch(in.text("patch"), rename))
	} else {
		in.set("path", rename(in.text("path")))
	}
}

// resolvePaths puts each path as rules read it.
func (c *call) resolvePaths() (failure error) {
	if !c.namesFiles() {
		return nil
	}
	c.renamePaths(c.args, func(path string) string {
		file, err := c.placeOf(c.folder.written, path)
		failure = cmp.Or(failure, err)
		c.files = append(c.files, file)
		spelt := c.project.spell(file.real)
		if written := c.project.spell(file.written); written != spelt {
			if other, found := c.links[spelt]; found && other != written {
				failure = fmt.Errorf("%.200q and %.200q are one file; give it one name", other, written)
			}
			c.links[spelt] = written
		}
		return spelt
	})
	if len(c.links) > 0 {
		c.args.set("links", c.links)
	}
	if len(c.files) == 0 {
		return errors.New(`the patch names no file; start each with "*** Add File:", "*** Update File:" or "*** Delete File:"`)
	}
	return failure
}

// identity covers all that the call says, and where its paths lead.
func (c *call) identity() string {
	return ids.Sum(c.agent.Name, c.event.Session, c.project.real, c.folder.real, c.event.Tool, canonical(c.args), canonical(c.options))
}

func canonical(o object) string { return args.Canonical(string(encode(o))) }

// effect identifies what the call would do to files as they are now.
func (c *call) effect() string {
	if !hooktool.Changes(c.tool) {
		return c.identity()
	}
	return ids.Sum(c.identity(), c.stamp(c.files))
}

// key is the same for a retry, for as long as the files that it names stay the same.
func (c *call) key() string {
	files := c.files
	if c.tool == hooktool.Shell { // a script, say
		files = namedIn(c.args.text("command"), c.folder.real)
	}
	return ids.Sum(c.identity(), c.stamp(files))
}

// withEdit returns the agent's input for an approver's arguments. It fails unless that input, read
// as any other is, comes to those very arguments.
func (c *call) withEdit(approved object) (object, error) {
	wanted := maps.Clone(approved)
	native := maps.Clone(approved)
	if c.namesFiles() {
		delete(wanted, "links")
		c.renamePaths(wanted, func(path string) string { return path })
		c.renamePaths(native, func(path string) string { return filepath.Clean(absolute(c.project.real, path)) })
	}
	edited := *c.event
	edited.Input = c.restore(native)
	again, err := c.agent.callOf(&edited)
	if err != nil {
		return nil, err
	}
	if again.tool != c.tool || canonical(withoutDefaults(again.args, wanted)) != canonical(wanted) {
		return nil, fmt.Errorf("%s has no way to say that", c.agent.title)
	}
	return edited.Input, nil
}

// withoutDefaults leaves out the empty text that stands for an argument which wanted lacks.
func withoutDefaults(got, wanted object) object {
	got = maps.Clone(got)
	maps.DeleteFunc(got, func(name string, value jsontext.Value) bool { return !wanted.has(name) && string(value) == `""` })
	return got
}
