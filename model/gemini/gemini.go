package gemini

import (
	"context"
	"errors"
	"iter"
	"net/http"

	"golang.org/x/oauth2"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// api names the native turns.
const api = "gemini"

// maxContinuations bounds how often a turn that outgrows a request is taken up again.
const maxContinuations = 10

// New returns the named model, with the zero [Config].
func New(name string) model.Model { return Config{}.New(name) }

// A Config says which server to ask. The zero value follows the environment,
// which is read at each request.
type Config struct {
	// BaseURL is the root of the API, without "/v1beta". When it is set, no
	// variable is read, so a key for Google never reaches another server. The
	// default is GOOGLE_GEMINI_BASE_URL, or else Google.
	BaseURL string
	// APIKey is optional with BaseURL. Without BaseURL a key is required, and
	// the default is GOOGLE_API_KEY, or else GEMINI_API_KEY.
	APIKey string
	// HTTPClient sends the requests. The default is [http.DefaultClient].
	// Unless the context has a deadline, a stream may be silent for ten minutes,
	// and a plain response for an hour.
	// No redirect is followed, whatever the client's CheckRedirect says.
	HTTPClient *http.Client
	// TokenSource gives a bearer token for each request, in place of APIKey. It should
	// keep a token until that expires, as the sources of golang.org/x/oauth2 do.
	TokenSource oauth2.TokenSource
	// Vertex chooses Vertex AI, which needs TokenSource or APIKey. No variable is read.
	Vertex Vertex
}

// Vertex names a project on Google's Vertex AI.
type Vertex struct {
	// Project is the id of the Google Cloud project.
	Project string
	// Location is a region such as "us-east5", or "us" or "eu". The default is "global".
	Location string
}

// New returns the named model, such as "gemini-2.5-flash".
func (c Config) New(name string) model.Model {
	provider.KeepKey(c.APIKey)
	return &adapter{c, modelName(name)}
}

type adapter struct {
	config Config
	name   modelName
}

func (a *adapter) Name() (string, string) {
	if a.config.onVertex() {
		return "gcp.vertex_ai", string(a.name)
	}
	return "gcp.gemini", string(a.name)
}

func (a *adapter) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return provider.Generate(ctx, req, func(ctx context.Context, files *provider.FileFilter, say func(string)) (model.Reply, error) {
		sofar := answer{content: provider.Object{}}
		reply, err := a.generate(ctx, req, files, &sofar, say)
		reply.Usage = sofar.total()
		return reply, err
	})
}

func (a *adapter) generate(ctx context.Context, req model.Request, files *provider.FileFilter, sofar *answer, say func(string)) (model.Reply, error) {
	server, err := a.server(ctx)
	if err != nil {
		return model.Reply{}, err
	}
	wire := provider.Wire{Format: server.Format(api), Model: string(a.name), Parts: readParts, Files: fileRules}
	for n := 0; ; n++ {
		turns, err := provider.History(req, wire, files)
		if err != nil {
			return model.Reply{}, provider.Unbuildable(err)
		}
		body, err := request(a.name, req, turns, sofar.token)
		if err != nil {
			return model.Reply{}, provider.Unbuildable(err)
		}
		*sofar = answer{content: sofar.content, parts: sofar.parts, earlier: sofar.total()}
		res, err := server.post(ctx, body, req.Stream)
		if err != nil {
			return model.Reply{}, err
		}
		reply, err := sofar.read(ctx, server.Server, res, say)
		if failure, ok := errors.AsType[*model.Error](err); ok && n > 0 {
			failure.NoEffect = false // the server's tools may have run in an earlier request
		}
		if err != nil || sofar.finish != "CONTINUATION" || sofar.token == "" || n == maxContinuations {
			return reply, err
		}
	}
}

// read adds a response, and returns the turn so far.
func (a *answer) read(ctx context.Context, server *provider.Server, res *http.Response, say func(string)) (model.Reply, error) {
	defer res.Body.Close()
	for document, err := range documents(res) {
		if err != nil {
			return model.Reply{}, server.Interrupted(ctx, res.StatusCode, err)
		}
		if err := a.add(res.StatusCode, document, say); err != nil {
			return model.Reply{}, server.Refused(res.StatusCode, res.Header, err)
		}
	}
	reply, err := a.reply(server.Format(api))
	if err != nil {
		return model.Reply{}, server.Refused(res.StatusCode, res.Header, err)
	}
	return reply, nil
}
