package anthropic

import (
	"context"
	"iter"
	"net/http"
	"sync/atomic"

	"golang.org/x/oauth2"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// New returns the named model, with the zero [Config].
func New(name string) model.Model { return Config{}.New(name) }

// A Config says which server to ask. The zero value follows the environment,
// which is read at each request.
type Config struct {
	// BaseURL is the root of the API, without "/v1". When it is set, no
	// ANTHROPIC_ variable is read, so a key for Anthropic never reaches another
	// vendor. The default is ANTHROPIC_BASE_URL, or else Anthropic.
	BaseURL string
	// APIKey is optional with BaseURL. Without BaseURL a key is required, and
	// the default is ANTHROPIC_API_KEY, or else ANTHROPIC_AUTH_TOKEN.
	APIKey string
	// HTTPClient sends the requests. The default is [http.DefaultClient].
	// Unless the context has a deadline, a stream may be silent for ten minutes,
	// and a plain response for an hour.
	// No redirect is followed, whatever the client's CheckRedirect says.
	HTTPClient *http.Client
	// TokenSource gives a bearer token for each request, in place of APIKey. It should
	// keep a token until that expires, as the sources of golang.org/x/oauth2 do.
	TokenSource oauth2.TokenSource
	// Vertex chooses Vertex AI, which needs TokenSource, or an access token in APIKey. Such a token
	// expires, so a long run needs TokenSource.
	Vertex Vertex
	// BedrockRegion, such as "us-east-1", chooses Amazon Bedrock. The default key is then
	// AWS_BEARER_TOKEN_BEDROCK.
	BedrockRegion string
	// NoPromptCache turns prompt caching off. Writing to the cache costs more than plain
	// input, which does not pay if conversations have one turn.
	NoPromptCache bool
}

// Vertex names a project on Google's Vertex AI.
type Vertex struct {
	// Project is the id of the Google Cloud project.
	Project string
	// Location is a region such as "us-east5", or "us" or "eu". The default is "global".
	Location string
}

// New returns the named model.
func (c Config) New(name string) model.Model {
	provider.KeepKey(c.APIKey)
	return &adapter{config: c, name: name}
}

type adapter struct {
	config Config
	name   string
	// cacheTaken means that the server has taken a request with cache_control, and cacheRefused
	// that it took one only without.
	cacheTaken, cacheRefused atomic.Bool
}

func (a *adapter) Name() (string, string) {
	switch {
	case a.config.onVertex():
		return "gcp.vertex_ai", a.name
	case a.config.onBedrock():
		return "aws.bedrock", a.name
	}
	return "anthropic", a.name
}

func (a *adapter) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		t := &turn{adapter: a, req: req}
		provider.Generate(ctx, req, t.attempt)(yield)
	}
}
