package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/traits"
)

// Delete returns delete_file, a tool that removes one regular file or symbolic
// link under root. It removes a link itself, not its target, and no folder.
//
// Its preview gives the file's size and date. If the file changes after that, the
// call fails and removes nothing.
func Delete[R signoff.Rule[Args]](root string, rule R) *signoff.Tool {
	dir := newFolder(root)
	tool := newTool("delete_file", "Delete one file. It cannot delete a folder.", "delete", dir, rule, remove)
	traits.Of(tool).Resolve = dir.resolver(false)
	traits.Of(tool).Stamp = func(args string) string {
		return dir.describeRemoval(context.Background(), decode[Args](args)).Stamp
	}
	return signoff.WithPreview(tool, func(ctx context.Context, in Args) (signoff.Preview, error) {
		return dir.describeRemoval(ctx, in), nil
	})
}

func (f folder) describeRemoval(ctx context.Context, in Args) signoff.Preview {
	var file snapshot
	text, err := within(ctx, f, in.Path, func(_ context.Context, root *os.Root, path string) (_ string, err error) {
		file, err = look(root, path)
		switch err := cmp.Or(removable(path, file), err); {
		case err != nil:
			return "", err
		case file.info == nil:
			return fmt.Sprintf("%q does not exist.", path), nil
		case file.target != "":
			return fmt.Sprintf("%q is a link to %q, which stays.", path, file.target), nil
		}
		date := file.info.ModTime().UTC().Format("2006-01-02 15:04:05 MST")
		return fmt.Sprintf("%q: %s, last changed %s.", path, size(file.info.Size()), date), nil
	})
	if err != nil {
		text = fmt.Sprintf("%q cannot be deleted: %v.", in.Path, err)
	}
	return signoff.Preview{Text: leadsElsewhere(in.Path, file.resolved) + text, Stamp: stampFor(in.Path, file).String()}
}

func size(n int64) string {
	switch {
	case n == 1:
		return "1 byte"
	case n < 1<<20:
		return fmt.Sprintf("%d bytes", n)
	}
	return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
}

func remove(ctx context.Context, root *os.Root, path string) (string, error) {
	seen, err := sightingOf(ctx)
	if err != nil {
		return "", err
	}
	changing.Lock()
	defer changing.Unlock()
	file, err := look(root, path)
	if err := cmp.Or(removable(path, file), err, seen.check(path, file), ctx.Err()); err != nil {
		return "", err
	}
	if file.info == nil {
		return "", errMissing
	}
	if err := root.Remove(path); err != nil {
		return "", err
	}
	return "Deleted " + path + ".", nil
}

func removable(path string, file snapshot) error {
	// A final separator would make a link stand for its target.
	if os.IsPathSeparator(path[len(path)-1]) {
		return errors.New("the path names a folder, not a file")
	}
	if file.info != nil && !file.info.Mode().IsRegular() && file.info.Mode().Type() != fs.ModeSymlink {
		return fmt.Errorf("it is %s, not a regular file or a link", kind(file.info.Mode()))
	}
	return nil
}
