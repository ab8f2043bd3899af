package sume

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/redact"
)

const (
	defaultBaseURL = "https://api.sume.com/v1"
	defaultModel   = "sume/auto"
)

// A Config says how to reach Sume. The zero value uses the environment, as it
// is when a tool is made. A mistake in it fails each call, and nothing is sent.
type Config struct {
	// APIKey defaults to SUME_API_KEY.
	APIKey string
	// BaseURL ends in /v1. It defaults to SUME_API_BASE_URL, or else
	// https://api.sume.com/v1.
	BaseURL string
	// Model makes the videos. The default is sume/auto.
	Model string
	// DedupePrefix, if set, makes the Idempotency-Key this prefix and a hash of
	// the request, so that a repeated prompt returns the first job. Otherwise
	// each approved call makes a job of its own.
	DedupePrefix string
	// Wait makes a call of [StartVideo] wait for its job to end, as an external
	// call that holds no process. A worker or a resume looks at the job.
	Wait bool
	// Price is a fixed price for each video, in US dollars. It wins over Estimate.
	// With neither, [StartVideo] has no price. A malformed one fails the run.
	Price signoff.Money
	// Estimate asks Sume for each video's price. That sends the prompt to Sume
	// before anyone has approved the call. If no price comes back, the call asks.
	Estimate bool
	// HTTPClient replaces [http.DefaultClient]. It follows no redirects here,
	// whatever its own policy.
	HTTPClient *http.Client
}

// A client is a Config with its defaults filled in.
type client struct {
	http    http.Client
	key     string
	secrets redact.Redactor
	base    *url.URL
	source  string // base, less the parts that may be secret
	err     error  // why nothing can be sent
	keyErr  error  // why nothing that needs the key can be
}

func newClient(cfg Config) *client {
	c := &client{
		http: *cmp.Or(cfg.HTTPClient, http.DefaultClient),
		key:  strings.TrimSpace(cmp.Or(cfg.APIKey, os.Getenv("SUME_API_KEY"))),
	}
	own.AddSecret(c.key)
	c.secrets.AddCredential(c.key)
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	base, err := url.Parse(cmp.Or(cfg.BaseURL, os.Getenv("SUME_API_BASE_URL"), defaultBaseURL))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		c.source = "an invalid base URL"
		c.err = errors.New("the base URL for Sume is not an http or https URL; set SUME_API_BASE_URL to one like " + defaultBaseURL)
		return c
	}
	base.User = nil
	c.base, c.source = base, base.Scheme+"://"+base.Host+strings.TrimRight(base.EscapedPath(), "/")
	switch {
	case c.key == "":
		c.keyErr = errors.New("there is no API key for Sume; set SUME_API_KEY")
	case !printable(c.key):
		c.keyErr = errors.New("the API key for Sume has characters that are not printable ASCII; check SUME_API_KEY")
	}
	return c
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// hide removes the API key from text that came from outside.
func (c *client) hide(text string) string { return c.secrets.Hide(text) }
