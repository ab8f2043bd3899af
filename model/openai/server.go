package openai

import (
	"net/http"
	"os"

	"github.com/signoff-go/signoff/internal/provider"
)

var vendor = provider.Vendor{BaseURL: "https://api.openai.com/v1", BaseEnv: "OPENAI_BASE_URL", KeyEnvs: []string{"OPENAI_API_KEY"}}

// header returns the headers of a request to server.
func (c Config) header(server *provider.Server) http.Header {
	header := http.Header{"Accept": {"application/json"}}
	// The variables are meant for OpenAI, not for a server that the program names.
	if c.BaseURL == "" {
		if organization := os.Getenv("OPENAI_ORG_ID"); organization != "" {
			header.Set("OpenAI-Organization", organization)
		}
		if project := os.Getenv("OPENAI_PROJECT_ID"); project != "" {
			header.Set("OpenAI-Project", project)
		}
		server.AddCustomHeaders(header, os.Getenv("OPENAI_CUSTOM_HEADERS"))
	}
	if server.Key != "" {
		header.Set("Authorization", "Bearer "+server.Key)
	}
	return header
}
