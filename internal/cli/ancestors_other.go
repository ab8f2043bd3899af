//go:build !linux

package cli

// ancestorHasVariable can tell only on Linux.
func ancestorHasVariable(string) bool { return false }
