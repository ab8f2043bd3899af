package openai

import (
	"cmp"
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
	azure      bool
	turns      []provider.Turn
	functions  []function
}

type adapter struct {
	config Config
	name   string
	api    api
}

func (a *adapter) Name() (string, string) {
	switch {
	case a.config.Azure:
		return "azure.ai.openai", a.name
	case a.config.onBedrock():
		return "aws.bedrock", a.name
	}
	return "openai", a.name
}

func (a *adapter) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return provider.Generate(ctx, req, func(ctx context.Context, files *provider.FileFilter, say func(string)) (model.Reply, error) {
		return a.generate(ctx, req, files, say)
	})
}

func (a *adapter) generate(ctx context.Context, req model.Request, files *provider.FileFilter, say func(string)) (model.Reply, error) {
	server, err := a.config.server(ctx)
	if err != nil {
		return model.Reply{}, err
	}
	format := server.Format("openai/" + a.api.path())
	body, err := a.request(req, server.Base.Hostname(), format, files)
	if err != nil {
		return model.Reply{}, provider.Unbuildable(err)
	}
	secrets := server.HideHosted(req.Hosted)
	res, err := server.Send(ctx, provider.Post{
		Client: a.config.HTTPClient, Endpoint: server.Endpoint(a.api.path()), Header: a.config.header(server), Body: body, Streamed: req.Stream,
	})
	if err != nil {
		return model.Reply{}, err
	}
	defer res.Body.Close()
	reply, err := a.read(res, secrets, say)
	if broken, ok := errors.AsType[readError](err); ok {
		return reply, server.Interrupted(ctx, res.StatusCode, broken.error)
	}
	if isBotchedCall(err) {
		return provider.Malformed(reply, server.Quote(err)), nil
	}
	if err != nil {
		return reply, server.Refused(res.StatusCode, res.Header, err)
	}
	if reply.Message.Native.JSON != "" {
		reply.Message.Native.Format = format
	}
	return reply, nil
}

func (a *adapter) request(req model.Request, host, format string, files *provider.FileFilter) ([]byte, error) {
	q := query{Request: req, host: strings.ToLower(host), name: a.name, azure: a.config.Azure}
	wire := provider.Wire{Format: format, Model: a.name, Parts: a.api.parts, Files: fileRules, Hosts: a.api == responses{}}
	if q.isMistral() {
		wire.ForeignID = mistralID()
	}
	var err error
	if q.turns, err = provider.History(req, wire, files); err != nil {
		return nil, err
	}
	inlineText(q.turns)
	if q.functions, err = functions(req.Tools, q.dialect()); err != nil {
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

// read hands say all of the reply's text, whether or not it was streamed. With an error, the
// reply holds the text and the tokens that came before it.
func (a *adapter) read(res *http.Response, secrets redact.Redactor, say func(string)) (model.Reply, error) {
	var said strings.Builder
	var reply model.Reply
	stream := a.api.collector()
	body, err := receive(res, stream, func(text string) {
		said.WriteString(text)
		say(text)
	})
	if err == nil {
		reply, err = a.reply(res.StatusCode, withoutSecrets(body, secrets))
	}
	if err != nil {
		reply.Message = model.Message{Role: model.Assistant, Parts: textParts(said.String())}
		reply.Usage = cmp.Or(stream.usage(), usageIn(body))
	}
	if call, ok := refusedCall(err); ok {
		reply.Message.Parts = append(reply.Message.Parts, model.Part{Call: &call})
		return reply, nil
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
