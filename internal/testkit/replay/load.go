package replay

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Names lists every recording, as [Open] takes it.
func Names(t testing.TB) []string {
	t.Helper()
	var names []string
	err := fs.WalkDir(os.DirFS(folder(t)), ".", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".json" {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func folder(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(moduleRoot(t), "..", "shared", "recordings")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("no provider recordings to replay: %v", err)
	}
	return dir
}

func load(t testing.TB, name string) []Exchange {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder(t), name))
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
