package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/signoff-go/signoff/internal/process"
)

// A placeholder stands at an absent path while commands run, since only what exists can be
// mounted read-only. It is known by its mode, so one that a power cut has left behind is taken
// over by the next command, and removed.
//
// Removing it would undo the mount in every sandbox. So each command holds a shared lock on it,
// and the last one removes it.
type placeholder struct {
	isFile  bool
	content string
}

// A folder is the usual kind, because git does not see an empty one.
var emptyFolder, emptyFile = placeholder{}, placeholder{isFile: true}

// toItself is the only placeholder with content: a path that leads to its own folder.
var toItself = placeholder{isFile: true, content: ".\n"}

// isPlaceholder goes by more than the mode, which a command can give to a folder that holds secrets.
func isPlaceholder(path string, info fs.FileInfo) bool {
	switch {
	case info.Mode()&fs.ModeSticky == 0 || info.Mode()&0o222 != 0:
		return false
	case !info.IsDir():
		return info.Size() <= int64(len(toItself.content))
	}
	entries, err := os.ReadDir(path)
	return len(entries) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist))
}

// janitorScript removes the placeholders in its arguments once its input ends, which happens only
// if both signoff and the sandbox have died.
const janitorScript = `
trap '' HUP INT TERM
while read -r _; do :; done
sleep 0.1
for path; do
	[ -k "$path" ] || continue
	if [ -d "$path" ]; then flock -xn "$path" rmdir "$path"; else flock -xn "$path" rm -f "$path"; fi
done
`

// heldPlaceholders must be released.
type heldPlaceholders struct {
	files   []*os.File
	janitor *exec.Cmd
	// lifeline is the janitor's input, which the sandbox must keep open. It is nil if nothing is held.
	lifeline *os.File
}

func holdPlaceholders(all map[string]placeholder) (*heldPlaceholders, error) {
	h := new(heldPlaceholders)
	if len(all) == 0 {
		return h, nil
	}
	if err := h.startJanitor(slices.Sorted(maps.Keys(all))); err != nil {
		return nil, err
	}
	for path, p := range all {
		file, err := p.hold(path)
		if err != nil {
			h.release()
			return nil, fmt.Errorf("%s cannot be kept from being created: %w", path, err)
		}
		h.files = append(h.files, file)
	}
	return h, nil
}

func (h *heldPlaceholders) startJanitor(paths []string) error {
	input, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	argv := slices.Concat(process.Sh().Argv(janitorScript), []string{"signoff-janitor"}, paths)
	h.janitor, h.lifeline = exec.Command(argv[0], argv[1:]...), lifeline
	h.janitor.Stdin, h.janitor.Dir, h.janitor.Env = input, "/", []string{"PATH=" + process.SystemPath()}
	h.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a signal to signoff's group must not reach it
	if err := h.janitor.Start(); err != nil {
		lifeline.Close()
		return err
	}
	return nil
}

// hold creates the placeholder, or joins those who hold it.
func (p placeholder) hold(path string) (file *os.File, err error) {
	for giveUp := time.Now().Add(time.Second); time.Now().Before(giveUp); time.Sleep(time.Millisecond) {
		err = p.create(path)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if info, gone := os.Lstat(path); err == nil && gone == nil && !isPlaceholder(path, info) {
			return nil, errors.Join(errors.New("its file system does not keep Unix modes; move the root to one that does"), os.Remove(path))
		}
		if file, err = openExactly(path, unix.O_RDONLY|unix.O_NONBLOCK); err != nil {
			continue
		}
		err = unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB)
		if err == nil && isInPlace(file) {
			return file, nil
		}
		file.Close() // its last holder is removing it
	}
	return nil, errors.Join(errors.New("another process keeps it locked"), err)
}

func (p placeholder) create(path string) error {
	dir, err := openExactly(filepath.Dir(path), unix.O_PATH)
	if err != nil {
		return err
	}
	defer dir.Close()
	if !p.isFile {
		return unix.Mkdirat(int(dir.Fd()), filepath.Base(path), unix.S_ISVTX|0o555)
	}
	fd, err := unix.Openat(int(dir.Fd()), filepath.Base(path), unix.O_CREAT|unix.O_EXCL|unix.O_WRONLY|unix.O_CLOEXEC, unix.S_ISVTX|0o444)
	if err != nil {
		return err
	}
	_, err = unix.Write(fd, []byte(p.content))
	return errors.Join(err, unix.Close(fd))
}

func isInPlace(file *os.File) bool {
	held, err := file.Stat()
	there, missing := os.Lstat(file.Name())
	return err == nil && missing == nil && os.SameFile(held, there)
}

func (h *heldPlaceholders) release() {
	for _, file := range h.files {
		// Of two that let go at once, one must get the lock, and so neither keeps its share.
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
		isLast := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
		if info, err := file.Stat(); err == nil && isLast && isPlaceholder(file.Name(), info) && isInPlace(file) {
			_ = os.Remove(file.Name()) // a folder that someone has filled stays
		}
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN) // a child that is just being started shares the file
		file.Close()
	}
	if h.janitor != nil {
		_ = h.janitor.Process.Kill()
		_ = h.janitor.Wait()
		h.lifeline.Close()
	}
}
