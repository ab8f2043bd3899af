// Release cross-builds the binary, and packs each build with the licences of all that is in it,
// the schema of signoff.yaml and the folder deploy. The version is the checkout's git tag, or else
// names its commit.
//
//	go run ./internal/cmd/release [-out FOLDER] [OS/ARCH...]
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const program = "github.com/signoff-go/signoff/cmd/signoff"

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	out := flag.String("out", "dist", "the `folder` for the archives and their checksums")
	flag.Parse()
	targets := flag.Args()
	if len(targets) == 0 {
		targets = allTargets
	}
	log.SetFlags(0)
	if err := release(*out, targets); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(out string, targets []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		name, archive, err := build(target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// build returns a target's archive, and its file's name.
func build(target string) (name string, archive []byte, err error) {
	scratch, err := os.MkdirTemp("", "signoff-release-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	binary, suffix, pack := "signoff", ".tar.gz", packTar
	if strings.HasPrefix(target, "windows/") {
		binary, suffix, pack = "signoff.exe", ".zip", packZip
	}
	folder := filepath.Join(scratch, "signoff")
	binary = filepath.Join(folder, binary)
	if _, err := goFor(target, "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", binary, program); err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", nil, err
	}
	text, err := notices(target)
	if err != nil {
		return "", nil, err
	}
	if err := os.WriteFile(filepath.Join(folder, "LICENSES.txt"), text, 0o644); err != nil {
		return "", nil, err
	}
	if err := addFromCheckout(folder); err != nil {
		return "", nil, err
	}
	archive, err = pack(os.DirFS(scratch))
	return "signoff_" + info.Main.Version + "_" + strings.ReplaceAll(target, "/", "_") + suffix, archive, err
}

// addFromCheckout copies the schema of signoff.yaml, and the files for deploying, into a folder.
func addFromCheckout(folder string) error {
	root, err := goFor("", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return err
	}
	const schemaName = "signoff.schema.json"
	schema, err := os.ReadFile(filepath.Join(root, schemaName))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, schemaName), schema, 0o644); err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(folder, "deploy"), os.DirFS(filepath.Join(root, "deploy")))
}

// goFor runs the go command for a target, such as "linux/amd64", or "" for this machine.
func goFor(target string, args ...string) (string, error) {
	system, arch, _ := strings.Cut(target, "/")
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly"), os.Stderr
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
