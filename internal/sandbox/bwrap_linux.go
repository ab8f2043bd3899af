package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A commandLine is bwrap's options, and the open files that they name. It must be closed.
type commandLine struct {
	program string
	options []string
	// files are what bwrap is given, and opened those that were opened for it.
	files, opened []*os.File
	err           error // the first
}

func newCommandLine(program string) *commandLine {
	c := &commandLine{program: program}
	c.add("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")
	// In a session of its own, the command has no terminal to type into.
	c.add("--cap-drop", "ALL", "--new-session", "--die-with-parent")
	filter, err := seccompFilter()
	c.err = err
	c.add("--seccomp", c.pass(c.memoryFile(string(filter))))
	return c
}

func (c *commandLine) add(options ...string) {
	if strings.Contains(strings.Join(options, ""), "\x00") { // it would start another option
		c.err = cmp.Or(c.err, errors.New("a path or a variable holds a NUL byte"))
	}
	c.options = append(c.options, options...)
}

// lend gives bwrap a file that stays the caller's, and returns its number there.
func (c *commandLine) lend(file *os.File) string {
	c.files = append(c.files, file)
	return strconv.Itoa(2 + len(c.files))
}

// pass is lend for a file that is closed with c.
func (c *commandLine) pass(file *os.File) string {
	c.opened = append(c.opened, file)
	return c.lend(file)
}

func (c *commandLine) close() {
	for _, file := range c.opened {
		_ = file.Close() // which is nil after an error
	}
}

func (c *commandLine) memoryFile(content string) *os.File {
	fd, err := unix.MemfdCreate("signoff-sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return nil
	}
	file := os.NewFile(uintptr(fd), "signoff-sandbox")
	_, err = file.WriteAt([]byte(content), 0)
	c.err = cmp.Or(c.err, err)
	return file
}

// openExactly opens a path that must have no symbolic link in it.
func openExactly(path string, flags uint64) (*os.File, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, &fs.PathError{Op: "openat2", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// bind mounts an open file, since another command could put a link at its path meanwhile.
func (c *commandLine) bind(option, from, to string) {
	file, err := openExactly(from, unix.O_PATH)
	c.err = cmp.Or(c.err, err)
	c.add(option, c.pass(file), to)
}

func (c *commandLine) file(path, content string) {
	c.add("--ro-bind-data", c.pass(c.memoryFile(content)), path)
}

// lay adds the options that make a layout.
func (c *commandLine) lay(l *layout) {
	sealed := []string{"/", "/proc"}                          // root could change the modes in /proc for the whole system
	for _, path := range slices.Sorted(maps.Keys(l.mounts)) { // a folder sorts before what is in it
		m, around := l.mounts[path], l.mountAt(filepath.Dir(path))
		switch m.kind {
		case readOnly:
			c.bind("--ro-bind-fd", path, path)
		case writable:
			c.bindWritable(path, l.pinsIn(path))
		case cache:
			c.bind("--bind-fd", m.text, path)
		case temporary:
			c.add("--tmpfs", path)
		case empty:
			c.add("--tmpfs", path)
			sealed = append(sealed, path)
		case unreadable:
			c.add("--ro-bind", os.DevNull, path) // without the right to open devices
		case generated:
			c.file(path, m.text)
		case link:
			if !around.showsHost() {
				c.add("--symlink", m.text, path)
			}
		case special:
			c.add(m.text, path)
		}
	}
	for _, path := range sealed {
		c.add("--remount-ro", path)
	}
	for _, name := range slices.Sorted(maps.Keys(l.env)) {
		c.add("--setenv", name, l.env[name])
	}
	c.add("--chdir", l.root)
}

// bindWritable mounts a folder in which the pins can be neither renamed nor removed. The kernel
// refuses that for a mount point, even one that a later mount covers. Covering them keeps the
// folder one file system, so that files can still be renamed into and out of them.
func (c *commandLine) bindWritable(path string, pins []string) {
	c.bind("--bind-fd", path, path)
	if len(pins) == 0 {
		return
	}
	for _, pin := range slices.Backward(pins) {
		c.add("--tmpfs", pin)
	}
	c.bind("--bind-fd", path, path)
}
