// Package email is a [notify.Channel] that sends notices over SMTP.
//
//	channel, err := email.New(email.Config{
//		Server: "smtp.example.com:587", Username: "signoff", Password: password,
//		From: "signoff@example.com", To: []string{"finance@example.com"},
//	})
//
// A mail is plain text. It links to each call's card, which takes a sign-in and decides nothing by
// being opened. A burst of notices becomes one mail for each recipient.
package email

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/notify"
)

// Config configures a channel. It takes To, Approvers or both.
type Config struct {
	// Server is the SMTP server's host and port. The port is 587 if it is left out.
	Server string
	// TLS says how the connection is encrypted. The default is [Implicit] on port 465, and
	// [StartTLS] on any other. A server on loopback that does not offer that gets plain text.
	TLS TLS
	// RootCAs are the authorities to check the server's certificate with. If nil, they are the system's.
	RootCAs *x509.CertPool
	// Username and Password are given together, or not at all.
	Username, Password string
	// From is the sender's address, with or without a name.
	From string
	// To are addresses that get every notice which is routed to the channel.
	To []string
	// Approvers returns everyone who may decide on calls. It is asked for each burst. Each of them
	// is mailed about the calls that they can see and that name them, a group of theirs, someone
	// whom they cover for, or nobody. They are not asked for what they cannot give: see [notify.Notice.Spares].
	Approvers func(context.Context) ([]Approver, error)
	// Gather is how long a pause ends a burst. The default is 10 seconds.
	Gather time.Duration
	// Logger hears of mail that is given up. The default is [slog.Default].
	Logger *slog.Logger
}

const defaultGather = 10 * time.Second

// A Channel sends mail through one server.
type Channel struct {
	server    server
	from      *mail.Address
	to        []*mail.Address
	approvers func(context.Context) ([]Approver, error)
	gather    time.Duration
	logger    *slog.Logger
	progress  progress
}

var _ interface {
	notify.Batcher
	notify.Checker
} = (*Channel)(nil)

// New returns a channel. It does not reach the server: [Channel.Check] does.
func New(config Config) (_ *Channel, err error) {
	c := &Channel{approvers: config.Approvers, gather: cmp.Or(config.Gather, defaultGather)}
	c.progress.sent, c.progress.deferredSince = map[string]receipts{}, map[string]time.Time{}
	if c.server, err = newServer(config); err != nil {
		return nil, err
	}
	if c.from, err = parseAddress(config.From); err != nil {
		return nil, fmt.Errorf("the sender %w", err)
	}
	for _, text := range config.To {
		address, err := parseAddress(text)
		if err != nil {
			return nil, fmt.Errorf("the recipient %w", err)
		}
		c.to = append(c.to, address)
	}
	switch {
	case len(c.to) == 0 && c.approvers == nil:
		return nil, errors.New("mail needs a recipient; give To or Approvers")
	case c.gather < 0:
		return nil, errors.New("the time to gather mail for cannot be negative")
	}
	c.logger = cmp.Or(config.Logger, slog.Default()).With("channel", c.String())
	return c, nil
}

func parseAddress(text string) (*mail.Address, error) {
	address, err := mail.ParseAddress(text)
	if err != nil {
		return nil, fmt.Errorf("%.80q is not one e-mail address; write it like ann@example.com", text)
	}
	return address, nil
}

// mailbox is an address in the form in which two are compared.
func mailbox(address *mail.Address) string { return strings.ToLower(address.Address) }

// ID implements [notify.Channel]. Channels with the same server, sender and To have the same, if both or
// neither have Approvers. So one channel lists every tenant's approvers, each with their Data.
func (c *Channel) ID() string {
	return fmt.Sprintf("mail from %s to %s through %s", mailbox(c.from), strings.Join(c.audience(), ", "), c.server.address())
}

// String names the recipients and the server.
func (c *Channel) String() string {
	return fmt.Sprintf("%s by mail through %s", strings.Join(c.audience(), ", "), c.server.address())
}

func (c *Channel) audience() (names []string) {
	for _, address := range c.to {
		names = append(names, mailbox(address))
	}
	if c.approvers != nil {
		names = append(names, "approvers")
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Gather implements [notify.Batcher].
func (c *Channel) Gather() time.Duration { return c.gather }

// Check implements [notify.Checker]. It signs in, and asks the server whether it would take mail
// from the sender to each address in To.
func (c *Channel) Check(ctx context.Context) error {
	session, err := openSession(ctx, c.server)
	if err != nil {
		return err
	}
	defer session.close()
	if len(c.to) == 0 {
		return session.begin(c.from)
	}
	var refusals error
	for _, to := range c.to {
		err := session.probe(c.from, to)
		if _, refused := errors.AsType[*refusal](err); err != nil && !refused {
			return err
		}
		refusals = errors.Join(refusals, err)
	}
	return refusals
}
