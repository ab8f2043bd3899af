package config

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
)

// A ChannelHost is what a channel may need of the process that runs it.
type ChannelHost struct {
	Ledger *ledger.Ledger
	App    string
	People token.Ring
	Logger *slog.Logger
}

// Channels is the file's notify, ready to run.
type Channels struct {
	Routes []notify.Route
	// Listeners take what people do in a channel, until their context ends.
	Listeners []func(context.Context) error
	// Handlers do so over HTTP, by their paths below the inbox's.
	Handlers map[string]http.Handler
}

// An opener makes the channel of one item, and adds any listener or handler of its own to all. It
// reaches no service, and not the ledger.
type opener func(host ChannelHost, all *Channels) (notify.Channel, error)

// channelReaders has a reader for each kind of item, by the key that gives the kind away. Each
// reads its own keys together with the limits, which all kinds share.
var channelReaders = map[string]func(l *loader, n *node, limits keys) (opener, error){
	"slack":   (*loader).readSlack,
	"email":   (*loader).readEmail,
	"webhook": (*loader).readWebhook,
}

// A channel is one item of notify.
type channel struct {
	notify.Route
	at      *node
	rules   []*node
	tenants []string
	open    opener
}

func (l *loader) readChannel(n *node) (err error) {
	c := &channel{at: n}
	limits := keys{
		"events":    into(&c.Events, events),
		"rules":     into(&c.rules, oneOrMore("[large refunds]")),
		"approvers": into(&c.Approvers, approvers),
		"tenants": func(n *node) error {
			tenants, err := oneOrMore("[acme, team=red]")(n)
			c.tenants = texts(tenants)
			return err
		},
	}
	kinds := slices.Sorted(maps.Keys(channelReaders))
	given := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return n.get(kind) == nil })
	switch {
	case len(given) > 1:
		return n.errorf("this item of notify has both %s and %s; give each an item of its own, starting with a dash", given[0], given[1])
	case len(given) == 0:
		return n.errorf(`this item of notify has no address; add one of %s, as in webhook: "${HOOK_URL}"`, strings.Join(kinds, ", "))
	}
	c.open, err = channelReaders[given[0]](l, n, limits)
	c.Rules = texts(c.rules)
	l.file.noteApprovers("a channel", n)
	l.file.channels = append(l.file.channels, c)
	return err
}

// and returns the readers of both.
func (k keys) and(more keys) keys {
	both := maps.Clone(k)
	maps.Copy(both, more)
	return both
}

// oneOrMore makes a converter for one word, or a list of them like the example.
func oneOrMore(example string) func(*node) ([]*node, error) {
	return func(n *node) ([]*node, error) {
		if n.scalar() && n.kind != null {
			_, err := n.word()
			return []*node{n}, err
		}
		if _, err := names(example)(n); err != nil {
			return nil, err
		}
		return n.children, nil
	}
}

// events reads types of notice. Each may leave out its "call.".
func events(n *node) (types []string, _ error) {
	items, err := oneOrMore("[call.waiting, call.unknown]")(n)
	for _, item := range items {
		kind, err := notify.ParseEvent(item.text)
		if err != nil {
			return nil, item.errorf("%v", err)
		}
		types = append(types, kind)
	}
	return types, err
}

// checkChannel refuses a limit to a rule that does not exist, which would pass nothing.
func (f *File) checkChannel(c *channel) error {
	known := collect(f.budgets, func(b *budget) string { return b.Name })
	for _, r := range f.rules {
		if r.Name != "" {
			known = append(known, r.Name)
		}
	}
	for _, name := range c.rules {
		switch {
		case len(known) == 0:
			return name.errorf("there is no rule named %q; give a rule that name", name.text)
		case !slices.Contains(known, name.text):
			return name.errorf("there is no rule or budget named %q; %s", name.text, choices(name.text, known))
		}
	}
	return nil
}

// MissingForChannels returns an error that names the environment variables which notify lacks.
func (f *File) MissingForChannels() error { return f.channelsMissing.explain("notify") }

// Channels makes those under notify.
func (f *File) Channels(host ChannelHost) (all Channels, err error) {
	if err := f.MissingForChannels(); err != nil {
		return all, err
	}
	all.Handlers = map[string]http.Handler{}
	for _, c := range f.channels {
		route := c.Route
		if route.Channel, err = c.open(host, &all); err != nil {
			return all, fmt.Errorf("%s:%w", f.givenPath, c.at.wrapError(err))
		}
		// Items for one place are routes to one channel.
		if at := slices.IndexFunc(all.Routes, func(r notify.Route) bool { return r.Channel.ID() == route.Channel.ID() }); at >= 0 {
			route.Channel = all.Routes[at].Channel
		}
		if len(c.tenants) == 0 {
			all.Routes = append(all.Routes, route)
		}
		for _, tenant := range c.tenants {
			route.Data = desk.TenantFilter(tenant)
			all.Routes = append(all.Routes, route)
		}
	}
	return all, nil
}

// channelSecret returns a key of a channel's, and keeps it from tools and logs. If a variable in it
// is unset, it notes that and returns "".
func (l *loader) channelSecret(n *node, neededBy string) (string, error) {
	secret, variables, err := n.value()
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(variables, func(name string) bool { return trimmedEnv(name) == "" }); i >= 0 {
		l.file.channelsMissing = append(l.file.channelsMissing, missingVar{variables[i], neededBy})
		return "", nil
	}
	if strings.TrimSpace(secret) == "" {
		return "", n.errorf(`%s is empty; write it like "${MY_SECRET}"`, n.key)
	}
	l.secrets.addOwn(secret)
	return strings.TrimSpace(secret), nil
}
