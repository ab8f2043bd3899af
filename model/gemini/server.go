package gemini

import (
	"context"
	"net/http"

	"github.com/signoff-go/signoff/internal/provider"
)

const apiVersion = "v1beta"

var vendor = provider.Vendor{
	BaseURL: "https://generativelanguage.googleapis.com",
	BaseEnv: "GOOGLE_GEMINI_BASE_URL",
	KeyEnvs: []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"},
}

// post returns the response, whatever its status. Unlike Google's SDK it does not
// send the context's deadline, since Gemini answers 400 to one under ten seconds.
func (a *adapter) post(ctx context.Context, server *provider.Server, body []byte, stream bool) (*http.Response, error) {
	method, query := ":generateContent", ""
	if stream {
		method, query = ":streamGenerateContent", "alt=sse"
	}
	endpoint := server.Base.JoinPath(apiVersion, a.name.resource()+method)
	endpoint.RawQuery = query

	header := http.Header{}
	if server.Key != "" {
		header.Set("X-Goog-Api-Key", server.Key)
	}
	return server.Post(ctx, a.config.HTTPClient, endpoint, header, body)
}
