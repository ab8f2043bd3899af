// Package openai adapts OpenAI's Responses and Chat Completions APIs, and the
// servers that imitate them, to [model.Model].
package openai

import (
	"context"
	"io"
	"iter"
	"net/http"

	"github.com/signoff-go/signoff/internal/provider"

	"github.com/signoff-go/signoff/model"
)

// New returns the named model on the Responses API, with the zero [Config].
func New(name string) model.Model { return Config{}.New(name) }

// NewChat returns the named model on the Chat Completions API, with the zero
// [Config].
func NewChat(name string) model.Model { return Config{}.NewChat(name) }

// A Config says which server to ask. The zero value follows the environment,
// which is read at each request.
type Config struct {
	// BaseURL is the root of the API, such as "http://localhost:11434/v1".
	// When it is set, no OPENAI_ variable is read, so a key for OpenAI never
	// reaches another vendor. The default is OPENAI_BASE_URL, or else OpenAI.
	BaseURL string
	// APIKey is optional with BaseURL. Without BaseURL a key is required, and
	// the default is OPENAI_API_KEY.
	APIKey string
	// HTTPClient sends the requests. The default is [http.DefaultClient].
	// Unless the context has a deadline, each attempt is given ten minutes.
	HTTPClient *http.Client
}

// New returns the named model on the Responses API.
func (c Config) New(name string) model.Model { return &adapter{c, name, responses{}} }

// NewChat returns the named model on the Chat Completions API, which is the
// one that most other vendors offer.
func (c Config) NewChat(name string) model.Model { return &adapter{c, name, chat{}} }

// An api translates to and from one wire format. It does no I/O.
type api interface {
	path() string
	// request returns the body that asks the named model for a turn.
	request(name, instructions string, turns []provider.Turn, tools []function) any
	// reply reads the body of a successful response.
	reply(body []byte) (model.Reply, error)
	// parts reads the JSON that reply put in a message's Native.
	parts(native []byte) ([]model.Part, error)
}

type adapter struct {
	config Config
	name   string
	api    api
}

func (a *adapter) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return provider.Generate(ctx, func(ctx context.Context, _ func(string)) (model.Reply, error) { return a.generate(ctx, req) })
}

func (a *adapter) generate(ctx context.Context, req model.Request) (model.Reply, error) {
	server, err := a.config.server()
	if err != nil {
		return model.Reply{}, err
	}
	format := server.Format("openai/" + a.api.path())
	body, err := a.request(req, format)
	if err != nil {
		return model.Reply{}, provider.Permanent("cannot build the request: %v", err)
	}
	res, err := server.post(ctx, a.api.path(), body)
	if err != nil {
		return model.Reply{}, err
	}
	defer res.Body.Close()
	if body, err = io.ReadAll(res.Body); err != nil {
		return model.Reply{}, server.Unanswered(ctx, err)
	}
	reply, err := a.reply(res.StatusCode, body)
	if err != nil {
		return model.Reply{}, server.Refused(res.StatusCode, res.Header, err)
	}
	if reply.Message.Native.JSON != "" {
		reply.Message.Native.Format = format
	}
	return reply, nil
}

func (a *adapter) request(req model.Request, format string) ([]byte, error) {
	turns, err := provider.History(req.Messages, provider.Wire{Format: format, Parts: a.api.parts})
	if err != nil {
		return nil, err
	}
	tools, err := functions(req.Tools)
	if err != nil {
		return nil, err
	}
	return provider.Encode(a.api.request(a.name, req.Instructions, turns, tools))
}

func (a *adapter) reply(status int, body []byte) (model.Reply, error) {
	f := provider.FindFault(status, body)
	if f == nil {
		return a.api.reply(body)
	}
	if call, ok := refusedCall(f); ok {
		return model.Reply{Message: model.Message{Role: model.Assistant, Parts: []model.Part{{Call: &call}}}}, nil
	}
	return model.Reply{}, f
}
