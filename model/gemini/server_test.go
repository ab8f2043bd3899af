package gemini_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/gemini"
)

// crowd sets every variable that Google's SDK reads, and sends the default to s.
func crowd(t *testing.T, s *server) {
	for name, value := range map[string]string{
		"GOOGLE_API_KEY": "google-key", "GEMINI_API_KEY": "gemini-key",
		"GOOGLE_GEMINI_BASE_URL": s.BaseURL + "/env", "GOOGLE_VERTEX_BASE_URL": s.BaseURL + "/vertex",
		"GOOGLE_GENAI_USE_VERTEXAI": "0", "GOOGLE_GENAI_USE_ENTERPRISE": "1", "GOOGLE_GENAI_API_VERSION": "v9",
		"GOOGLE_CLOUD_PROJECT": "project", "GOOGLE_CLOUD_LOCATION": "us",
	} {
		t.Setenv(name, value)
	}
}

func (s *server) expect(t *testing.T, uri string, keys ...string) {
	t.Helper()
	if got := s.last.Header.Values("X-Goog-Api-Key"); s.last.RequestURI != uri || len(got) != len(keys) || strings.Join(got, "") != strings.Join(keys, "") {
		t.Errorf("got %s with %q, want %s with %q", s.last.RequestURI, got, uri, keys)
	}
}

const path = "/v1beta/models/" + current

func TestTheEnvironmentGivesTheServerAndTheKey(t *testing.T) {
	s := serve(t, http.StatusOK, done)
	crowd(t, s)
	for _, c := range []struct{ want, unset string }{{"google-key", "GOOGLE_API_KEY"}, {"gemini-key", "GEMINI_API_KEY"}} {
		ask(t, gemini.New(current), model.Request{})
		s.expect(t, "/env"+path+":generateContent", c.want)
		t.Setenv(c.unset, "")
	}
	contains(t, fail(t, gemini.New(current), model.Request{}).Message, "set GOOGLE_API_KEY or GEMINI_API_KEY")
}

func TestABaseURLShutsOutTheEnvironment(t *testing.T) {
	s := serve(t, http.StatusOK, done)
	crowd(t, s)
	ask(t, gemini.Config{BaseURL: s.BaseURL + "/proxy/?team=a"}.New(current), streamed)
	s.expect(t, "/proxy"+path+":streamGenerateContent?team=a&alt=sse")
}

func TestTheDeadlineIsNotSent(t *testing.T) {
	s := serve(t, http.StatusOK, done)
	ask(t, s.New(current), model.Request{})
	if got := s.last.Header.Get("X-Server-Timeout"); got != "" {
		t.Errorf("sent a deadline of %s seconds", got)
	}
}

func TestANameCannotAlterTheURL(t *testing.T) {
	s := serve(t, http.StatusOK, done)
	for _, name := range []string{"", "a/b", "../files", "models/../x", "a?key=b", "a#b", "a%2Fb", "a:countTokens", "a b", "a\n", "{api_version}"} {
		if err := fail(t, s.New(name), model.Request{}); !err.Permanent || s.count > 0 {
			t.Errorf("%q: got %+v after %d requests", name, err, s.count)
		}
	}
}

type marking struct{}

func (marking) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("X-Mark", "mine")
	return http.DefaultTransport.RoundTrip(r)
}

func TestTheCallersClientSendsTheRequest(t *testing.T) {
	s := serve(t, http.StatusOK, done)
	s.HTTPClient = &http.Client{Transport: marking{}}
	ask(t, s.New(current), model.Request{})
	contains(t, s.last.Header.Get("X-Mark"), "mine")
}
