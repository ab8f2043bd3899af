//go:build unix

package sqlite

import "golang.org/x/sys/unix"

// writable reports whether this process may write to a file or folder. It does not
// open it, since closing would drop the locks that the process holds on it.
func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
