package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^([a-z0-9]+-)?(licen[cs]e|copying|notice|patents)([-._].*)?$`)

// A module is one whose code is in the binary.
type module struct {
	root string
	// folders are those of its packages that are linked, and all above them.
	folders map[string]bool
}

// notices returns the licences and notices of signoff, of Go, and of every module that is
// linked for a target. A module with none is an error.
func notices(target string) ([]byte, error) {
	goRoot, err := goFor(target, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	packages, err := goFor(target, "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{with .Version}}@{{.}}{{end}}\t{{.Dir}}\t{{$.Dir}}{{end}}", program)
	if err != nil {
		return nil, err
	}
	modules := map[string]module{"Go": {goRoot, map[string]bool{goRoot: true}}}
	for line := range strings.Lines(packages) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		name, root := fields[0], fields[1]
		if modules[name].root == "" {
			modules[name] = module{root, map[string]bool{}}
		}
		for folder := fields[2]; len(folder) >= len(root); folder = filepath.Dir(folder) {
			modules[name].folders[folder] = true
		}
	}
	text := []byte("These are the terms of all that is in this program. The source of a module is had with\n`go mod download NAME@VERSION`.\n")
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		found, err := modules[name].notices(name)
		if err != nil {
			return nil, err
		}
		text = append(text, found...)
	}
	return text, nil
}

func (m module) notices(name string) (text []byte, _ error) {
	for _, folder := range slices.Sorted(maps.Keys(m.folders)) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			terms, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n\n==== %s: %s\n\n%s", name, filepath.ToSlash(path[len(m.root)+1:]), terms)
		}
	}
	if text == nil {
		return nil, fmt.Errorf("%s has no licence file; do not ship it", name)
	}
	return text, nil
}
