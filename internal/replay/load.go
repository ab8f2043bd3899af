package replay

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func load(t testing.TB, name string) []Exchange {
	t.Helper()
	dir := filepath.Join(moduleRoot(t), "..", "shared", "recordings")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("no provider recordings to replay: %v", err)
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	var recording struct {
		Exchanges []Exchange `json:"exchanges"`
	}
	if err := json.Unmarshal(data, &recording); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if len(recording.Exchanges) == 0 {
		t.Fatalf("%s has no exchanges", name)
	}
	return recording.Exchanges
}

// packageDir is where a test binary starts, before any test changes directory.
var packageDir, _ = os.Getwd()

func moduleRoot(t testing.TB) string {
	t.Helper()
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Skipf("no provider recordings to replay: %q is not inside the module", packageDir)
	return ""
}
