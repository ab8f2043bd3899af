package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff/internal/ids"
)

// Resources and prompts are read, not called, and so pass without the gate, unless their
// server is denied to the caller: see [upstream.deniedTo]. A prompt's name gets its server's
// prefix. A resource keeps its URI, since tools' results refer to that.

const (
	listResources = "resources/list"
	listTemplates = "resources/templates/list"

	maxPages     = 1000
	maxListBytes = 16 << 20
)

// lists describes each list method: the member that holds its items, the member that names an
// item, and the parameters that ask for a page.
var lists = map[string]struct {
	items, key string
	page       func(cursor string) mcp.Params
}{
	listResources:  {"resources", "uri", func(c string) mcp.Params { return &mcp.ListResourcesParams{Cursor: c} }},
	listTemplates:  {"resourceTemplates", "uriTemplate", func(c string) mcp.Params { return &mcp.ListResourceTemplatesParams{Cursor: c} }},
	"prompts/list": {"prompts", "name", func(c string) mcp.Params { return &mcp.ListPromptsParams{Cursor: c} }},
}

// listAll returns a list of all the upstreams' items, on one page.
func (g *Gateway) listAll(ctx context.Context, caller Caller, method string) object {
	items := slices.Concat(askAll(ctx, g.upstreams, func(ctx context.Context, u *upstream) []object {
		items, err := u.listAll(ctx, method)
		if len(items) > 0 && u.deniedTo(ctx, caller) {
			return []object{}
		}
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			return []object{}
		}
		if err != nil && ctx.Err() == nil {
			g.logger.Warn("a server's list is left out", "server", u.Label, "list", method, "error", err)
		}
		return items
	})...)
	return object{}.with(lists[method].items, append([]object{}, items...))
}

func (u *upstream) listAll(ctx context.Context, method string) ([]object, error) {
	list, items, size := lists[method], []object{}, 0
	var uris []string
	for n, cursor := 0, ""; n == 0 || cursor != ""; n++ {
		text, err := u.Server.Forward(ctx, method, list.page(cursor))
		size += len(text)
		if err == nil && (n == maxPages || size > maxListBytes) {
			err = errors.New("it has over 1000 pages, or 16 MiB; have the server list less")
		}
		if err != nil {
			return nil, err
		}
		page := objectOf(text)
		for _, item := range member[[]object](page, list.items) {
			name := member[string](item, list.key)
			if item == nil {
				continue
			}
			if list.key == "name" && !u.gateway.Unprefixed {
				item.with("name", u.Label+"__"+name)
			}
			items, uris = append(items, item), append(uris, name)
		}
		cursor = member[string](page, "nextCursor")
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.uris[method] = uris
	return items, nil
}

// matchLength returns how much of a URI the server's resources or templates match. An exact match
// beats any prefix.
func (u *upstream) matchLength(uri string) (length int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if slices.Contains(u.uris[listResources], uri) || slices.Contains(u.uris[listTemplates], uri) {
		return len(uri) + 1
	}
	for _, template := range u.uris[listTemplates] {
		if fixed, _, _ := strings.Cut(template, "{"); strings.HasPrefix(uri, fixed) {
			length = max(length, len(fixed))
		}
	}
	return length
}

// owners returns the servers to ask about a URI: the one that lists it, or else each in turn.
func (g *Gateway) owners(ctx context.Context, caller Caller, uri string) []*upstream {
	for _, method := range []string{listResources, listTemplates, ""} {
		best := slices.MaxFunc(g.upstreams, func(a, b *upstream) int { return a.matchLength(uri) - b.matchLength(uri) })
		if len(g.upstreams) == 1 || best.matchLength(uri) > 0 {
			return []*upstream{best}
		}
		if method != "" {
			g.listAll(ctx, caller, method)
		}
	}
	return g.upstreams
}

// promptServer returns the server of a prompt, if any, and its own name for it.
func (g *Gateway) promptServer(name string) ([]*upstream, string) {
	if g.Unprefixed {
		return g.upstreams, name
	}
	label, own, _ := strings.Cut(name, "__")
	return slices.DeleteFunc(slices.Clone(g.upstreams), func(u *upstream) bool { return u.Label != label }), own
}

// forward passes a request to its server, without the client's metadata, which is about the
// client's own connection.
func (g *Gateway) forward(ctx context.Context, caller Caller, method string, params mcp.Params) (object, error) {
	var to []*upstream
	switch p := params.(type) {
	case *mcp.ReadResourceParams:
		to = g.owners(ctx, caller, p.URI)
	case *mcp.GetPromptParams:
		to, p.Name = g.promptServer(p.Name)
	case *mcp.CompleteParams:
		if p.Ref != nil && p.Ref.Name != "" {
			to, p.Ref.Name = g.promptServer(p.Ref.Name)
		} else if p.Ref != nil {
			to = g.owners(ctx, caller, p.Ref.URI)
		}
	}
	params.SetMeta(nil)
	_, answer, err := askInTurn(ctx, to, caller, method, params)
	return answer, err
}

// askInTurn returns the first answer that is no error, or else the most telling error. Of several
// servers, one that is slow is passed over, and asked again if no other has an answer.
func askInTurn(ctx context.Context, to []*upstream, caller Caller, method string, params mcp.Params) (*upstream, object, error) {
	to, err := allowedTo(ctx, to, caller)
	if err != nil {
		return nil, nil, err
	}
	var failure error = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("no server has what %s names", method)}
	queue := slices.Clone(to)
	for i := 0; i < len(queue); i++ {
		u, asking, cancel := queue[i], ctx, func() {}
		maySkip := len(to) > 1 && i < len(to)
		if maySkip {
			asking, cancel = context.WithTimeout(ctx, stragglerWait)
		} else if len(to) > 1 {
			asking, cancel = context.WithTimeout(ctx, longestWait)
		}
		leave := u.trackRequest(ids.New("request"), caller.Name)
		text, err := u.Server.Forward(asking, method, params)
		if maySkip && asking.Err() != nil {
			queue = append(queue, u)
		}
		leave()
		cancel()
		if err == nil {
			return u, objectOf(text), nil
		}
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); len(to) == 1 || ok && refusal.Code != jsonrpc.CodeMethodNotFound {
			failure = err
		}
	}
	return nil, nil, failure
}

func (g *Gateway) subscribe(ctx context.Context, req *mcp.SubscribeRequest) error {
	uri := req.Params.URI
	caller := g.callerOf(req)
	u, _, err := askInTurn(ctx, g.owners(ctx, caller, uri), caller, "resources/subscribe", &mcp.SubscribeParams{URI: uri})
	if err == nil {
		u.setSubscribed(uri, req.Session, true)
	}
	return err
}

func (g *Gateway) unsubscribe(ctx context.Context, req *mcp.UnsubscribeRequest) error {
	for _, u := range g.upstreams {
		if u.setSubscribed(req.Params.URI, req.Session, false) {
			_, _ = u.Server.Forward(ctx, "resources/unsubscribe", &mcp.UnsubscribeParams{URI: req.Params.URI}) // the client hears no more either way
		}
	}
	return nil
}

// setSubscribed notes whether a session follows a resource, and reports if the last one has stopped.
func (u *upstream) setSubscribed(uri string, session *mcp.ServerSession, follows bool) (ended bool) {
	open := slices.Collect(u.gateway.server.Sessions())
	u.mu.Lock()
	defer u.mu.Unlock()
	before, followed := u.subscribers[uri]
	left := slices.DeleteFunc(before, func(s *mcp.ServerSession) bool { return s == session || !slices.Contains(open, s) })
	if follows {
		left = append(left, session)
	}
	u.subscribers[uri] = left
	if len(left) == 0 {
		delete(u.subscribers, uri)
	}
	return followed && len(left) == 0
}
