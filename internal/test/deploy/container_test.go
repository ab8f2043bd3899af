//go:build linux

package deploy_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

// readStages parses the container file as Docker does, and fails on any warning.
func readStages(t *testing.T) (build, image instructions.Stage) {
	file, err := os.Open(checkout + "/deploy/Containerfile")
	check(t, err)
	defer file.Close()
	parsed, err := parser.Parse(file)
	check(t, err)
	for _, warning := range parsed.Warnings {
		t.Error(warning.Short)
	}
	stages, _, err := instructions.Parse(parsed.AST, linter.New(&linter.Config{
		Warn: func(rule, _, _, message string, _ []parser.Range) { t.Errorf("%s: %s", rule, message) },
	}))
	check(t, err)
	if len(stages) != 2 {
		t.Fatalf("there are %d stages", len(stages))
	}
	return stages[0], stages[1]
}

// last returns a stage's last instruction of a kind.
func last[T instructions.Command](t *testing.T, stage instructions.Stage) (found T) {
	t.Helper()
	for _, command := range slices.Backward(stage.Commands) {
		if found, ok := command.(T); ok {
			return found
		}
	}
	t.Fatalf("there is no %T", found)
	return found
}

func TestTheImageIsBuiltWithTheModulesGo(t *testing.T) {
	build, image := readStages(t)
	module, err := os.ReadFile(checkout + "/go.mod")
	check(t, err)
	version, debian, _ := strings.Cut(strings.TrimPrefix(build.BaseName, "golang:"), "-")
	if !strings.Contains(string(module), "\ngo "+version+".") {
		t.Errorf("go.mod is not for %s", build.BaseName)
	}
	if image.BaseName != "debian:"+debian+"-slim" {
		t.Errorf("the binary is linked against the C library of %s, but runs on %s", build.BaseName, image.BaseName)
	}
}

func TestTheImagesCommandServesAndLetsACallFinish(t *testing.T) {
	t.Parallel()
	build, image := readStages(t)
	user, _, _ := strings.Cut(last[*instructions.UserCommand](t, image).User, ":")
	uid, err := strconv.ParseUint(user, 10, 32)
	if err != nil || uid == 0 {
		t.Fatalf("Kubernetes cannot tell that the user %q is not root", user)
	}
	if copied := last[*instructions.CopyCommand](t, image); copied.From != build.Name || copied.SourcePaths[0] != binary || copied.DestPath != binary {
		t.Fatalf("the binary does not reach the image: %s", copied)
	}
	if volumes := last[*instructions.VolumeCommand](t, image).Volumes; !slices.Contains(volumes, home) {
		t.Errorf("the ledger is on none of the volumes %v", volumes)
	}

	s := service{
		argv: slices.Concat(last[*instructions.EntrypointCommand](t, image).CmdLine, last[*instructions.CmdCommand](t, image).CmdLine),
		dir:  last[*instructions.WorkdirCommand](t, image).Path, signal: last[*instructions.StopSignalCommand](t, image).Signal, address: freeAddress(t),
	}
	for _, variable := range last[*instructions.EnvCommand](t, image).Env {
		s.env = append(s.env, variable.String())
	}
	listen := slices.Index(s.argv, ":"+last[*instructions.ExposeCommand](t, image).Ports[0])
	if listen < 0 {
		t.Fatalf("%v does not listen on the exposed port", s.argv)
	}
	s.argv[listen] = s.address

	m := newMachine(t, uint32(uid))
	// The image's user may be unable to reach the one on the PATH.
	reaper, err := os.ReadFile(need(t, s.argv[0]))
	check(t, err)
	s.argv[0] = m.root + "/" + s.argv[0]
	check(t, os.WriteFile(s.argv[0], reaper, 0o755))
	m.build(last[*instructions.RunCommand](t, build).CmdLine[0])
	m.stopDuringACall(s, m.start(s))
}
