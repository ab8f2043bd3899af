package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxMessageBytes has room for a result's files in base64, twice: servers repeat
// their content as structured content.
const maxMessageBytes = 64 << 20

var errTooLarge = errors.New("it sent a message of over 64 MiB")

// An exchange is one request as the wire saw it. The SDK rounds large integers,
// refuses a whole answer for one odd field, and does not say whether a failed
// request was sent, so its own account is not used.
type exchange struct {
	method string
	cursor *string // of a listing; nil for the first page
	// onSent, if set, is called when the request has its place on the wire.
	onSent func()

	mu      sync.Mutex
	id      jsonrpc.ID
	outcome outcome
}

type outcome struct {
	sent    bool            // the server may have got the request
	status  int             // of the HTTP response, if any
	result  json.RawMessage // the answer, if it was a result
	refusal *jsonrpc.Error  // the answer, if it was an error
	err     error           // why there is no result
}

type exchangeKey struct{}

func (x *exchange) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// claim reports whether msg is the request of x, which may be nil.
func (x *exchange) claim(msg jsonrpc.Message) bool {
	req, ok := msg.(*jsonrpc.Request)
	if x == nil || !ok || req.Method != x.method {
		return false
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.id = req.ID
	return true
}

// offer keeps msg if it is the answer.
func (x *exchange) offer(msg jsonrpc.Message) {
	res, ok := msg.(*jsonrpc.Response)
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case !ok || res.ID != x.id || x.outcome.result != nil || x.outcome.refusal != nil:
	case res.Error != nil:
		x.outcome.refusal, _ = errors.AsType[*jsonrpc.Error](res.Error)
	default:
		x.outcome.result = res.Result
	}
}

func (x *exchange) note(change func(*outcome)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change(&x.outcome)
}

func (x *exchange) noteSent() {
	x.note(func(o *outcome) { o.sent = true })
	if x.onSent != nil {
		x.onSent()
	}
}

func (x *exchange) seen() outcome {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.outcome
}

// do has send make the request of x, and returns what came of it.
func (l *link) do(ctx context.Context, x *exchange, send func(context.Context) error) outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	err := send(x.into(ctx))
	o := x.seen()
	switch {
	case o.result != nil:
		o.err = nil
	case o.refusal != nil:
		o.err = fmt.Errorf("it answered with error %d: %s", o.refusal.Code, o.refusal.Message)
	default:
		o.err = l.wire.explain(cmp.Or(o.err, l.cause(ctx, err), errors.New("it gave no answer")))
	}
	return o
}

// steer keeps the SDK from repeating a call, and from choosing or caching pages.
func steer(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if list, ok := req.(*mcp.ClientRequest[mcp.Params]); ok && method == "tools/list" {
			params := &pageParams{Cursor: exchangeOf(ctx).cursor}
			params.SetMeta(list.Params.GetMeta())
			req = &mcp.ClientRequest[mcp.Params]{Session: list.Session, Params: params}
		}
		res, err := next(ctx, method, req)
		if err != nil && method == "tools/call" {
			// The SDK sends a call again if it finds a certain code in the error.
			return nil, errors.New(err.Error())
		}
		if err != nil {
			return res, err
		}
		switch res := res.(type) {
		case *mcp.ListToolsResult:
			res.Cacheable = mcp.Cacheable{}
		case *mcp.ListPromptsResult:
			res.Cacheable = mcp.Cacheable{}
		case *mcp.ListResourcesResult:
			res.Cacheable = mcp.Cacheable{}
		case *mcp.ListResourceTemplatesResult:
			res.Cacheable = mcp.Cacheable{}
		case *mcp.ReadResourceResult:
			res.Cacheable = mcp.Cacheable{}
		}
		return res, err
	}
}

// pageParams, unlike the SDK's, can hold a cursor that is the empty string.
type pageParams struct {
	mcp.ParamsBase
	Cursor *string `json:"cursor,omitempty"`
}
