// Package source words where a tool acts, so that an approval binds even the parts
// that must not be shown.
package source

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
)

// SecretName matches the names of headers and query parameters that hold credentials.
var SecretName = regexp.MustCompile(`(?i)auth|key|token|secret|passw|cookie`)

// Mark returns shown, with a fingerprint of whole if that is more. It is too short
// to give a token away.
func Mark(shown, whole string) string {
	if shown == whole {
		return shown
	}
	return fmt.Sprintf("%s #%.4x", shown, sha256.Sum256([]byte(whole)))
}

// Address returns u without the credentials that can change while it stays the same
// place: its user, and the query's parameters that are named like secrets.
func Address(u *url.URL) string {
	query := u.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return SecretName.MatchString(name) })
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath, RawQuery: query.Encode()}).String()
}

// Folder returns the absolute path of a folder, past its symbolic links if it exists.
func Folder(name string) (string, error) {
	path, err := filepath.Abs(name)
	if target, missing := filepath.EvalSymlinks(path); err == nil && missing == nil {
		return target, nil
	}
	return path, err
}
