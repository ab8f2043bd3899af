//go:build !unix

package sqlite

import "os"

// writable reports whether this process may write to a file or folder.
func writable(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if info.IsDir() { // its mode says nothing of its access list
		probe, err := os.CreateTemp(path, ".signoff-")
		if err != nil {
			return false
		}
		_ = probe.Close()
		return os.Remove(probe.Name()) == nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	return err == nil && file.Close() == nil
}
