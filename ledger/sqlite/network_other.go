//go:build !linux && !darwin

package sqlite

import "strings"

// onNetwork reports whether a path names a Windows share.
func onNetwork(path string) bool {
	return strings.HasPrefix(path, `\\`) && !strings.HasPrefix(path, `\\?\`)
}
