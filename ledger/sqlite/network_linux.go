package sqlite

import "golang.org/x/sys/unix"

// onNetwork reports whether a path is on a file system that other machines can write.
func onNetwork(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && isNetworkType(uint32(info.Type))
}

func isNetworkType(magic uint32) bool {
	switch magic {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC:
		return true
	}
	return false
}
