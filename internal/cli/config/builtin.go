package config

import (
	"os"
	"slices"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/tool/files"
	"github.com/signoff-go/signoff/tool/sume"
)

const sumeKeyName = "SUME_API_KEY"

var builtins = []toolKind{
	filesKind("files.read", files.Read[signoff.Approval]),
	filesKind("files.list", files.List[signoff.Approval]),
	filesKind("files.delete", files.Delete[signoff.Approval]),
	filesKind("files.patch", files.Patch[signoff.Approval]),
	{name: "sume.start_video", allows: []string{"dedupe", "wait", "estimate"}, keyName: sumeKeyName, build: startVideo},
	{name: "sume.job_status", keyName: sumeKeyName, neverAsks: true, build: jobStatus},
	{name: "sume.status", keyName: sumeKeyName, neverAsks: true, build: jobStatus},
	{name: "shell", requires: "root", allows: []string{"sandbox", "env", "inherit_env", "secrets", "max_output"}, build: buildShell},
}

func builtin(n *node) (*toolKind, error) {
	name, err := n.word()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(builtins, func(kind toolKind) bool { return kind.name == name })
	if i < 0 {
		names := collect(builtins, func(kind toolKind) string { return kind.name })
		return nil, n.errorf("unknown builtin %q; %s", name, choices(name, names))
	}
	return &builtins[i], nil
}

func filesKind(name string, build func(root string, rule signoff.Approval) *signoff.Tool) toolKind {
	return toolKind{name: name, requires: "root", build: func(_ *loader, t *tool) *signoff.Tool {
		return build(t.root, t.approval)
	}}
}

// folder returns the absolute path of a folder that exists.
func (l *loader) folder(n *node) (string, error) {
	name, err := n.word()
	if err != nil {
		return "", err
	}
	path := l.path(name)
	info, err := os.Stat(path)
	if err != nil {
		return "", n.errorf("%s %s: %v; create the folder, or name another", n.key, path, withoutPath(err))
	}
	if !info.IsDir() {
		return "", n.errorf("%s %s is a file; name a folder", n.key, path)
	}
	return path, nil
}

func startVideo(_ *loader, t *tool) *signoff.Tool {
	return sume.StartVideo(sume.Config{DedupePrefix: t.dedupePrefix, Wait: t.wait, Estimate: t.estimate}, t.approval)
}

func jobStatus(*loader, *tool) *signoff.Tool { return sume.VideoStatus(sume.Config{}) }

// dedupe returns the prefix of idempotency keys that are made from the request.
func dedupe(n *node) (string, error) {
	if n.kind != text || n.text != "request" {
		return "", n.errorf("dedupe can only be request; write that, or remove it")
	}
	return "signoff-", nil
}

func outputLimit(n *node) (int, error) {
	const most = 255 << 10
	limit, err := n.count()
	if limit > most {
		err = n.errorf("max_output cannot be %d; write at most %d bytes", limit, most)
	}
	return limit, err
}
