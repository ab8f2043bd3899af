package sume_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/signoff-go/signoff/tool/sume"
)

const apiKey = "sk-test-QWZ"

// A server gives its answers in order, repeats the last, and keeps requests.
type server struct {
	*httptest.Server
	mu   sync.Mutex
	seen []*http.Request
}

func serve(t *testing.T, answers ...http.HandlerFunc) *server {
	t.Helper()
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		answer := answers[min(len(s.seen), len(answers)-1)]
		s.seen = append(s.seen, r.Clone(r.Context()))
		s.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) config() sume.Config {
	return sume.Config{APIKey: apiKey, BaseURL: s.URL + "/v1", HTTPClient: s.Client()}
}

func (s *server) requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func say(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// refuse answers with an error that repeats the API key.
func refuse(status int, code string, retryable bool) http.HandlerFunc {
	return say(status, fmt.Sprintf(`{"error":{"code":%q,"message":"Not for %s.","request_id":"req_7","retryable":%t,"retry_after_seconds":0}}`, code, apiKey, retryable))
}

func hangUp(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	panic(http.ErrAbortHandler)
}
