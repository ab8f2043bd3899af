package openai

import (
	"net/http"

	"golang.org/x/oauth2"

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
	// Unless the context has a deadline, a stream may be silent for ten minutes,
	// and a plain response for an hour.
	// No redirect is followed, whatever the client's CheckRedirect says.
	HTTPClient *http.Client
	// TokenSource gives a bearer token for each request, in place of APIKey. It should
	// keep a token until that expires, as the sources of golang.org/x/oauth2 do.
	TokenSource oauth2.TokenSource
	// Azure chooses Azure OpenAI, where a model's name is that of its deployment. BaseURL is
	// then the resource's endpoint, and the defaults are AZURE_OPENAI_ENDPOINT and
	// AZURE_OPENAI_API_KEY.
	Azure bool
	// BedrockRegion, such as "us-east-1", chooses Amazon Bedrock. The default key is then
	// AWS_BEARER_TOKEN_BEDROCK.
	BedrockRegion string
}

// New returns the named model on the Responses API.
func (c Config) New(name string) model.Model {
	provider.KeepKey(c.APIKey)
	return &adapter{c, name, responses{}}
}

// NewChat returns the named model on the Chat Completions API, which is the
// one that most other vendors offer.
func (c Config) NewChat(name string) model.Model {
	provider.KeepKey(c.APIKey)
	return &adapter{c, name, chat{}}
}
