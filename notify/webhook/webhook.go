// Package webhook is a [notify.Channel] that posts each notice to an address, as Standard
// Webhooks says.
package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/signoff-go/signoff/notify"
)

// Config configures a webhook.
type Config struct {
	// URL is the receiver's. Only its host is logged, since the rest may be a key.
	URL string
	// Secrets each sign every request. One is "whsec_" and then 24 to 64 random bytes in base64.
	Secrets []string
	// Transport is [http.DefaultTransport] if nil.
	Transport http.RoundTripper
}

// A Channel posts notices to one address.
type Channel struct {
	url, host string
	signers   []*webhooks.Webhook
	client    http.Client
}

// New returns a channel.
func New(config Config) (*Channel, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("a webhook's address must be a whole URL, such as https://hooks.example/signoff")
	}
	// Only a 2xx from the address itself is a success, so no redirect is followed.
	c := &Channel{url: config.URL, host: address.Host}
	c.client = http.Client{Transport: config.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for _, secret := range config.Secrets {
		signer, err := newSigner(secret)
		if err != nil {
			return nil, err
		}
		c.signers = append(c.signers, signer)
	}
	return c, nil
}

// CheckSecret says what is wrong with a secret, if anything.
func CheckSecret(secret string) error {
	_, err := newSigner(secret)
	return err
}

func newSigner(secret string) (*webhooks.Webhook, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New(`a webhook's secret must be whsec_ and then 24 to 64 random bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`)
	}
	return webhooks.NewWebhookRaw(key)
}

// ID implements [notify.Channel].
func (c *Channel) ID() string { return c.url }

// String names the receiver by its host.
func (c *Channel) String() string { return "the webhook at " + c.host }

// Send implements [notify.Channel].
func (c *Channel) Send(ctx context.Context, n notify.Notice) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	now := time.Now()
	signatures := make([]string, len(c.signers))
	for i, signer := range c.signers {
		if signatures[i], err = signer.Sign(n.ID, now, body); err != nil {
			return err
		}
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "signoff")
	req.Header.Set(webhooks.HeaderWebhookID, n.ID)
	req.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(webhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	resp, err := c.client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // so that the connection can be used again
	return notify.ResponseError(resp)
}

func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
