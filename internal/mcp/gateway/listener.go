package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Connected implements [mcpclient.Listener]. A new connection knows of no subscription, and
// its lists may be new.
func (u *upstream) Connected() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.listed {
		return
	}
	u.gateway.notifyListChanged("prompts")
	u.gateway.notifyListChanged("resources")
	for uri := range u.subscribers {
		go func() {
			_, _ = u.Server.Forward(u.gateway.lifetime, "resources/subscribe", &mcp.SubscribeParams{URI: uri})
		}()
	}
}

// Notified implements [mcpclient.Listener].
func (u *upstream) Notified(method string, params json.RawMessage) {
	g, fields := u.gateway, objectOf(params)
	method = strings.TrimPrefix(method, "notifications/")
	switch method {
	case "tools/list_changed":
		select {
		case u.changed <- struct{}{}:
		default:
		}
	case "prompts/list_changed", "resources/list_changed":
		g.notifyListChanged(strings.TrimSuffix(method, "/list_changed"))
	case "resources/updated":
		go func() {
			_ = g.server.ResourceUpdated(g.lifetime, &mcp.ResourceUpdatedNotificationParams{URI: member[string](fields, "uri")})
		}()
	case "progress":
		call := member[string](fields, "progressToken")
		u.mu.Lock()
		_, own := u.inFlight[call]
		u.mu.Unlock()
		if !own { // a server may not report on another's call
			return
		}
		progress, total := member[float64](fields, "progress"), member[float64](fields, "total")
		for _, w := range g.watchersOf(call) {
			w.enqueue(func() { w.progress(progress, total, member[string](fields, "message")) })
		}
	case "message":
		if w, err := u.soleWatcher(); err == nil {
			line := &mcp.LoggingMessageParams{Level: member[mcp.LoggingLevel](fields, "level"), Logger: member[string](fields, "logger"), Data: fields["data"]}
			w.enqueue(func() { _ = w.session.Log(w.ctx, line) })
		}
	}
}

// soleWatcher returns the request that is to get a server's log line or question. Those do not say
// which call they are about, so it fails unless all requests in the server are one client's.
func (u *upstream) soleWatcher() (*watcher, error) {
	u.mu.Lock()
	inFlight := maps.Clone(u.inFlight)
	u.mu.Unlock()
	var all []*watcher
	for call := range inFlight {
		all = append(all, u.gateway.watchersOf(call)...)
	}
	if len(all) == 0 {
		return nil, errors.New("no client is waiting for this call, so there is nobody to ask")
	}
	last := all[len(all)-1]
	if slices.ContainsFunc(slices.Collect(maps.Values(inFlight)), func(caller string) bool { return caller != last.caller.Name }) ||
		slices.ContainsFunc(all, func(w *watcher) bool { return w.session != last.session }) {
		return nil, errors.New("several clients have calls under way, so there is no telling which to ask")
	}
	return last, nil
}

// questionContext returns a context in which to put a server's question to a client. It ends with the
// question's own, since the request may be for another of that client's calls.
func (w *watcher) questionContext(question context.Context) context.Context {
	ctx, cancel := context.WithCancel(context.WithoutCancel(w.ctx))
	context.AfterFunc(question, cancel)
	return ctx
}

// Sample implements [mcpclient.Listener].
func (u *upstream) Sample(ctx context.Context, params *mcp.CreateMessageWithToolsParams) (*mcp.CreateMessageWithToolsResult, error) {
	w, err := u.soleWatcher()
	if err != nil {
		return nil, err
	}
	return w.session.CreateMessageWithTools(w.questionContext(ctx), params)
}

// Elicit implements [mcpclient.Listener].
func (u *upstream) Elicit(ctx context.Context, params *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	w, err := u.soleWatcher()
	if err != nil {
		return nil, err
	}
	return w.session.Elicit(w.questionContext(ctx), params)
}
