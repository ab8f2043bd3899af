package email

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/mail"
	"net/textproto"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/signoff-go/signoff/notify"
)

// sessionTimeout bounds a session whose context does not.
const sessionTimeout = time.Minute

// A session is one connection to a server, signed in. None of its errors holds the password.
type session struct {
	server
	ctx context.Context
	// hangUp ends ctx, and so closes the connection.
	hangUp context.CancelFunc
	client *smtp.Client
}

// A refusal is the server's no to one recipient's mail. The session can go on.
type refusal struct {
	mailbox string
	// final means that the server will never take mail for that address.
	final bool
	error
}

var policies = map[TLS]gomail.TLSPolicy{
	StartTLS: gomail.TLSMandatory, ifOffered: gomail.TLSOpportunistic, NoTLS: gomail.NoTLS,
	Implicit: gomail.NoTLS, // dial has seen to it
}

func openSession(ctx context.Context, to server) (*session, error) {
	s := &session{server: to}
	s.ctx, s.hangUp = context.WithTimeout(ctx, sessionTimeout)
	options := []gomail.Option{
		gomail.WithDialContextFunc(s.dial), gomail.WithTimeout(sessionTimeout),
		gomail.WithTLSPolicy(policies[s.tls]), gomail.WithTLSConfig(s.tlsConfig),
	}
	if s.username != "" {
		options = append(options, gomail.WithUsername(s.username), gomail.WithPassword(s.password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin, gomail.SMTPAuthSCRAMSHA256, gomail.SMTPAuthCramMD5))
	}
	client, err := gomail.NewClient(s.host, options...)
	if err == nil {
		s.client, err = client.DialToSMTPClientWithContext(s.ctx)
	}
	if err != nil {
		defer s.hangUp()
		return nil, s.failure(s.diagnose(err), err)
	}
	return s, nil
}

// dial returns a connection that closes with the session's context. The library heeds its own
// context only until it has connected.
func (s *session) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	if s.tls == Implicit {
		dial = (&tls.Dialer{Config: s.tlsConfig}).DialContext
	}
	conn, err := dial(ctx, network, s.address())
	if err == nil {
		context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

// diagnose says which setting a failure to open a session points to.
func (s *session) diagnose(err error) string {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	const wrongCredentials = 535
	switch {
	case badCertificate:
		return "the server's certificate is not trusted; check its name, or give its authority's certificate"
	case notTLS:
		return "the server does not begin with TLS; check its port, or use starttls"
	case replyCode(err) == wrongCredentials:
		return "the server refused the username or the password"
	case replyCode(err) != 0:
		return "the server refused the connection"
	}
	return "no session could be opened; check the server's host, port and kind of TLS"
}

// replyCode returns the server's code in an error, or 0 if it gave none.
func replyCode(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}

// failure keeps only the text of a cause, without the password, which a server may echo.
func (s *session) failure(what string, cause error) error {
	text := cause.Error()
	if reply, ok := errors.AsType[*textproto.Error](cause); ok {
		text = fmt.Sprint(reply.Code, " ", reply.Msg) // its own text quotes the message, and would disguise a password
	} else if s.ctx.Err() != nil {
		text = "it did not answer in time"
	}
	if s.password != "" {
		encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
		const mask = "[redacted]"
		text = strings.NewReplacer(encode("\x00"+s.username+"\x00"+s.password), mask, encode(s.password), mask, s.password, mask).Replace(text)
	}
	return fmt.Errorf("%s (%.500s)", what, notify.Visible(text))
}

func (s *session) close() {
	_ = s.client.Quit() // the server has answered for each mail already
	s.hangUp()
}

// inBrackets returns an address as SMTP's commands take it.
func inBrackets(address *mail.Address) string {
	return (&mail.Address{Address: address.Address}).String()
}

// begin starts a mail, in place of any that was left unfinished.
func (s *session) begin(from *mail.Address) error {
	if err := s.client.Reset(); err != nil {
		return s.failure("the session broke off", err)
	}
	const mustSignIn = 530
	switch err := s.client.Mail(inBrackets(from)); {
	case err == nil:
		return nil
	case replyCode(err) == mustSignIn:
		return s.failure("the server wants a username and a password, or TLS", err)
	default:
		return s.failure("the server did not take the sender "+from.Address, err)
	}
}

// probe starts a mail to one recipient.
func (s *session) probe(from, to *mail.Address) error {
	if err := s.begin(from); err != nil {
		return err
	}
	err := s.client.Rcpt(inBrackets(to))
	return s.verdict(to, err, replyCode(err) >= 500)
}

func (s *session) send(from, to *mail.Address, message io.WriterTo) error {
	if err := s.probe(from, to); err != nil {
		return err
	}
	body, err := s.client.Data()
	if err == nil {
		_, err = message.WriteTo(body)
	}
	if err == nil {
		err = body.Close()
	}
	// A no at this stage may be about the sender, such as its quota, so it is never final.
	return s.verdict(to, err, false)
}

// verdict returns a [refusal] if the error is the server's answer about a recipient's mail.
func (s *session) verdict(to *mail.Address, err error, final bool) error {
	const closing = 421
	switch {
	case err == nil:
		return nil
	case replyCode(err) == 0, replyCode(err) == closing:
		return s.failure("the session broke off", err)
	}
	return &refusal{mailbox: mailbox(to), final: final, error: s.failure("the server did not take mail for "+notify.Visible(to.Address), err)}
}
