// Package sandbox confines a command with bubblewrap. The command can write only in its root
// and a temporary folder of its own. It sees the system and the toolchains, but no network,
// no home folder and nothing of signoff's.
//
// A sandbox is laid out anew for each command, from the files as they are then. Whatever lies
// in a writable folder may be an earlier command's work, so no link there is ever followed in
// order to show more.
package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/process"
)

// A Config says what a command may reach.
type Config struct {
	// Root is an absolute path with no symbolic link in it.
	Root string
	// Read and Write are further files and folders, which must exist. Each is absolute, or starts
	// at Root or with "~/".
	Read, Write []string
	// Protect holds paths, spelt alike, that can be neither changed nor created.
	Protect []string
	Env     *process.Environment
}

// A Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	Config
	unavailable error
}

// New returns a sandbox, which may be [Sandbox.Unavailable].
func New(cfg Config) *Sandbox {
	cfg.Read, cfg.Write, cfg.Protect = absolute(cfg.Root, cfg.Read), absolute(cfg.Root, cfg.Write), absolute(cfg.Root, cfg.Protect)
	s := &Sandbox{Config: cfg}
	s.unavailable = s.check()
	return s
}

// Unavailable says why no command can be confined, and what to do about it. The answer never
// changes, so that an approval can bind it.
func (s *Sandbox) Unavailable() error { return s.unavailable }

// Describe returns what follows the shell's own source, for an approver to read and an approval to bind.
func (s *Sandbox) Describe() string {
	if s.unavailable != nil {
		return ", UNCONFINED for want of a sandbox"
	}
	return ", sandboxed by default" + describePaths("reads", s.Read) + describePaths("writes", s.Write)
}

func describePaths(verb string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	var quoted []string
	for _, path := range paths {
		quoted = append(quoted, process.Quote(path))
	}
	return fmt.Sprintf(" (also %s %s)", verb, strings.Join(quoted, ", "))
}

// Absolute returns a path that may start at dir or with "~/".
func Absolute(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", "~/") {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func absolute(dir string, paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, Absolute(dir, path))
	}
	slices.Sort(all)
	return slices.Compact(all)
}
