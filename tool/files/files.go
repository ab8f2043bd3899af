package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/source"
	"github.com/signoff-go/signoff/internal/traits"
)

// Args are the arguments of [Read], [List] and [Delete].
type Args struct {
	// Path is relative to the root, or absolute. A call must pass the rules both with the path
	// as the model wrote it, and as it really leads from the root, past ".." and symbolic links.
	Path string `json:"path" jsonschema:"A path relative to the tool's root folder, such as notes/todo.txt. The root itself is \".\"."`
}

type operation[Out any] func(ctx context.Context, root *os.Root, path string) (Out, error)

var errMissing = errors.New("there is no such file")

// A folder is a tool's root. It is opened for each call, so that a waiting run
// holds no file.
type folder struct {
	// Both are absolute. Given may have symbolic links in it, and path has none.
	path, given string
	err         error // why it has no absolute path
}

func newFolder(root string) folder {
	path, err := source.Folder(root)
	given, _ := filepath.Abs(root) // err has its error
	return folder{path, given, err}
}

// source names the operation too, since several tools take the same arguments.
func (f folder) source(verb string) string { return verb + " in " + f.path }

func (f folder) open() (*os.Root, error) {
	if f.err != nil {
		return nil, f.err
	}
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return nil, fmt.Errorf("the root folder cannot be opened: %w", cause(err))
	}
	return root, nil
}

// An access is the way in which a tool that takes [Args] treats its path.
type access struct {
	dir  folder
	verb string
	// finalLink means that it acts on a link's target, and not on the link.
	finalLink bool
}

func (a access) failure(name string, err error) error {
	return fmt.Errorf("cannot %s %q: %w", a.verb, name, err)
}

func newTool[Out any, R signoff.Rule[Args]](name, description string, a access, rule R, op operation[Out]) *signoff.Tool {
	tool := signoff.NewTool(name, description, rule, func(ctx context.Context, in Args) (Out, error) {
		return within(ctx, a, in.Path, op)
	})
	tool.Source = a.dir.source(a.verb)
	traits.Of(tool).ClassifiesErrors = true // a file's errors are definite
	traits.Of(tool).Resolve = a.dir.resolver(a.finalLink)
	return tool
}

// newReader makes a tool that follows a final link to a file of the wanted type, and changes nothing.
// Its preview says only where the path really leads, and the call fails if it comes to lead elsewhere.
func newReader[Out any, R signoff.Rule[Args]](name, description, verb string, dir folder, want fs.FileMode, rule R, op operation[Out]) *signoff.Tool {
	a := access{dir: dir, verb: verb, finalLink: true}
	tool := newTool(name, description, a, rule, func(ctx context.Context, root *os.Root, path string) (out Out, err error) {
		seen, err := sightingOf(ctx)
		if err != nil {
			return out, err
		}
		place, err := locate(root, path)
		if err := cmp.Or(err, seen.check(path, place)); err != nil {
			return out, err
		}
		return op(ctx, root, path)
	})
	tool.ReadOnly = true
	describe := func(_ context.Context, root *os.Root, path string) (signoff.Preview, error) {
		place, err := locate(root, path)
		preview := signoff.Preview{Text: strings.TrimSpace(leadsElsewhere(path, place.resolved)), Stamp: stampFor(path, place).String()}
		if err != nil {
			return preview, err
		}
		info, err := root.Stat(path)
		if err != nil {
			return preview, err
		}
		return preview, readable(info, want)
	}
	return withPreview(tool, a, describe)
}

// withPreview gives a tool a preview whose errors are those with which the call would fail.
func withPreview(tool *signoff.Tool, a access, describe operation[signoff.Preview]) *signoff.Tool {
	return signoff.WithPreview(tool, func(ctx context.Context, in Args) (signoff.Preview, error) {
		preview, err := within(ctx, a, in.Path, describe)
		if err != nil {
			return preview, cannotRun(err)
		}
		return preview, nil
	})
}

// cannotRun sends a call back to the model unasked, since it would only fail with err.
func cannotRun(err error) error { return traits.CannotRun{Err: withOrderHint(err)} }

// withOrderHint is for a call that fails on the files as they are, which an earlier call of
// its turn may be about to change.
func withOrderHint(err error) error {
	if errors.Is(err, errOutside) || errors.Is(err, errEscapes) || errors.Is(err, errOwnFile) {
		return err // no call changes these
	}
	return fmt.Errorf("%w (see whether an earlier call has already done this; if it needs another of the same turn to run first, send it again now)", err)
}

func within[Out any](ctx context.Context, a access, name string, op operation[Out]) (out Out, err error) {
	root, err := a.dir.open()
	if err != nil {
		return out, a.failure(name, err)
	}
	defer root.Close()
	path, err := a.dir.usable(root, name, a.finalLink)
	if err == nil {
		out, err = op(ctx, root, path)
	}
	if err != nil {
		return out, a.failure(name, cause(err))
	}
	return out, nil
}

// cause drops the system call and the resolved path from an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return cause(pathErr.Err)
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return cause(linkErr.Err)
	}
	return err
}

// open opens a path if it is of the wanted type. It looks first, since merely
// opening a pipe or a device has effects, and again afterwards, in case the
// path was replaced in between.
func open(root *os.Root, path string, want fs.FileMode) (*os.File, error) {
	check := func(info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return readable(info, want)
	}
	if err := check(root.Stat(path)); err != nil {
		return nil, err
	}
	f, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	err = check(f.Stat())
	switch {
	case err == nil:
		return f, nil
	case errors.Is(err, errOwnFile):
		keptOpen.Store(f, nil)
	default:
		f.Close()
	}
	return nil, err
}

// readable fails unless a file is of the wanted type, and is not signoff's own.
func readable(info fs.FileInfo, want fs.FileMode) error {
	if info.Mode().Type() != want {
		return fmt.Errorf("it is %s, not %s", kind(info.Mode()), kind(want))
	}
	if isOwn(info) {
		return errOwnFile
	}
	return nil
}

func kind(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "a regular file"
	case mode.IsDir():
		return "a folder"
	}
	return "a pipe, socket or device"
}
