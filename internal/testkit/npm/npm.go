// Package npm lets tests use the packages that .ci/run installs.
package npm

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// requireVar, when set, makes missing packages fail tests, not skip them.
const requireVar = "SIGNOFF_REQUIRE_NPM"

// Project returns a copy of a folder, in which the packages can be imported. It skips the test where
// one is not installed. They are looked for beside the tsc that is on the PATH.
func Project(t testing.TB, folder string, packages ...string) string {
	t.Helper()
	tsc, err := exec.LookPath("tsc")
	modules := filepath.Dir(filepath.Dir(tsc))
	for _, name := range packages {
		if err == nil {
			_, err = os.Stat(filepath.Join(modules, name, "package.json"))
		}
	}
	if err != nil && os.Getenv(requireVar) == "" {
		t.Skipf("npm packages are not installed; .ci/run installs them: %v", err)
	}
	dir := t.TempDir()
	if err == nil {
		err = copyFiles(dir, folder)
	}
	if err == nil {
		err = os.Symlink(modules, filepath.Join(dir, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// copyFiles leaves out any packages that someone has installed in the folder.
func copyFiles(to, from string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case entry.Name() == "node_modules":
		case entry.IsDir():
			err = os.CopyFS(target, os.DirFS(source))
		default:
			err = copyFile(target, source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(to, from string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}

// Run runs a program in a project, and fails the test with its output if it fails.
func Run(t testing.TB, dir string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, out)
	}
}
