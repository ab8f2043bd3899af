package openai

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/signoff-go/signoff/internal/provider"
)

var vendor = provider.Vendor{BaseURL: "https://api.openai.com/v1", BaseEnv: "OPENAI_BASE_URL", KeyEnvs: []string{"OPENAI_API_KEY"}}

// A server is a Config with its defaults filled in.
type server struct {
	*provider.Server
	client sdk.Client
}

func (c Config) server() (*server, error) {
	s, err := vendor.Server(c.BaseURL, c.APIKey)
	if err != nil {
		return nil, err
	}
	var options []option.RequestOption
	if c.BaseURL == "" {
		options = sdk.DefaultClientOptions()
		s.HideHeaders(os.Getenv("OPENAI_CUSTOM_HEADERS"))
	}
	options = append(options,
		option.WithBaseURL(s.Base.String()),
		option.WithAPIKey(s.Key),
		option.WithMaxRetries(0),
		option.WithHTTPClient(cmp.Or(c.HTTPClient, http.DefaultClient)))
	for name, values := range s.Base.Query() {
		for _, value := range values {
			options = append(options, option.WithQueryAdd(name, value))
		}
	}
	// sdk.NewClient would add the environment's settings in every case.
	return &server{s, sdk.Client{Options: options}}, nil
}

// post returns the response, whatever its status.
func (s *server) post(ctx context.Context, path string, request []byte) (*http.Response, error) {
	var res *http.Response
	err := s.client.Post(ctx, path, request, &res, option.WithMiddleware(limitBody))
	if err != nil && (res == nil || res.StatusCode < http.StatusBadRequest || tooLarge(err)) {
		return nil, err
	}
	return res, nil
}

// maxResponse leaves room for a stream's few hundred bytes around each token.
const maxResponse = 128 << 20

// limitBody is middleware because the SDK reads an error's body itself.
func limitBody(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(req)
	if err == nil {
		res.Body = http.MaxBytesReader(nil, res.Body, maxResponse)
	}
	return res, err
}

func tooLarge(err error) bool {
	return errors.As(err, new(*http.MaxBytesError)) || errors.Is(err, bufio.ErrTooLong)
}

// unread explains why a response was not read to its end.
func (s *server) unread(ctx context.Context, err error) error {
	if tooLarge(err) {
		return provider.Permanent("%s sent more than %d MiB, or a stream's line of more than 32 MiB: limit the output tokens, and check the base URL", s.Base.Host, maxResponse>>20)
	}
	return s.Unanswered(ctx, err)
}
