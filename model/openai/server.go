package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/signoff-go/signoff/model"
)

const (
	defaultBaseURL = "https://api.openai.com/v1"
	defaultTimeout = 10 * time.Minute
)

// A server is a Config with its defaults filled in.
type server struct {
	base    *url.URL
	client  sdk.Client
	secrets secrets
	// keyName is what errors call the setting that holds the key.
	keyName string
}

func (c Config) server() (*server, error) {
	s := &server{keyName: "the API key"}
	baseURL, baseName, key := c.BaseURL, "the base URL", c.APIKey
	var options []option.RequestOption
	if baseURL == "" {
		baseURL, baseName = cmp.Or(os.Getenv("OPENAI_BASE_URL"), defaultBaseURL), "OPENAI_BASE_URL"
		if key == "" {
			key, s.keyName = os.Getenv("OPENAI_API_KEY"), "OPENAI_API_KEY"
		}
		options = sdk.DefaultClientOptions()
		s.secrets.addHeaders(os.Getenv("OPENAI_CUSTOM_HEADERS"))
	}
	key = strings.TrimSpace(key)
	if key == "" && c.BaseURL == "" {
		return nil, permanent("no API key: set OPENAI_API_KEY")
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, permanent("%s holds a line break or another control character: copy it again", s.keyName)
	}
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, permanent("%s is not an http or https URL: write it like %s", baseName, defaultBaseURL)
	}
	s.base = base
	s.secrets.add(key)
	s.secrets.addURL(base)

	options = append(options,
		option.WithBaseURL(baseURL),
		option.WithAPIKey(key),
		option.WithHTTPClient(cmp.Or(c.HTTPClient, http.DefaultClient)))
	for name, values := range base.Query() {
		for _, value := range values {
			options = append(options, option.WithQueryAdd(name, value))
		}
	}
	// sdk.NewClient would add the environment's settings in every case.
	s.client = sdk.Client{Options: options}
	return s, nil
}

// post returns the status and body of the response, whatever the status.
func (s *server) post(ctx context.Context, path string, request []byte) (int, []byte, error) {
	var options []option.RequestOption
	if _, limited := ctx.Deadline(); !limited {
		options = append(options, option.WithRequestTimeout(defaultTimeout))
	}
	var res *http.Response
	err := s.client.Post(ctx, path, request, &res, options...)
	if err != nil && (res == nil || res.StatusCode < http.StatusBadRequest) {
		return 0, nil, s.unanswered(ctx, err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return 0, nil, s.unanswered(ctx, err)
	}
	return res.StatusCode, body, nil
}

// unanswered explains why no whole response came.
func (s *server) unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for %s: %w", s.base.Host, ctx.Err())
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &model.Error{Message: s.base.Host + " did not answer in time: try again later"}
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &model.Error{Message: fmt.Sprintf("no answer from %s: %s; check the base URL and the network", s.base.Host, s.quote(err))}
}
