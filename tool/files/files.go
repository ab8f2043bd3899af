// Package files provides tools that read, list, patch and delete files in one
// folder, the root. No path leaves it, whether by "..", by being absolute or
// through a symbolic link. None of them touches signoff's own ledger or configuration file.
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
	// Path is relative to the root. A call must pass the rules both with the path as the
	// model wrote it, and as it really leads, past ".." and symbolic links.
	Path string `json:"path" jsonschema:"A path relative to the tool's root folder, such as notes/todo.txt. The root itself is \".\"."`
}

type operation[Out any] func(ctx context.Context, root *os.Root, path string) (Out, error)

var errMissing = errors.New("there is no such file")

// A folder is a tool's root. It is opened for each call, so that a waiting run
// holds no file.
type folder struct {
	path string
	err  error // why it has no absolute path
}

func newFolder(root string) folder {
	path, err := source.Folder(root)
	return folder{path, err}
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

func newTool[Out any, R signoff.Rule[Args]](name, description, verb string, dir folder, rule R, op operation[Out]) *signoff.Tool {
	tool := signoff.NewTool(name, description, rule, func(ctx context.Context, in Args) (Out, error) {
		out, err := within(ctx, dir, in.Path, op)
		if err != nil {
			return out, fmt.Errorf("cannot %s %q: %w", verb, in.Path, err)
		}
		return out, nil
	})
	tool.Source = dir.source(verb)
	traits.Of(tool).ClassifiesErrors = true // a file's errors are definite
	return tool
}

// newReader makes a tool that follows a final link, and changes nothing. Its preview says
// only where the path really leads, and the call fails if it comes to lead elsewhere.
func newReader[Out any, R signoff.Rule[Args]](name, description, verb string, dir folder, rule R, op operation[Out]) *signoff.Tool {
	tool := newTool(name, description, verb, dir, rule, func(ctx context.Context, root *os.Root, path string) (out Out, err error) {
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
	traits.Of(tool).Resolve = dir.resolver(true)
	return signoff.WithPreview(tool, func(ctx context.Context, in Args) (signoff.Preview, error) {
		place, _ := within(ctx, dir, in.Path, func(_ context.Context, root *os.Root, path string) (snapshot, error) {
			return locate(root, path)
		})
		return signoff.Preview{Text: strings.TrimSpace(leadsElsewhere(in.Path, place.resolved)), Stamp: stampFor(in.Path, place).String()}, nil
	})
}

func within[Out any](ctx context.Context, dir folder, path string, op operation[Out]) (out Out, err error) {
	if err := relative(path); err != nil {
		return out, err
	}
	root, err := dir.open()
	if err != nil {
		return out, err
	}
	defer root.Close()
	out, err = op(ctx, root, path)
	return out, cause(err)
}

func relative(path string) error {
	switch {
	case path == "":
		return errors.New(`the path is empty; the root folder is "."`)
	case filepath.IsAbs(path):
		return errors.New("the path is absolute; give one relative to the root folder")
	}
	return nil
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
		if err == nil && info.Mode().Type() != want {
			return fmt.Errorf("it is %s, not %s", kind(info.Mode()), kind(want))
		}
		if err == nil && isOwn(info) {
			return errOwnFile
		}
		return err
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

func kind(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "a regular file"
	case mode.IsDir():
		return "a folder"
	}
	return "a pipe, socket or device"
}
