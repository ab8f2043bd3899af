package openai

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"strings"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/model"
)

// An api translates to and from one wire format. It does no I/O.
type api interface {
	path() string
	// request returns the body that asks for a turn.
	request(q query) provider.Object
	// collector returns what reads one stream.
	collector() collector
	// reply reads the body of a successful response.
	reply(body []byte) (model.Reply, error)
	// parts reads the JSON that reply put in a message's Native.
	parts(native []byte) ([]model.Part, error)
}

// A query is a request made ready for either API.
type query struct {
	model.Request
	host, name string
	turns      []provider.Turn
	functions  []function
}

type adapter struct {
	config Config
	name   string
	api    api
}

func (a *adapter) Name() (string, string) { return "openai", a.name }

func (a *adapter) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return provider.Generate(ctx, req, func(ctx context.Context, say func(string)) (model.Reply, error) {
		return a.generate(ctx, req, say)
	})
}

func (a *adapter) generate(ctx context.Context, req model.Request, say func(string)) (model.Reply, error) {
	server, err := vendor.Server(a.config.BaseURL, a.config.APIKey)
	if err != nil {
		return model.Reply{}, err
	}
	format := server.Format("openai/" + a.api.path())
	body, err := a.request(req, server.Base.Hostname(), format)
	if err != nil {
		return model.Reply{}, provider.Permanent("cannot build the request: %v", err)
	}
	secrets := server.HideHosted(req.Hosted)
	res, err := server.Post(ctx, a.config.HTTPClient, server.Endpoint(a.api.path()), a.config.header(server), body)
	if err != nil {
		return model.Reply{}, err
	}
	defer res.Body.Close()
	reply, err := a.read(res, secrets, say)
	if broken, ok := errors.AsType[readError](err); ok {
		return model.Reply{}, server.Interrupted(ctx, res.StatusCode, broken.error)
	}
	if err != nil {
		return model.Reply{}, server.Refused(res.StatusCode, res.Header, err)
	}
	if reply.Message.Native.JSON != "" {
		reply.Message.Native.Format = format
	}
	return reply, nil
}

func (a *adapter) request(req model.Request, host, format string) ([]byte, error) {
	q := query{Request: req, host: strings.ToLower(host), name: a.name}
	wire := provider.Wire{Format: format, Parts: a.api.parts, Files: fileRules, Hosts: a.api == responses{}}
	if q.isMistral() {
		wire.ForeignID = mistralID
	}
	var err error
	if q.turns, err = provider.History(req, wire); err != nil {
		return nil, err
	}
	inlineText(q.turns)
	if q.functions, err = functions(req.Tools, a.api); err != nil {
		return nil, err
	}
	body := a.api.request(q)
	body["model"] = a.name
	if req.Stream {
		body["stream"] = true
	}
	if t := req.Settings.Temperature; t != nil {
		body["temperature"] = *t
	}
	if p := req.Settings.TopP; p != nil {
		body["top_p"] = *p
	}
	if err := provider.Merge(body, req.Settings.Extra); err != nil {
		return nil, err
	}
	return provider.Encode(body)
}

// read hands say all of the reply's text, whether or not it was streamed.
func (a *adapter) read(res *http.Response, secrets redact.Redactor, say func(string)) (model.Reply, error) {
	var said strings.Builder
	var reply model.Reply
	body, err := receive(res, a.api.collector(), func(text string) {
		said.WriteString(text)
		say(text)
	})
	if err == nil {
		reply, err = a.reply(res.StatusCode, withoutSecrets(body, secrets))
	}
	if call, ok := refusedCall(err); ok {
		parts := append(textParts(said.String()), model.Part{Call: &call})
		return model.Reply{Message: model.Message{Role: model.Assistant, Parts: parts}}, nil
	}
	if rest, ok := strings.CutPrefix(reply.Message.Text(), said.String()); ok {
		say(rest)
	}
	return reply, err
}

func (a *adapter) reply(status int, body []byte) (model.Reply, error) {
	if f := provider.FindFault(status, body); f != nil {
		return model.Reply{}, f
	}
	return a.api.reply(body)
}
