package config

import (
	"os"
	"path/filepath"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/sandbox"
	"github.com/signoff-go/signoff/internal/source"
	"github.com/signoff-go/signoff/internal/traits"
	"github.com/signoff-go/signoff/tool/shell"
)

// sandbox reads true, false, or a mapping of further paths.
func (l *loader) sandbox(n *node) (*shell.Sandbox, error) {
	box := new(shell.Sandbox)
	if n.kind == mapping {
		return box, n.read(keys{"read": into(&box.Read, l.sandboxPaths), "write": into(&box.Write, l.sandboxPaths)})
	}
	on, err := n.bool()
	if err != nil {
		return nil, n.errorf("sandbox must be true, false or a mapping; write sandbox: true, or sandbox: {read: [~/data], write: [../out]}")
	}
	if !on {
		return nil, nil
	}
	return box, nil
}

func (l *loader) sandboxPaths(n *node) (paths []string, err error) {
	items, err := n.scalars("[~/data, ../out]")
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		if item.text == "" {
			return nil, item.errorf("%s has an empty path; remove it", n.key)
		}
		path := sandbox.Absolute(l.dir, item.text)
		if _, err := os.Stat(path); err != nil {
			return nil, item.errorf("%s %s: %v; create it, or name another", n.key, path, withoutPath(err))
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func buildShell(l *loader, t *tool) *signoff.Tool {
	v := &t.variables
	root, _ := source.Folder(t.root) // It fails only for a relative path.
	if t.sandbox != nil {
		// Another signoff.yaml there would be in force for whoever runs signoff in the root.
		t.sandbox.Protect = append(l.programFiles(), filepath.Join(root, "signoff.yaml"))
	}
	built := shell.New(shell.Config{
		Dir: t.root, Sandbox: t.sandbox, Env: v.env(), InheritEnv: v.inherit, Secrets: l.secretsFor(v), MaxOutput: t.maxOutput,
	}, t.approval)
	described := process.DescribeShell(root, v.binding())
	if t.sandbox == nil {
		setSource(built, described, process.Format1Shell(root, v.env(), l.secrets.format1))
		return built
	}
	built.Source = described + traits.Of(built).Sandbox.Source
	if err := shell.CheckSandbox(built); err != nil {
		l.warn(t.at.get("sandbox").errorf("the tool %s has no sandbox here, so every command asks, and runs unconfined: %v", t.name, err))
	}
	return built
}

// Confines reports whether the named tool is a shell whose sandbox works here.
func (f *File) Confines(name string) bool {
	t := first(f.tools, func(t *tool) bool { return t.name == name })
	return t != nil && t.sandbox != nil && shell.CheckSandbox(t.built) == nil
}

// programFiles returns the programs and scripts that the file's tools and servers run.
func (l *loader) programFiles() (paths []string) {
	for _, t := range l.file.tools {
		paths = append(paths, sandbox.ProgramFiles(l.dir, t.argv)...)
	}
	for _, s := range l.file.servers {
		paths = append(paths, sandbox.ProgramFiles(s.Dir, s.Command)...)
	}
	return paths
}
