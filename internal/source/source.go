// Package source words where a tool acts, so that an approval binds even the parts
// that must not be shown.
package source

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"

	"github.com/signoff-go/signoff/internal/redact"
)

// Mark returns shown, with a fingerprint of whole if that is more. It is too short
// to give a token away.
func Mark(shown, whole string) string {
	if shown == whole {
		return shown
	}
	return fmt.Sprintf("%s #%.4x", shown, sha256.Sum256([]byte(whole)))
}

// Address returns u without the credentials that can change while it stays the same
// place: its password, and the query's parameters that are named as credentials.
func Address(u *url.URL) string {
	bound := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath, RawQuery: u.RawQuery}
	// A user with no password is a token.
	if _, hasPassword := u.User.Password(); hasPassword {
		bound.User = url.User(u.User.Username())
	}
	// A query that does not parse is bound whole, since the server may still read it.
	query, err := url.ParseQuery(u.RawQuery)
	if err == nil {
		maps.DeleteFunc(query, func(name string, _ []string) bool { return redact.IsCredential(name) })
		bound.RawQuery = query.Encode()
	}
	return bound.String()
}

// Folder returns the absolute path of a folder, past its symbolic links if it exists.
func Folder(name string) (string, error) {
	path, err := filepath.Abs(name)
	if target, missing := filepath.EvalSymlinks(path); err == nil && missing == nil {
		return target, nil
	}
	return path, err
}
