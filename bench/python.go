//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// pythonPackages are what each peer in py needs from conda-forge, whose builds of the two
// conflict. .ci/python checks the code's types against the same versions.
var pythonPackages = map[string]string{
	"openai":    "python=3.11 openai-agents=0.10.5 openai=2.29.0 pydantic=2.14.1 requests=2.34.2",
	"langgraph": "python=3.11 langgraph=1.1.3 langgraph-prebuilt=1.0.8 langgraph-checkpoint=4.0.1 langchain=1.2.13 langchain-core=1.2.20 pydantic=2.14.1",
}

// installPython returns the interpreter of a peer's environment, which it makes in the user's
// cache folder unless that already has these packages.
func installPython(peer string) (string, error) {
	prefix := filepath.Join(must(os.UserCacheDir()), "signoff-bench", "python-"+peer)
	interpreter, stamp, packages := filepath.Join(prefix, "bin", "python"), filepath.Join(prefix, ".wanted"), pythonPackages[peer]
	if installed, _ := os.ReadFile(stamp); string(installed) == packages {
		return interpreter, nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", fmt.Errorf("install micromamba, which fetches the Python peers from conda-forge: %w", err)
	}
	check(os.RemoveAll(prefix))
	args := append([]string{"create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge"}, strings.Fields(packages)...)
	if err := command("micromamba", args...).Run(); err != nil {
		return "", fmt.Errorf("micromamba could not install %s: %w", packages, err)
	}
	return interpreter, os.WriteFile(stamp, []byte(packages), 0o644)
}

// python runs a script of py for a peer, with none of the user's keys or settings.
func python(script, peer string, args ...string) *exec.Cmd {
	cmd := command(must(installPython(peer)), append([]string{filepath.Join("py", script), peer}, args...)...)
	cmd.Env = []string{"HOME=" + scratch, "TMPDIR=" + scratch, "PYTHONDONTWRITEBYTECODE=1"}
	return cmd
}
