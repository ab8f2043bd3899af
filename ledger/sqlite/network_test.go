package sqlite

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestALedgerOnANetworkFileSystemIsOnlyRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	l, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	l.Close()
	isShared = func(string) bool { return true }
	defer func() { isShared = onNetwork }()
	if _, err := Open(t.Context(), path); !errors.Is(err, errNetwork) {
		t.Errorf("opening it gave %v", err)
	}
	if l, err = OpenReadOnly(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	l.Close()
}
