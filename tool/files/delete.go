package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/signoff-go/signoff"
)

// Delete returns delete_file, a tool that removes one regular file or symbolic
// link under root. It removes a link itself, not its target, and no folder.
func Delete[R signoff.Rule[Args]](root string, rule R) *signoff.Tool {
	return newTool("delete_file", "Delete one file. It cannot delete a folder.", "delete", root, rule, remove)
}

func remove(_ context.Context, root *os.Root, path string) (string, error) {
	// A final separator would make a link stand for its target.
	if os.IsPathSeparator(path[len(path)-1]) {
		return "", errors.New("the path names a folder, not a file")
	}
	info, err := root.Lstat(path)
	if err != nil {
		return "", err
	}
	if mode := info.Mode(); !mode.IsRegular() && mode.Type() != fs.ModeSymlink {
		return "", fmt.Errorf("it is %s, not a regular file or a link", kind(mode))
	}
	if err := root.Remove(path); err != nil {
		return "", err
	}
	return "Deleted " + path + ".", nil
}
