package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A layout is the files and the environment that one command gets.
type layout struct {
	root string
	env  map[string]string
	// mounts and placeholders are by the path, which has no symbolic link in it.
	mounts       map[string]mount
	placeholders map[string]placeholder
	homes        []string
	// hidden holds the files in writable folders that have a stand-in.
	hidden []string
	err    error // the first
}

type mount struct {
	kind mountKind
	text string
}

type mountKind uint8

const (
	empty      mountKind = iota // a folder that holds only other mounts
	readOnly                    // the host's own file or folder
	writable                    // the same
	temporary                   // a folder that ends with the command
	cache                       // the host's folder that text names
	unreadable                  // a file that cannot be opened
	generated                   // a file that holds text
	link                        // a symbolic link to text
	special                     // what bwrap's option in text makes
)

func (m mount) showsHost() bool { return m.kind == readOnly || m.kind == writable }

// systemFolders are all that is seen of the host, beside the toolchains and what is listed.
var systemFolders = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system`)

// ownFolder holds what the sandbox itself provides.
const ownFolder = "/run/sandbox"

// newLayout lays out all that needs no search.
func (s *Sandbox) newLayout() (*layout, error) {
	entries, err := s.Env.Entries(s.Root)
	if err != nil {
		return nil, err
	}
	l := &layout{root: s.Root, env: map[string]string{}, placeholders: map[string]placeholder{}, homes: homes(), mounts: map[string]mount{
		"/proc": {special, "--proc"}, "/dev": {special, "--dev"}, "/run": {kind: empty}, "/tmp": {kind: temporary}, "/var/tmp": {kind: temporary},
	}}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		l.env[name] = value
	}
	l.env["TMPDIR"] = "/tmp"
	delete(l.env, "XDG_RUNTIME_DIR")

	for _, path := range systemFolders {
		l.show(path)
	}
	for _, home := range l.homes {
		if l.mounts[home].kind != temporary {
			l.mounts[home] = mount{kind: empty}
		}
	}
	l.showLinks(follow(l.env["HOME"]))
	l.list(append([]string{s.Root}, s.Write...), s.Read)
	l.hideOwnFiles()
	l.protectPrograms(s.Protect)
	l.protectSettings()
	return l, l.err
}

// homes returns the user's home folder, both as HOME and as the system has it.
func homes() (found []string) {
	names := []string{os.Getenv("HOME")}
	// A service's account may have a folder such as /usr/sbin for its home.
	if account, err := user.Current(); err == nil && isOurs(account.HomeDir) {
		names = append(names, account.HomeDir)
	}
	for _, name := range names {
		if home, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(home) && home != "/" {
			found = append(found, home)
		}
	}
	return found
}

func isOurs(path string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) == nil && int(stat.Uid) == os.Geteuid()
}

func (l *layout) fail(format string, a ...any) { l.err = cmp.Or(l.err, fmt.Errorf(format, a...)) }

// list mounts the paths that the user chose.
func (l *layout) list(write, read []string) {
	var routes []route
	for i, path := range slices.Concat(write, read) {
		r := follow(path)
		switch {
		case r.info == nil:
			l.fail("%s cannot be found; create it, or take it out of the sandbox's settings", path)
		case r.end == "/" || slices.Contains(l.homes, r.end):
			l.fail("%s is the home folder or the whole system, which a sandbox keeps commands from; name a folder inside it", path)
		case i < len(write):
			l.mounts[r.end] = mount{kind: writable}
		default:
			l.mounts[r.end] = mount{kind: readOnly}
		}
		routes = append(routes, r)
	}
	for _, r := range routes {
		if planted := l.writableLink(r); planted != "" {
			l.fail("%s is a symbolic link that a command could point elsewhere; list what it leads to instead", planted)
		}
		l.showLinks(r)
	}
}

// show makes a path readable if it exists, and is not a home folder or above one.
func (l *layout) show(path string) {
	r := follow(path)
	if r.info == nil || l.writableLink(r) != "" || l.holdsHome(r.end) {
		return
	}
	l.showLinks(r)
	if _, settled := l.mounts[r.end]; !settled && !l.mountAt(r.end).showsHost() {
		l.mounts[r.end] = mount{kind: readOnly}
	}
}

func (l *layout) holdsHome(path string) bool {
	return path == "/" || slices.ContainsFunc(l.homes, func(home string) bool { return within(home, path) })
}

func (l *layout) showLinks(r route) {
	for path, target := range r.links {
		if !l.mountAt(path).showsHost() {
			l.mounts[path] = mount{link, target}
		}
	}
}

// writableLink returns a link on the route that a command could have made, or "".
func (l *layout) writableLink(r route) string {
	for path := range r.links {
		if l.isWritable(path) {
			return path
		}
	}
	return ""
}

// mountPoint returns the path of the mount that a path is in.
func (l *layout) mountPoint(path string) string {
	for {
		if _, found := l.mounts[path]; found || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (l *layout) mountAt(path string) mount { return l.mounts[l.mountPoint(path)] }

func (l *layout) isWritable(path string) bool { return l.mountAt(path).kind == writable }

// pinsIn returns, in order, the folders between a writable mount and the mounts in it. If one of
// those were renamed, another could take its place, with anything at a protected path.
func (l *layout) pinsIn(top string) []string {
	pins := map[string]bool{}
	for path := range l.mounts {
		for dir := filepath.Dir(path); dir != top && l.mountPoint(dir) == top; dir = filepath.Dir(dir) {
			pins[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(pins))
}

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// A route is where a path leads.
type route struct {
	// end has no symbolic link in it. If the path cannot be followed, it is the first part that
	// is missing or in the way, and info is nil.
	end  string
	info fs.FileInfo
	// missing means that nothing is at end, and partial that the path goes on from there.
	missing, partial bool
	// links holds the target of each symbolic link on the way.
	links map[string]string
}

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

func follow(path string) route {
	r := route{end: "/", links: map[string]string{}}
	if !filepath.IsAbs(path) {
		return r
	}
	rest := strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		next := filepath.Join(r.end, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && isPlaceholder(next, info):
			return route{end: next, missing: true, partial: len(rest) > 0, links: r.links}
		case err != nil, followed > maxLinks:
			return route{end: r.end, links: r.links}
		case info.Mode().Type() != fs.ModeSymlink:
			r.end, r.info = next, info
			continue
		}
		target, _ := os.Readlink(next) // if it has just gone, mounting the end fails
		if filepath.IsAbs(target) {
			r.end = "/"
		}
		r.links[next], rest = target, append(strings.Split(target, "/"), rest...)
		followed++
	}
	return r
}
