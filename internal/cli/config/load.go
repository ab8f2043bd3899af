package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/own"
)

// Load reads and checks a whole file. A mistake in it is reported as
// "PATH:LINE: cause; way out". An unset environment variable is no mistake: see
// [File.Missing].
func Load(path string) (*File, error) {
	resolved, data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file; run `signoff init` to write one, or pass --config", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; pass a readable file with --config", path, withoutPath(err))
	}
	return loadContent(path, resolved, data)
}

func loadContent(path, resolved string, data []byte) (*File, error) {
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d MiB; shorten it, or pass another with --config", path, maxFileBytes>>20)
	}
	l := loader{file: File{Path: resolved, App: resolved, givenPath: path}, dir: filepath.Dir(resolved)}
	l.file.LinkPath, _ = filepath.Abs(path) // reading the file has done the same
	own.AddFile(path)
	own.AddFile(resolved)
	if err := l.load(data); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	f := &l.file
	f.Watch = &Watch{started: f, content: data, latest: f, books: []signoff.Rulebook{f.rulebook()}}
	return f, nil
}

func read(path string) (resolved string, data []byte, err error) {
	if resolved, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	if resolved, err = filepath.EvalSymlinks(resolved); err != nil {
		return "", nil, err
	}
	file, err := os.Open(resolved)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	return resolved, data, err
}

func withoutPath(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return withPath.Err
	}
	return err
}

// A loader holds what the parts of one file share. Its errors start with a line
// number.
type loader struct {
	file    File
	dir     string
	secrets secrets

	webhookURLs []string
	slack       *slackApp
}

func (l *loader) load(data []byte) error {
	root, err := parse(data)
	if err != nil {
		return err
	}
	l.file.Version, l.file.setupVersion = root.hash(), root.hash("rules", "budgets")
	l.file.namesApp = root.get("app") != nil
	err = withoutClientSettings(root).read(keys{
		"app":     into(&l.file.App, (*node).word),
		"lease":   into(&l.file.Lease, (*node).duration),
		"agents":  each(l.readAgent),
		"tools":   each(l.readTool),
		"mcp":     each(l.readServerOrBlock),
		"rules":   items("a rule", "{tool: refund, then: ask}", l.readRule),
		"budgets": items("a budget", "{name: refunds, limit: 100, per: day}", l.readBudget),
		"notify":  items("an item of notify", `{webhook: "${HOOK_URL}", secret: "${HOOK_SECRET}"}`, l.readChannel),

		"hook":         l.readHook,
		"signin":       l.readSignIn,
		"model_prices": each(l.readModelPrice),

		"mcpServers": each(l.readPastedServer),
		"servers":    each(l.readPastedServer),
	})
	if err != nil {
		return err
	}
	if err := l.file.checkHook(); err != nil {
		return err
	}
	if err := forEach(l.file.modelPrices, l.file.checkModelPrice); err != nil {
		return err
	}
	if err := forEach(l.file.channels, l.file.checkChannel); err != nil {
		return err
	}
	// Tools are built last, since each hides the secrets of the whole file.
	l.secrets.ofFile = l.secretsOfFile()
	if err := forEach(l.file.tools, l.buildTool); err != nil {
		return err
	}
	if err := forEach(l.file.servers, l.buildMCP); err != nil {
		return err
	}
	if err := forEach(l.file.agents, l.buildAgent); err != nil {
		return err
	}
	// Only now is every agent that another leads to whole.
	for _, a := range l.file.agents {
		if err := a.Check(); err != nil {
			return a.at.errorf("%v", err)
		}
	}
	return l.buildPolicy()
}

// path resolves a path of the file against its folder.
func (l *loader) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(l.dir, name)
}
