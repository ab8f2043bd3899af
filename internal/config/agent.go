package config

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/signoff-go/signoff"
)

// An agent is one entry under agents.
type agent struct {
	signoff.Agent
	at        *node
	model     *node
	baseURL   *node
	keyName   string
	patterns  []*node
	stream    bool
	rejection string

	server server
	tools  []*tool
	lacks  lacks // the model's; each tool has its own
}

func (l *loader) readAgent(n *node) error {
	if strings.TrimSpace(n.key) == "" || strings.ContainsFunc(n.key, unicode.IsControl) {
		return n.errorf("%q cannot name an agent; use a word such as support", n.key)
	}
	a := &agent{Agent: signoff.Agent{Name: n.key}, at: n, stream: true}
	for _, key := range []string{"temperature", "top_p", "max_output_tokens", "reasoning", "extra"} {
		if entry := n.get(key); entry != nil {
			return entry.errorf("%s is a setting of the model; write it as settings: {%[1]s: …}", key)
		}
	}
	err := n.read(keys{
		"model":             into(&a.model, wordNode),
		"base_url":          into(&a.baseURL, wordNode),
		"api_key_env":       into(&a.keyName, (*node).variable),
		"instructions":      into(&a.Instructions, (*node).string),
		"tools":             into(&a.patterns, toolPatterns),
		"max_turns":         into(&a.MaxTurns, (*node).count),
		"max_calls":         into(&a.MaxCalls, (*node).count),
		"max_tokens":        into(&a.MaxTokens, (*node).count),
		"max_parallel":      into(&a.MaxParallel, (*node).count),
		"settings":          into(&a.Settings, settings),
		"output":            into(&a.Output, answerType),
		"stream":            into(&a.stream, (*node).bool),
		"rejection_message": into(&a.rejection, (*node).string),
		"independent_calls": into(&a.IndependentCalls, (*node).bool),
		"handoffs":          nil,
	})
	if err != nil {
		return err
	}
	if a.model == nil {
		return n.errorf("agent %q has no model; add one, such as model: test or model: openai:gpt-5", a.Name)
	}
	l.file.agents = append(l.file.agents, a)
	return l.readServer(a)
}

func wordNode(n *node) (*node, error) {
	_, err := n.word()
	return n, err
}

func toolPatterns(n *node) ([]*node, error) { return n.scalars(`[refund, "files_*"]`) }

func (l *loader) buildAgent(a *agent) (err error) {
	taken := map[*tool]bool{}
	for _, pattern := range a.patterns {
		matches, err := l.match(pattern)
		if err != nil {
			return err
		}
		for _, t := range matches {
			if !taken[t] {
				taken[t] = true
				a.tools, a.Tools = append(a.tools, t), append(a.Tools, t.built)
			}
		}
	}
	if a.Model, err = a.buildModel(); err != nil {
		return err
	}
	if !a.stream {
		a.Model = unstreamed{a.Model}
	}
	if err := a.Check(); err != nil {
		return a.at.errorf("%v", err)
	}
	return nil
}

func answerType(n *node) (*signoff.Output, error) {
	text, err := schema(n)
	return signoff.NewRawOutput(text), err
}

// match returns the tools that a name or a glob stands for, in the file's order.
func (l *loader) match(pattern *node) ([]*tool, error) {
	if _, err := path.Match(pattern.text, ""); err != nil {
		return nil, pattern.errorf(`%q is not a valid glob; write it like "files_*"`, pattern.text)
	}
	matches := slices.DeleteFunc(slices.Clone(l.tools), func(t *tool) bool {
		ok, _ := path.Match(pattern.text, t.name)
		return !ok
	})
	switch {
	case len(l.tools) == 0:
		return nil, pattern.errorf("no tool matches %q; define it under the top-level key tools", pattern.text)
	case len(matches) == 0:
		return nil, pattern.errorf("no tool matches %q; %s", pattern.text, choices(pattern.text, toolNames(l.tools)))
	}
	return matches, nil
}
