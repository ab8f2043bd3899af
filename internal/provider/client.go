package provider

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strings"
)

const (
	// MaxResponse bounds a response's body. It leaves room for a stream's few
	// hundred bytes around each token.
	MaxResponse = 128 << 20
	// MaxEvent bounds one event of a stream, as OpenAI's and Anthropic's SDKs bound a line.
	MaxEvent = 32 << 20
)

// Endpoint returns the URL of a path below the base URL. Unlike [url.URL.JoinPath]
// it keeps a "//" in the base, as a proxy needs that takes its target in the path.
func (s *Server) Endpoint(path string) *url.URL {
	base := *s.Base
	if !strings.HasSuffix(base.Path, "/") {
		base.Path += "/"
	}
	return base.ResolveReference(&url.URL{Path: path})
}

// Post sends a JSON body through client, or the default client if that is nil. The
// base URL's query goes before the endpoint's own.
//
// It returns the response whatever its status, for the caller to close, or else
// an error that is fit for a user.
func (s *Server) Post(ctx context.Context, client *http.Client, endpoint *url.URL, header http.Header, body []byte) (*http.Response, error) {
	target := *endpoint
	target.RawQuery = strings.Trim(s.Base.Query().Encode()+"&"+endpoint.RawQuery, "&")
	req, err := http.NewRequestWithContext(s.contact.watch(ctx), http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, s.unanswered(ctx, err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "signoff")
	maps.Copy(req.Header, header)
	forbidReplay(req)

	res, err := withoutRedirects(client).Do(req)
	if err != nil {
		return nil, s.unanswered(ctx, err)
	}
	res.Body = http.MaxBytesReader(nil, res.Body, MaxResponse)
	return res, nil
}

// withoutRedirects returns a copy of a client that follows none. net/http would
// take the conversation, and a key in a vendor's own header, to any host.
func withoutRedirects(client *http.Client) *http.Client {
	direct := *cmp.Or(client, http.DefaultClient)
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &direct
}

// AddCustomHeaders sets a header for each "Name: value" line, and keeps the values
// out of errors. It skips a line with no colon, as the vendors' SDKs do.
func (s *Server) AddCustomHeaders(header http.Header, lines string) {
	for line := range strings.Lines(lines) {
		name, value, found := strings.Cut(line, ":")
		if found {
			header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
			s.hideHeader(name, value)
		}
	}
}

// IsStream goes by the content type, since some servers answer in one way
// whatever was asked.
func IsStream(res *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	return mediaType == "text/event-stream" && res.StatusCode == http.StatusOK
}
