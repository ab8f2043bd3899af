package openai_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/openai"
)

func setEnvironment(t *testing.T, baseURL string) {
	t.Setenv("OPENAI_BASE_URL", baseURL)
	t.Setenv("OPENAI_API_KEY", "env-key")
	t.Setenv("OPENAI_ADMIN_KEY", "env-admin")
	t.Setenv("OPENAI_ORG_ID", "env-org")
	t.Setenv("OPENAI_PROJECT_ID", "env-project")
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Custom: env-custom")
}

func TestEnvironmentIsTheDefault(t *testing.T) {
	f := serve(t, 200, either)
	setEnvironment(t, f.url)
	for want, m := range map[string]model.Model{
		"/v1/responses Bearer env-key env-org env-custom":        openai.New("m"),
		"/v1/chat/completions Bearer env-key env-org env-custom": openai.NewChat("m"),
		"/v1/responses Bearer own env-org env-custom":            openai.Config{APIKey: "own\n"}.New("m"),
	} {
		mustAsk(t, m, hello)
		r, _ := f.last()
		got := strings.Join([]string{r.URL.Path, r.Header.Get("Authorization"), r.Header.Get("OpenAI-Organization"), r.Header.Get("X-Custom")}, " ")
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDefaultURL(t *testing.T) {
	setEnvironment(t, "")
	var got string
	mustAsk(t, openai.Config{HTTPClient: offline(func(r *http.Request) (*http.Response, error) {
		got = r.URL.String()
		return succeed(either), nil
	})}.New("m"), hello)
	if got != "https://api.openai.com/v1/responses" {
		t.Errorf("asked %s", got)
	}
}

func TestBaseURLShutsOutTheEnvironment(t *testing.T) {
	setEnvironment(t, serve(t, 500, "").url)
	f := serve(t, 200, either)
	for key, want := range map[string]string{"": "[]", "own": "[Bearer own]"} {
		mustAsk(t, openai.Config{BaseURL: f.url + "?api-version=1", APIKey: key}.NewChat("m"), hello)
		r, _ := f.last()
		if fmt.Sprint(r.Header["Authorization"]) != want || strings.Contains(fmt.Sprint(r.Header), "env-") {
			t.Errorf("with the key %q, sent %v", key, r.Header)
		}
		if got := r.URL.String(); got != "/v1/chat/completions?api-version=1" {
			t.Errorf("asked %s", got)
		}
	}
}

func TestEnvironmentSecretsAreHidden(t *testing.T) {
	setEnvironment(t, serve(t, 401, `{"error":"env-key env-custom"}`).url)
	if e := mustFail(t, openai.New("m"), hello); !strings.HasSuffix(e.Message, ": [redacted] [redacted]; check OPENAI_API_KEY") {
		t.Errorf("got %v", e)
	}
}

func TestBadSettings(t *testing.T) {
	setEnvironment(t, "")
	t.Setenv("OPENAI_API_KEY", "")
	client := offline(func(*http.Request) (*http.Response, error) {
		t.Error("a request was sent")
		return succeed(either), nil
	})
	for config, want := range map[openai.Config]string{
		{}:                                   "no API key: set OPENAI_API_KEY",
		{APIKey: "SECRET\nSECRET"}:           "control character",
		{BaseURL: "a.example:8/v1"}:          "not an http or https URL",
		{BaseURL: "http://me:SECRET@a b/v1"}: "not an http or https URL",
	} {
		config.HTTPClient = client
		if e := mustFail(t, config.New("m"), hello); !e.Permanent || !strings.Contains(e.Message, want) || strings.Contains(e.Message, "SECRET") {
			t.Errorf("got %+v, want a permanent error with %q", *e, want)
		}
	}
}

func TestAModelsKeyIsSignoffsOwnFromTheStart(t *testing.T) {
	openai.Config{APIKey: "a-key-given-in-go\n"}.New("m")
	if got := redact.Own("a-key-given-in-go"); got != redact.Mark {
		t.Errorf("got %q", got)
	}
}
