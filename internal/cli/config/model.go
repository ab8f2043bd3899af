package config

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/anthropic"
	"github.com/signoff-go/signoff/model/gemini"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/model/openai"
)

// testProvider needs no server, so it is not among the providers.
const testProvider = "test"

// A provider is what a model starts with, before its first colon.
type provider struct {
	name string
	// keyNames are the variables in which the adapter looks for the key to the
	// provider's own server.
	keyNames []string
	// baseURL stands in for base_url.
	baseURL string
	open    func(s server, name string) model.Model
}

var providers = []provider{
	{name: "openai", keyNames: []string{"OPENAI_API_KEY"}, open: openResponses},
	{name: "openai-chat", keyNames: []string{"OPENAI_API_KEY"}, open: openChat},
	{name: "anthropic", keyNames: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, open: openAnthropic},
	{name: "gemini", keyNames: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, open: openGemini},
	{name: "ollama", baseURL: "http://localhost:11434/v1", open: openChat},
}

// A server is where an agent's model is, and the key to send there.
type server struct {
	provider     provider
	baseURL, key string
}

func openResponses(s server, name string) model.Model {
	return openai.Config{BaseURL: s.baseURL, APIKey: s.key}.New(name)
}

func openChat(s server, name string) model.Model {
	return openai.Config{BaseURL: s.baseURL, APIKey: s.key}.NewChat(name)
}

func openAnthropic(s server, name string) model.Model {
	return anthropic.Config{BaseURL: s.baseURL, APIKey: s.key}.New(name)
}

func openGemini(s server, name string) model.Model {
	return gemini.Config{BaseURL: s.baseURL, APIKey: s.key}.New(name)
}

// readServer settles an agent's provider, URL and key.
func (l *loader) readServer(a *agent) error {
	prefix, name, _ := strings.Cut(a.model.text, ":")
	if prefix == testProvider {
		if n := cmp.Or(a.baseURL, a.at.get("api_key_env")); n != nil {
			return n.errorf("%s does not apply to the test model; remove it", n.key)
		}
		return nil
	}
	p, err := findProvider(a.model, prefix)
	if err != nil {
		return err
	}
	if name == "" || name != strings.TrimSpace(name) {
		return a.model.errorf("the model's name must follow the colon; write it like %s:NAME, with no space", prefix)
	}
	a.server = server{provider: p, baseURL: p.baseURL, key: setting(a.keyName)}
	l.secrets.addOwn(a.server.key)
	own.AddVariable(a.keyName)
	if a.baseURL == nil && p.keyNames != nil {
		names := p.keyNames
		if a.keyName != "" {
			names = []string{a.keyName}
		}
		for _, name := range names {
			l.secrets.addOwn(setting(name))
		}
		if !slices.ContainsFunc(names, func(name string) bool { return setting(name) != "" }) {
			a.lacks = append(a.lacks, lack{names[0], "its model"})
		}
	}
	if a.baseURL == nil {
		return nil
	}
	a.server.baseURL, err = l.address(a.baseURL, "https://llm.example/v1", &a.lacks, "its base_url")
	return err
}

func findProvider(at *node, prefix string) (provider, error) {
	names, forms := []string{testProvider}, ""
	for _, p := range providers {
		if p.name == prefix {
			return p, nil
		}
		names, forms = append(names, p.name), forms+p.name+":NAME, "
	}
	return provider{}, at.errorf("unknown model %q; %swrite %sor %s", at.text, spelling.Guess(prefix, names), forms, testProvider)
}

func (a *agent) buildModel() (model.Model, error) {
	prefix, name, named := strings.Cut(a.model.text, ":")
	switch {
	case len(a.lacks) > 0:
		return refusal(a.lacks.explainFor(a.Name).Error()), nil
	case prefix != testProvider:
		return a.server.provider.open(a.server, name), nil
	case !named:
		return modeltest.New(), nil
	}
	calls, offered := strings.Split(name, ","), toolNames(a.tools)
	for i := range calls {
		calls[i] = strings.TrimSpace(calls[i])
		served := slices.ContainsFunc(a.selections, func(s selection) bool { return strings.HasPrefix(calls[i], s.prefix()) })
		if !served && !slices.Contains(offered, calls[i]) {
			return nil, a.model.errorf("the test model cannot call %q; %sname only tools that agent %q lists", calls[i], spelling.Guess(calls[i], offered), a.Name)
		}
	}
	return modeltest.New(calls...), nil
}

// A refusal stands in for a model whose key or URL is not set. An adapter would
// fall back on its defaults, and send the conversation or a key elsewhere.
type refusal string

func (r refusal) Generate(context.Context, model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		yield(model.Chunk{}, &model.Error{Message: string(r), Permanent: true})
	}
}
