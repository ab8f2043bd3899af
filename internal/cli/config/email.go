package config

import (
	"context"
	"crypto/x509"
	"errors"
	"os"
	"strings"

	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/email"
)

// toApprovers, among a mail's recipients, stands for whoever may decide on the call.
const toApprovers = "approvers"

func (l *loader) readEmail(n *node, limits keys) (opener, error) {
	var mail email.Config
	var mailsApprovers bool
	missingBefore := len(l.file.channelsMissing)
	err := n.read(limits.and(keys{
		"email": func(n *node) (err error) {
			mail.To, mailsApprovers, err = l.mailRecipients(n)
			return err
		},
		"smtp":     into(&mail.Server, l.mailSetting),
		"from":     into(&mail.From, l.mailSetting),
		"username": into(&mail.Username, l.mailSetting),
		"password": into(&mail.Password, func(n *node) (string, error) { return l.channelSecret(n, "the mail server's password") }),
		"tls":      into(&mail.TLS, oneOf(email.StartTLS, email.Implicit, email.NoTLS)),
		"ca_file":  into(&mail.RootCAs, l.authorities),
		"gather":   into(&mail.Gather, (*node).duration),
	}))
	switch {
	case err != nil:
		return nil, err
	case n.get("smtp") == nil:
		return nil, n.errorf("this mail has no server; add one, as in smtp: smtp.example.com:587")
	case n.get("from") == nil:
		return nil, n.errorf("this mail has no sender; add one, as in from: signoff@example.com")
	}
	open := func(host ChannelHost, _ *Channels) (notify.Channel, error) {
		config := mail
		config.Logger = host.Logger
		if mailsApprovers {
			config.Approvers = host.approversToMail
		}
		return email.New(config)
	}
	if len(l.file.channelsMissing) == missingBefore { // or else the settings are not all known
		if _, err := open(ChannelHost{}, nil); err != nil {
			return nil, n.errorf("%v", err)
		}
	}
	return open, nil
}

func (l *loader) mailRecipients(n *node) (addresses []string, mailsApprovers bool, _ error) {
	items, err := oneOrMore("[approvers, finance@example.com]")(n)
	if err != nil {
		return nil, false, err
	}
	for _, item := range items {
		if item.text == toApprovers {
			mailsApprovers = true
			continue
		}
		item.key = n.key
		address, err := l.mailSetting(item)
		if err != nil {
			return nil, false, err
		}
		if address != "" && !strings.Contains(address, "@") {
			return nil, false, item.errorf("%.80q is no recipient; write an address such as ann@example.com, or %s for whoever may decide on the call", address, toApprovers)
		}
		addresses = append(addresses, address)
	}
	return addresses, mailsApprovers, nil
}

// mailSetting returns a text with its variables filled in. If one is unset, it notes that and returns "".
func (l *loader) mailSetting(n *node) (string, error) {
	value, variables, err := n.value()
	for _, name := range variables {
		if trimmedEnv(name) == "" {
			l.file.channelsMissing = append(l.file.channelsMissing, missingVar{name, "the mail's " + n.key})
			value = ""
		}
	}
	return strings.TrimSpace(value), err
}

// authorities reads the certificates in the file that n names.
func (l *loader) authorities(n *node) (*x509.CertPool, error) {
	name, err := n.word()
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	pem, err := os.ReadFile(l.path(name))
	if err == nil && !pool.AppendCertsFromPEM(pem) {
		err = errors.New("it has no certificate in PEM form")
	}
	if err != nil {
		return nil, n.errorf("%s %s cannot be used: %v", n.key, name, withoutPath(err))
	}
	return pool, nil
}

// approversToMail returns the app's approvers, each of whom sees all of its runs in the inbox too.
func (h ChannelHost) approversToMail(ctx context.Context) ([]email.Approver, error) {
	people, err := h.People.Approvers(ctx, nil)
	var approvers []email.Approver
	for _, p := range people {
		approvers = append(approvers, email.Approver{Name: p.Name, Groups: p.Groups, Address: p.Email, AllRuns: true})
	}
	return approvers, err
}
