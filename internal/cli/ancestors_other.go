//go:build !linux

package cli

// hasToolAncestor can tell only on Linux.
func hasToolAncestor() bool { return false }
