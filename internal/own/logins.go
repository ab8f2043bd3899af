package own

import (
	"os"
	"path/filepath"
	"runtime"
)

// DraftSuffix follows the name of the [LoginsFile] while its next version is being written.
const DraftSuffix = ".new"

// StateDir returns signoff's folder among the user's state. It need not exist.
func StateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "signoff"), nil
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		dir, err := os.UserConfigDir()
		return filepath.Join(dir, "signoff"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "signoff"), err
}

// LoginsFile returns the path of the file that holds the user's logins to MCP servers.
func LoginsFile() (string, error) {
	dir, err := StateDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(dir, "logins.json"))
}

// HookTokenFolder holds the token of each server, which all of a user's hooks share.
func HookTokenFolder() (string, error) {
	dir, err := StateDir()
	return filepath.Join(dir, "hook", "tokens"), err
}
