// Package anthropic adapts Anthropic's Messages API, and the servers that
// imitate it, to [model.Model].
package anthropic

import (
	"context"
	"iter"
	"net/http"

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
	// Unless the context has a deadline, each attempt is given ten minutes.
	// No redirect is followed, whatever the client's CheckRedirect says.
	HTTPClient *http.Client
}

// New returns the named model.
func (c Config) New(name string) model.Model {
	provider.KeepKey(c.APIKey)
	return &adapter{c, name}
}

type adapter struct {
	config Config
	name   string
}

func (a *adapter) Name() (string, string) { return "anthropic", a.name }

func (a *adapter) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		t := &turn{adapter: a, req: req}
		provider.Generate(ctx, req, t.attempt)(yield)
	}
}
