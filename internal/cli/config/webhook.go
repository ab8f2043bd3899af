package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/webhook"
)

func (l *loader) readWebhook(n *node, limits keys) (opener, error) {
	hook := webhook.Config{Label: fmt.Sprintf("line %d", n.line)}
	missingBefore := len(l.file.channelsMissing)
	err := n.read(limits.and(keys{
		"webhook": func(n *node) (err error) {
			hook.URL, err = l.address(n, "https://hooks.example/signoff", &l.file.channelsMissing, "a webhook's address")
			return err
		},
		"format": into(&hook.Format, oneOf(webhook.Formats()...)),
		"secret": into(&hook.Secrets, l.webhookSecrets),
	}))
	if err == nil && len(l.file.channelsMissing) == missingBefore { // or else the settings are not all known
		err = l.checkWebhook(n, hook)
	}
	switch {
	case err != nil:
		return nil, err
	case hook.URL != "" && slices.Contains(l.webhookURLs, hook.URL):
		return nil, n.errorf("two webhooks have the same address; to sign with two secrets, give one a list of them")
	}
	l.secrets.guessed.AddCredential(hook.URL) // a chat tool's address is its key
	l.secrets.format1.add(hook.URL)
	l.webhookURLs = append(l.webhookURLs, hook.URL)
	return func(ChannelHost, *Channels) (notify.Channel, error) { return webhook.New(hook) }, nil
}

func (l *loader) checkWebhook(n *node, hook webhook.Config) error {
	_, err := webhook.New(hook)
	switch {
	case errors.Is(err, webhook.ErrNoSecret):
		return n.errorf(`%v; add secret: "${HOOK_SECRET}", and make one with: echo "whsec_$(openssl rand -base64 32)". For a chat service, give its format instead`, err)
	case err != nil:
		return n.errorf("%v", err)
	}
	likely, certain := webhook.FormatOf(hook.URL)
	getsStandard := hook.Format == "" && len(hook.Secrets) > 0 && !certain
	if getsStandard && likely != webhook.Standard {
		l.warn(n.errorf("this webhook's address looks like one for %s, which shows nothing of the standard body; add format: %[1]s, or format: standard if it is your own receiver", likely))
	}
	return nil
}

// webhookSecrets takes one secret or, while it is being replaced, a list.
func (l *loader) webhookSecrets(n *node) (secrets []string, _ error) {
	items := []*node{n}
	if n.kind == list && len(n.children) > 0 {
		items = n.children
	}
	for _, item := range items {
		item.key = n.key
		secret, err := l.channelSecret(item, "a webhook's secret")
		if err != nil {
			return nil, err
		}
		if secret == "" {
			continue
		}
		if err := webhook.CheckSecret(secret); err != nil {
			return nil, item.errorf("%v", err)
		}
		secrets = append(secrets, secret)
	}
	return secrets, nil
}
