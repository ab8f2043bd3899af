package provider

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"strings"
)

const (
	// maxResponse bounds a response's body. It leaves room for a stream's few
	// hundred bytes around each token.
	maxResponse = 128 << 20
	// maxLine is the longest line of a stream that the SDKs' decoders take.
	maxLine = 32 << 20
)

// Client returns a copy of own, or of the default client, to hand to an SDK. It
// adds the base URL's query, which the SDKs drop, and bounds each response. It
// follows no redirect, since net/http would take the conversation, and a key in
// a vendor's own header, to any host.
func (s *Server) Client(own *http.Client) *http.Client {
	client := *cmp.Or(own, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if client.Transport == nil {
		client.Transport = http.DefaultTransport
	}
	client.Transport = &transport{next: client.Transport, query: s.Base.Query().Encode(), contact: &s.contact}
	return &client
}

// A transport works below the SDKs, which read an error's body themselves.
type transport struct {
	next    http.RoundTripper
	query   string
	contact *contact
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(t.contact.watch(req.Context()))
	forbidReplay(req)
	req.URL.RawQuery = strings.Trim(t.query+"&"+req.URL.RawQuery, "&")
	res, err := t.next.RoundTrip(req)
	if err == nil && res != nil && res.Body != nil {
		res.Body = http.MaxBytesReader(nil, res.Body, maxResponse)
	}
	return res, err
}

// IsStream goes by the content type, since some servers answer in one way
// whatever was asked.
func IsStream(res *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	return mediaType == "text/event-stream" && res.StatusCode == http.StatusOK
}

// EndLastEvent adds a blank line to a stream. The SDKs' decoders drop a last
// event that none follows.
func EndLastEvent(res *http.Response) {
	res.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(res.Body, strings.NewReader("\n\n")), res.Body}
}
