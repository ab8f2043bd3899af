package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/signoff-go/signoff/internal/patch"
)

// Limits of a patch. With patch.MaxFiles, that on paths also keeps its stamp within the gate's.
const (
	maxPathBytes  = 1024
	maxFileBytes  = 4 << 20
	maxTotalBytes = 16 << 20
)

var errTooLarge = errors.New("it is over the limit of 4 MiB; change it with another tool")

// A plan is what a patch does, worked out in memory.
type plan []*change

type change struct {
	patch.File
	found       snapshot
	after, diff string
}

func newPlan(text string) (plan, error) {
	files, err := patch.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(files) > patch.MaxFiles {
		return nil, fmt.Errorf("it names more than %d files; split it", patch.MaxFiles)
	}
	var p plan
	for _, f := range files {
		// A control character could make a preview's header pass for other lines.
		if len(f.Path) > maxPathBytes || !utf8.ValidString(f.Path) || strings.ContainsFunc(f.Path, unicode.IsControl) {
			return nil, fmt.Errorf("%.200q: a path must be at most %d bytes of UTF-8, with no control character", f.Path, maxPathBytes)
		}
		p = append(p, &change{File: f})
	}
	return p, nil
}

func (p plan) stamp() stamp {
	s := stamp{}
	for _, c := range p {
		s[stampKey(c.Path)] = c.found.mark()
	}
	return s
}

// inspect prepares the plan, only to be looked at.
func (p plan) inspect(ctx context.Context, dir folder) error {
	root, err := dir.open()
	if err != nil {
		return err
	}
	defer root.Close()
	return p.prepare(ctx, root, sighting{})
}

// survey looks at the files that have not been looked at, for the sake of the stamp alone.
func (p plan) survey(dir folder) {
	root, err := dir.open()
	if err != nil {
		return
	}
	defer root.Close()
	for _, c := range p {
		if c.found.fingerprint == "" {
			c.found, _ = look(root, c.Path)
			c.found.content = nil
		}
	}
}

// prepare works out each file's new text. It goes on past a file that fails, so
// that a model can repair them all at once.
func (p plan) prepare(ctx context.Context, root *os.Root, seen sighting) error {
	var errs []error
	total := 0
	for i, c := range p {
		if ctx.Err() != nil {
			break
		}
		var err error
		c.found, err = look(root, c.Path)
		if total += len(c.found.content); total > maxTotalBytes {
			return errors.New("its files are over the limit of 16 MiB in all; split it")
		}
		if err = cmp.Or(err, seen.check(c.Path, c.found), c.clash(p[:i])); err == nil {
			err = c.apply()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%q: %w", c.Path, err))
		}
	}
	return cmp.Or(ctx.Err(), errors.Join(errs...))
}

// clash fails if the change cannot be made beside the others.
func (c *change) clash(others plan) error {
	for _, other := range others {
		switch {
		case c.found.info != nil && other.found.info != nil && os.SameFile(c.found.info, other.found.info):
			return sameFile(other)
		case strings.HasPrefix(c.Path, other.Path+"/"), strings.HasPrefix(other.Path, c.Path+"/"):
			return fmt.Errorf("the patch also names %q, and one path cannot be both a file and a folder", other.Path)
		}
	}
	return nil
}

func sameFile(other *change) error {
	return fmt.Errorf("it is the same file as %q; give each file once", other.Path)
}

func (c *change) apply() error {
	switch info := c.found.info; {
	case info == nil && c.Action == patch.Create:
	case info == nil:
		return fmt.Errorf(`%w; a patch that creates one starts with "--- /dev/null"`, errMissing)
	case info.Mode().Type() == fs.ModeSymlink:
		return errors.New("it is a symbolic link; name the file itself")
	case !info.Mode().IsRegular():
		return fmt.Errorf("it is %s, not a regular file", kind(info.Mode()))
	case c.Action == patch.Create:
		return errors.New("it exists already; read it, and give its changes")
	case len(c.found.content) > maxFileBytes:
		return errTooLarge
	case c.found.unread != nil:
		return c.found.unread
	}
	before, err := asText(c.found.content)
	if err != nil {
		return err
	}
	c.after, c.diff, err = c.Apply(before)
	return err
}
