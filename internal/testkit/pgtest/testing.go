//go:build unix

package pgtest

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
)

// requireVar, when set, makes a missing PostgreSQL fail tests, not skip them.
const requireVar = "SIGNOFF_REQUIRE_POSTGRES"

var notice = sync.OnceFunc(func() {
	fmt.Fprintln(os.Stderr, "NOTICE: skipping the PostgreSQL tests:", ErrNotInstalled)
})

// For starts a server that lasts as long as the test, or skips the test where
// PostgreSQL is not installed.
func For(t testing.TB) *Server {
	t.Helper()
	s, err := Start()
	if errors.Is(err, ErrNotInstalled) && os.Getenv(requireVar) == "" {
		notice()
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Database is [Server.NewDatabase] for a test.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	url, err := s.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	return url
}
