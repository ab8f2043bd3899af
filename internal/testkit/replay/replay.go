// Package replay serves recorded provider traffic to tests. The recordings
// are not part of the module: they are read from shared/recordings beside its
// root, and a test that needs one is skipped where that folder is absent.
package replay

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"testing"
)

// An Exchange is one recorded request and the response that it got.
type Exchange struct {
	Method      string          `json:"method"`
	URL         string          `json:"url"`
	Request     json.RawMessage `json:"request"`
	Status      int             `json:"status"`
	ContentType string          `json:"content_type"`
	// Response is the body or, for an event stream, a JSON string that holds it.
	Response json.RawMessage `json:"response"`
}

// A Request is one that a [Server] received.
type Request struct {
	Header http.Header
	Body   json.RawMessage
}

// A Server answers its nth request with the nth recorded response. A request
// past the last, or with another method or path than was recorded, fails the
// test. Bodies are not compared.
type Server struct {
	// URL is the base URL to give an adapter: the recorded one, moved to loopback.
	URL string
	// Exchanges is the recording. It may be changed before the first request.
	Exchanges []Exchange

	t        testing.TB
	mu       sync.Mutex
	requests []Request
}

// endpoint matches the end of a path, which an adapter adds to its base URL.
var endpoint = regexp.MustCompile(`/(responses|chat/completions|v1/messages|v1beta/models/.*)$`)

// Open serves a recording, such as "openai-chat/tool-call.json", until the
// test ends.
func Open(t testing.TB, name string) *Server {
	t.Helper()
	s := &Server{Exchanges: load(t, name), t: t}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + endpoint.ReplaceAllString(s.Exchanges[0].Path(), "")
	return s
}

// Requests returns the requests received so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	refuse := func(format string, args ...any) {
		s.t.Errorf("replay: "+format, args...)
		http.Error(w, "the recording has no such exchange", http.StatusBadRequest)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		refuse("reading a request: %v", err)
		return
	}
	s.mu.Lock()
	n := len(s.requests)
	s.requests = append(s.requests, Request{Header: r.Header, Body: body})
	s.mu.Unlock()

	if n >= len(s.Exchanges) {
		refuse("got request %d, but only %d were recorded", n+1, len(s.Exchanges))
		return
	}
	e := s.Exchanges[n]
	if r.Method != e.Method || r.URL.Path != e.Path() {
		refuse("request %d is %s %s, but %s %s was recorded", n+1, r.Method, r.URL.Path, e.Method, e.Path())
		return
	}
	w.Header().Set("Content-Type", e.ContentType)
	// Spares a test the adapter's pause between attempts.
	w.Header().Set("Retry-After-Ms", "0")
	w.WriteHeader(e.Status)
	_, _ = w.Write(e.body())
}

// Path returns the path of the recorded URL.
func (e Exchange) Path() string {
	u, err := url.Parse(e.URL)
	if err != nil {
		return e.URL
	}
	return u.Path
}

func (e Exchange) body() []byte {
	var stream string
	if json.Unmarshal(e.Response, &stream) == nil {
		return []byte(stream)
	}
	return e.Response
}
