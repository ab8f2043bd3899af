package sume

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff"
)

const (
	maxSends    = 3
	sendTimeout = 30 * time.Second
	maxWait     = 30 * time.Second
	// callTimeout has room for every send and every wait between them.
	callTimeout = maxSends * (sendTimeout + maxWait)
)

type request struct {
	method string
	path   string // escaped, and relative to the base URL
	body   []byte
	key    string // the Idempotency-Key of a request with effects
	once   bool   // it is not sent again, even if Sume invites that
	open   bool   // it goes without the API key, and concerns no job or account
}

// do sends a request, and again while Sume invites that. Resending after
// silence is left to the gate, which records each such attempt.
func (c *client) do(ctx context.Context, req request) (*reply, error) {
	if err := cmp.Or(c.err, c.keyErr); err != nil {
		return nil, err
	}
	var doubt string
	for sends := 1; ; sends++ {
		r, f := c.send(ctx, req)
		if f == nil {
			return r, nil
		}
		if f.resend && !req.once && sends < maxSends && f.wait <= maxWait && sleep(ctx, f.wait) {
			if f.doubt {
				doubt = f.text
			}
			continue
		}
		switch {
		case f.doubt:
			return nil, unknown(f.text)
		case doubt != "":
			return nil, unknown(doubt + "; then " + f.text)
		}
		return nil, errors.New(f.text)
	}
}

func (c *client) send(ctx context.Context, req request) (*reply, *fault) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	var sought, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})

	out, err := http.NewRequestWithContext(ctx, req.method, c.base.JoinPath(req.path).String(), bytes.NewReader(req.body))
	if err != nil {
		return nil, c.unreachable(err)
	}
	if !req.open {
		out.Header.Set("Authorization", "Bearer "+c.key)
		if req.body != nil {
			out.Header.Set("Idempotency-Key", req.key)
		}
	}
	out.Header.Set("Accept", "application/json")
	if req.body != nil {
		out.Header.Set("Content-Type", "application/json")
		// Otherwise net/http resends after a lost connection without telling,
		// and a refusal of the second request would hide the first.
		out.GetBody = nil
	}

	resp, err := c.http.Do(out)
	switch {
	case err != nil && sought.Load() && !connected.Load():
		return nil, c.unreachable(err)
	case err != nil:
		return nil, &fault{text: "no answer came from Sume: " + c.quote(withoutURL(err)), doubt: true}
	}
	defer resp.Body.Close()
	r := readReply(resp.Body)
	if resp.StatusCode/100 != 2 {
		return nil, c.refusal(req, resp, r)
	}
	return r, nil
}

func (c *client) unreachable(err error) *fault {
	return &fault{text: fmt.Sprintf("could not connect to Sume at %s, so nothing was sent: %s; check the network and SUME_API_BASE_URL", c.source, c.quote(withoutURL(err)))}
}

// withoutURL leaves out the request's URL, whose query may be secret.
func withoutURL(err error) string {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return err.Error()
}

func unknown(why string) error { return fmt.Errorf("%s, so %w", why, signoff.ErrUnknownOutcome) }

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
