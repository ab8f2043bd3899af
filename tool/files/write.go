package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/signoff-go/signoff/internal/patch"
)

// write carries out a prepared plan, and returns how many of its changes it made.
// Every new text is on disk before the first file is replaced, so that a full disk
// or a forbidden folder changes nothing. Deletions come last, so that a move which
// fails loses no text.
func (p plan) write(root *os.Root) (done int, err error) {
	s := stage{root: root}
	defer func() {
		if err != nil {
			s.clear()
		}
	}()
	slices.SortStableFunc(p, func(a, b *change) int { return a.rank() - b.rank() })
	temps := make([]string, len(p))
	for i, c := range p {
		if c.Action == patch.Delete {
			continue
		}
		if temps[i], err = s.put(c); err != nil {
			return 0, fmt.Errorf("%q: %w", c.Path, cause(err))
		}
	}
	// Only now that the folders exist do some faults of a new path show.
	for i, c := range p {
		if err := cmp.Or(c.unchanged(root), c.twin(root, p[:i])); err != nil {
			return 0, fmt.Errorf("%q: %w", c.Path, cause(err))
		}
	}
	for i, c := range p {
		if err := c.commit(root, temps[i]); err != nil {
			return i, fmt.Errorf("%q: %w", c.Path, cause(err))
		}
	}
	return len(p), nil
}

func (c *change) rank() int {
	if c.Action == patch.Delete {
		return 1
	}
	return 0
}

func (c *change) unchanged(root *os.Root) error {
	now, err := look(root, c.Path)
	if err == nil && now.mark() != c.found.mark() {
		return errors.New("it changed while the patch was being applied")
	}
	return err
}

// twin fails if another change reaches the same name through a linked folder.
func (c *change) twin(root *os.Root, others plan) error {
	for _, other := range others {
		if path.Base(other.Path) != path.Base(c.Path) {
			continue
		}
		mine, _ := root.Stat(path.Dir(c.Path))
		if theirs, _ := root.Stat(path.Dir(other.Path)); os.SameFile(mine, theirs) {
			return sameFile(other)
		}
	}
	return nil
}

func (c *change) commit(root *os.Root, temp string) error {
	switch err := c.unchanged(root); {
	case err != nil:
		return err
	case c.Action == patch.Delete:
		return root.Remove(c.Path)
	}
	return root.Rename(temp, c.Path)
}

// A stage holds the temporary files of a patch, and the folders made for them.
type stage struct {
	root *os.Root
	made []string
}

// put writes a file's new text beside it, and returns the temporary path.
func (s *stage) put(c *change) (string, error) {
	dir, old := path.Dir(c.Path), c.found.info
	if err := s.makeFolder(dir); err != nil {
		return "", err
	}
	mode := fs.FileMode(0o666) // less the umask
	switch {
	case old != nil:
		mode = 0o600
	case c.Executable:
		mode = 0o777
	}
	temp := path.Join(dir, ".signoff-"+rand.Text())
	f, err := s.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	s.made = append(s.made, temp)
	_, err = f.WriteString(c.after)
	if err == nil && old != nil {
		keepOwner(f, old)
		err = f.Chmod(old.Mode().Perm())
	}
	return temp, cmp.Or(err, f.Sync(), f.Close())
}

func (s *stage) makeFolder(dir string) error {
	if _, err := s.root.Stat(dir); dir == "." || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.makeFolder(path.Dir(dir)); err != nil {
		return err
	}
	if err := s.root.Mkdir(dir, 0o777); err != nil {
		return err
	}
	s.made = append(s.made, dir)
	return nil
}

// clear removes what is left over. A folder that a file was moved into stays.
func (s *stage) clear() {
	for _, name := range slices.Backward(s.made) {
		_ = s.root.Remove(name)
	}
}
