// Package webhook is a [notify.Channel] that posts each notice to an address: signed, as Standard
// Webhooks says, or as a message for a chat service.
package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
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
	// Label, if set, follows the host in logs, to tell it from another webhook there.
	Label string
	// Format can be left out. It is then the one that [FormatOf] finds, if that is certain or there
	// are no Secrets, and otherwise [Standard].
	Format Format
	// Secrets each sign every request. One is "whsec_" and then 24 to 64 random bytes in base64.
	// The standard format needs one.
	Secrets []string
	// Transport is [http.DefaultTransport] if nil.
	Transport http.RoundTripper
}

// A Channel posts notices to one address.
//
// The header webhook-signature is "v1," and the base64 of an HMAC-SHA256 over ID.TIMESTAMP.BODY,
// where ID and TIMESTAMP are the headers webhook-id and webhook-timestamp. The key is the secret's
// decoded bytes.
type Channel struct {
	url, name string
	// target is the address, with any parameter that the format adds.
	target  string
	format  Format
	signers []*webhooks.Webhook
	client  http.Client
}

// ErrNoSecret is the error of [New] for the standard format without a secret.
var ErrNoSecret = errors.New("this webhook has no secret to sign with")

// New returns a channel.
func New(config Config) (*Channel, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("a webhook's address must be a whole URL, such as https://hooks.example/signoff")
	}
	if err := checkAddress(address); err != nil {
		return nil, err
	}
	c := &Channel{url: config.URL, name: "the webhook at " + address.Host, target: config.URL}
	if config.Label != "" {
		c.name += " (" + config.Label + ")"
	}
	if c.format, err = chooseFormat(config); err != nil {
		return nil, err
	}
	if c.format == Standard && len(config.Secrets) == 0 {
		return nil, ErrNoSecret
	}
	if c.format == Discord { // which otherwise reports success before it has stored the message
		query := address.Query()
		query.Set("wait", "true")
		address.RawQuery = query.Encode()
		c.target = address.String()
	}
	// Only a 2xx from the address itself is a success, so no redirect is followed.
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

// String names the receiver by its host, and any label.
func (c *Channel) String() string { return c.name }

// Send implements [notify.Channel].
func (c *Channel) Send(ctx context.Context, n notify.Notice) error {
	body, err := json.Marshal(bodyOf(c.format, n))
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.target, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "signoff")
	if err := c.sign(req.Header, n.ID, body); err != nil {
		return err
	}
	resp, err := c.client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // so that the connection can be used again
	err = notify.ResponseError(resp)
	switch resp.StatusCode {
	case http.StatusBadRequest:
		return fmt.Errorf("%w; check the address, and that it takes the format %s", err, c.format)
	case http.StatusNotFound:
		return fmt.Errorf("%w; check the address", err)
	}
	return err
}

// sign adds the headers of Standard Webhooks, if there is a secret.
func (c *Channel) sign(header http.Header, id string, body []byte) (err error) {
	if len(c.signers) == 0 {
		return nil
	}
	now := time.Now()
	signatures := make([]string, len(c.signers))
	for i, signer := range c.signers {
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return err
		}
	}
	header.Set(webhooks.HeaderWebhookID, id)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return nil
}

func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
