package sqlite

import "golang.org/x/sys/unix"

// onNetwork reports whether a path is on a file system that other machines can write.
func onNetwork(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && info.Flags&unix.MNT_LOCAL == 0
}
