package gateway_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/mcp/gateway"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/internal/testkit/mcptest"
	"github.com/signoff-go/signoff/ledger"
)

const bigResult = `{"content":[{"type":"text","text":"ok"},{"type":"novel","n":9007199254740993}],"structuredContent":{"id":9007199254740993},"_meta":{"k":1}}`

// A rig is a gateway on HTTP with a worker, in front of the server "a" and any others. Of
// that one's tools, send and refuse ask, and the rest do not. A token is its caller's name.
type rig struct {
	*testing.T
	runner *signoff.Runner
	dir    string
	url    string
	// down makes the server "a" answer nothing but errors.
	down atomic.Bool
	// verdict holds the policy's on every call. At first it has none.
	verdict atomic.Value
	// policy, once it is set, gives the verdicts instead.
	policy atomic.Value
}

func newRig(t *testing.T, hold time.Duration, others ...mcpclient.Config) *rig {
	r := &rig{T: t, dir: t.TempDir(), runner: &signoff.Runner{Ledger: ledger.Memory(), Logger: slog.New(slog.DiscardHandler)}}
	r.verdict.Store(signoff.Verdict{})
	r.runner.Policy = func(ctx context.Context, call signoff.Call) (signoff.Verdict, error) {
		if policy, ok := r.policy.Load().(signoff.Policy); ok {
			return policy(ctx, call)
		}
		return r.verdict.Load().(signoff.Verdict), nil
	}
	r.offer()
	handler := mcptest.Handler(r.dir, false)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if r.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		handler.ServeHTTP(w, req)
	}))
	t.Cleanup(upstream.Close)
	config := gateway.Config{Runner: r.runner, Hold: hold, Inbox: func(context.Context) (string, error) { return "https://inbox.example", nil }}
	for _, c := range append([]mcpclient.Config{{Label: "a", URL: upstream.URL, Approval: signoff.NeverAsk, Always: []string{"send", "refuse", "dies"}, Secrets: []string{"s3cret-value"}}}, others...) {
		server, err := mcpclient.New(c)
		r.ok(err)
		t.Cleanup(func() { server.Close() })
		config.Upstreams = append(config.Upstreams, gateway.Upstream{Label: c.Label, Server: server, Vet: func([]*signoff.Tool) error { return nil }})
	}
	g := gateway.New(t.Context(), config)
	var tasks sync.WaitGroup
	tasks.Go(func() { g.Maintain(t.Context()) })
	tasks.Go(func() {
		r.ok(r.runner.Work(t.Context(), signoff.WorkOptions{Agents: g.Agents(), Takes: g.Takes, Grace: -1}))
	})
	address, _ := origin.Parse("")
	front := httptest.NewServer(g.Handler(address, func(_ context.Context, token string) (gateway.Caller, error) {
		name, owner, _ := strings.Cut(token, "@")
		return gateway.Caller{Name: name, Owner: owner}, map[string]error{"wrong": gateway.ErrNoCaller}[token]
	}))
	t.Cleanup(func() { front.CloseClientConnections(); front.Close(); g.Close(); tasks.Wait() })
	r.url = front.URL
	return r
}

func (r *rig) offer(more ...mcptest.Tool) {
	r.ok(mcptest.Write(r.dir, mcptest.Spec{Tools: append([]mcptest.Tool{
		{Name: "send", Schema: json.RawMessage(`{"type":"object","properties":{"n":{"maximum":9223372036854775807}}}`), Annotations: json.RawMessage(`{"readOnlyHint":true}`)},
		{Name: "file", Result: json.RawMessage(`{"content":[{"type":"resource","resource":{"uri":"a:b","mimeType":"text/plain","blob":"czNjcmV0LXZhbHVl"}}]}`)},
		{Name: "look"}, {Name: "big", Result: json.RawMessage(bigResult)}, {Name: "refuse", Code: -32601}, {Name: "dies", Dies: true}, {Name: "slow", Seconds: 1},
		{Name: "fails", Result: json.RawMessage(`{"content":[{"type":"text","text":"bad key s3cret-value"}],"isError":true}`)}, {Name: mcptest.Announce},
	}, more...)}))
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// rpc makes one request of the newest protocol, and returns the answer as it came.
func (r *rig) rpc(ctx context.Context, caller, method, name, params string) string {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}}}}`, method, params)
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/mcp", strings.NewReader(body))
	for key, value := range map[string]string{
		"Authorization": "Bearer " + caller, "Content-Type": "application/json", "Accept": "application/json, text/event-stream",
		"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": method, "Mcp-Name": name,
	} {
		req.Header.Set(key, value)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.Status + " " + string(text)
}

func (r *rig) callAs(ctx context.Context, caller, tool, args string) string {
	return r.rpc(ctx, caller, "tools/call", tool, fmt.Sprintf(`"name":%q,"arguments":%s,`, tool, args))
}

// call returns an answer that has all the words, and none of those that start with !.
func (r *rig) call(tool, args string, words ...string) string {
	r.Helper()
	return r.has(r.callAs(r.Context(), "bot", tool, args), words...)
}

func (r *rig) has(text string, words ...string) string {
	r.Helper()
	for _, word := range words {
		if word, not := strings.CutPrefix(word, "!"); strings.Contains(text, word) == not {
			r.Fatalf("%q is wrongly in, or not in: %s", word, text)
		}
	}
	return text
}

var callID = regexp.MustCompile(`call_\w+`)

func idIn(answer string) string { return fmt.Sprintf(`{"id":%q}`, callID.FindString(answer)) }

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			r.Fatal("never: " + what)
		}
	}
}

// only waits until one call, and no more, is in a state.
func (r *rig) only(state ledger.State) ledger.Call {
	r.Helper()
	var calls []ledger.Call
	r.until(string(state), func() bool {
		calls, _ = r.runner.Ledger.Calls(r.Context(), ledger.Filter{States: []ledger.State{state}})
		return len(calls) > 0
	})
	if len(calls) > 1 {
		r.Fatalf("%d calls are %s", len(calls), state)
	}
	return calls[0]
}

func (r *rig) decide(d ledger.Decision) { r.Helper(); r.ok(r.runner.Ledger.Decide(r.Context(), d)) }

func (r *rig) sent(want ...string) {
	r.Helper()
	if got := mcptest.Calls(r.dir); fmt.Sprint(got) != fmt.Sprint(want) {
		r.Fatalf("the server got %q, want %q", got, want)
	}
}

func TestListsResultsAndErrorsPassAsTheyAre(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	r.has(r.rpc(t.Context(), "bot", "tools/list", "", ""), `"name":"a__send"`, `"maximum":9223372036854775807`, `"readOnlyHint":true`, "signoff_wait", `"resultType":"complete"`, "!approve\"")
	r.call("a__big", `{"n":9007199254740993}`, `[{"type":"text","text":"ok"},{"type":"novel","n":9007199254740993}]`, `"structuredContent":{"id":9007199254740993}`, `"k":1`, "!isError")
	r.call("a__fails", "{}", `"isError":true`, "bad key [redacted]")
	r.call("a__nothing", "{}", `"code":-32602`)
	r.call("a__send", `{"n":9223372036854775808}`, `"isError":true`, "maximum")
	r.sent(`big {"n":9007199254740993}`, "fails {}")
	r.call("a__file", "{}", `"blob":"W3JlZGFjdGVkXQ=="`)
	r.has(r.callAs(t.Context(), "wrong", "a__look", "{}"), "401")
}

func TestIdenticalRequestsAreOneCallThatRunsOnceWithNobodyWaiting(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	var all sync.WaitGroup
	for i := range 12 {
		all.Go(func() {
			r.call("a__send", []string{`{"n":1,"to":"x"}`, `{"to":"x","n":1.0}`}[i%2], `"isError":true`, "pending", "https://inbox.example/calls/call_", "signoff_wait", "!structuredContent")
		})
	}
	all.Wait()
	call := r.only(ledger.Pending)
	id := idIn(call.ID)
	for _, tool := range []string{"signoff_wait", "signoff_cancel", "signoff_repeat"} {
		r.has(r.callAs(t.Context(), "other", tool, id), "You have no call")
	}
	r.call("signoff_repeat", id, "pending", call.ID)
	r.decide(call.Edit(`{"n":2}`))
	r.only(ledger.Succeeded)
	r.call("a__send", `{"n":1,"to":"x"}`, `send {\"n\":2}`, "The approver changed", "This is a replay", "!isError")
	r.call("signoff_wait", id, `send {\"n\":2}`, "!This is a replay")
	r.call("signoff_cancel", id, "too late")
	r.sent(`send {"n":2}`)

	second := r.call("signoff_repeat", id, "pending", "!"+call.ID)
	r.call("signoff_repeat", id, callID.FindString(second))
	r.has(r.callAs(t.Context(), "other", "a__send", `{"n":1,"to":"x"}`), "pending", "!"+callID.FindString(second))
	r.call("signoff_cancel", idIn(second), "withdrawn")
	r.call("a__send", `{"n":1,"to":"x"}`, "pending", "!"+callID.FindString(second))
	r.sent(`send {"n":2}`)
}

func TestARejectionIsReplayedUntilTenMinutesAfterItsDelivery(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	r.call("a__send", "{}", "pending")
	r.decide(r.only(ledger.Pending).Reject("not today"))
	store := bridge.Journal(r.runner.Ledger).Store()
	age := func(by time.Duration) {
		items, err := store.Items(t.Context(), "gateway match", time.Now().AddDate(2, 0, 0), 0)
		var m map[string]string
		r.ok(errors.Join(err, json.Unmarshal(items[0].Body, &m)))
		delivered, err := time.Parse(time.RFC3339, m["delivered"])
		m["delivered"] = delivered.Add(-by).Format(time.RFC3339)
		items[0].Body, _ = json.Marshal(m)
		r.ok(errors.Join(err, store.Swap(t.Context(), items[0])))
	}
	for range 2 {
		r.call("a__send", "{}", "rejected this call", "not today", "replay")
		age(6 * time.Minute)
	}
	r.call("a__send", "{}", "pending")
}

func TestAHeldRequestGetsItsAnswerAndOneThatLeavesLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, time.Hour)
	watched := func(call ledger.Call) bool {
		item, _ := bridge.Journal(r.runner.Ledger).Store().Item(t.Context(), journal.Watched, call.ID)
		return item.Body != nil
	}
	leaving, leave := context.WithCancel(t.Context())
	go r.callAs(leaving, "bot", "a__send", "{}")
	call := r.only(ledger.Pending)
	r.until("watched", func() bool { return watched(call) })
	leave()
	r.until("unwatched", func() bool { return !watched(call) })

	for _, tt := range []struct{ tool, want string }{{"a__send", "send {}"}, {"a__refuse", `"code":-32601`}, {"a__dies", "A person has to settle it"}} {
		answered := make(chan string)
		go func() { answered <- r.callAs(t.Context(), "bot", tt.tool, "{}") }()
		call = r.only(ledger.Pending)
		r.until("watched", func() bool { return watched(call) })
		r.decide(call.Approve())
		r.has(<-answered, tt.want, "!This is a replay")
	}
	r.call("a__dies", "{}", "may or may not", call.ID)
	r.sent("send {}", "refuse {}", "dies {}")
}

func TestADeadServerTakesNoOtherDownAndGetsNoCall(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		<-req.Context().Done()
	}))
	t.Cleanup(silent.Close)
	r := newRig(t, 0, mcpclient.Config{Label: "gone", Command: []string{"./no-such-program"}}, mcpclient.Config{Label: "mute", URL: silent.URL})
	r.has(r.rpc(t.Context(), "bot", "tools/list", "", ""), "a__look")
	r.call("a__look", "{}", "look {}")
	r.call("gone__x", "{}", "cannot be used just now", "!no-such-program")

	id := idIn(r.call("a__send", "{}", "pending"))
	r.down.Store(true)
	r.decide(r.only(ledger.Pending).Approve())
	r.until("it says why", func() bool {
		return regexp.MustCompile("its server cannot be used|was not sent").MatchString(r.call("signoff_wait", id))
	})
	r.sent("look {}")
}

func (r *rig) connect(version string, options *mcp.ClientOptions) *mcp.ClientSession {
	client := &http.Client{Transport: bearer("bot")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "t"}, options).Connect(r.Context(),
		&mcp.StreamableClientTransport{Endpoint: r.url, HTTPClient: client}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	r.ok(err)
	r.Cleanup(func() { session.Close() })
	return session
}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

// library is a server with resources, a prompt and a tool that reports its progress.
func library(t *testing.T, label string) (*mcp.Server, mcpclient.Config) {
	server := mcp.NewServer(&mcp.Implementation{Name: label}, &mcp.ServerOptions{
		PageSize:           1,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, Text: "from " + label}}}, nil
	}
	server.AddResource(&mcp.Resource{Name: "one", URI: label + "://one", Size: 9007199254740993}, read)
	server.AddResource(&mcp.Resource{Name: "two", URI: label + "://two"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "any", URITemplate: label + "://any/{id}"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: "from " + label}, nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "work"}, func(ctx context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		for i := range 2 {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: float64(i), Total: 1})
		}
		return nil, nil, nil
	})
	front := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(front.Close)
	return server, mcpclient.Config{Label: label, URL: front.URL}
}

func TestResourcesAndPromptsGoToTheirServers(t *testing.T) {
	t.Parallel()
	_, b := library(t, "b")
	_, c := library(t, "c")
	r := newRig(t, 0, b, c)
	read := func(uri string) string {
		return r.rpc(t.Context(), "bot", "resources/read", uri, fmt.Sprintf(`"uri":%q,`, uri))
	}
	r.has(read("c://any/7"), "from c")
	r.has(read("b://two"), "from b")
	r.has(read("d://none"), `"error"`, "not found")
	r.has(r.rpc(t.Context(), "bot", "resources/list", "", ""), "b://one", "b://two", "c://two", "9007199254740993", "!nextCursor")
	r.has(r.rpc(t.Context(), "bot", "prompts/list", "", ""), "b__greet", "c__greet")
	r.has(r.rpc(t.Context(), "bot", "prompts/get", "c__greet", `"name":"c__greet",`), "from c")
	var refusal *jsonrpc.Error
	if _, err := r.connect("", nil).GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "greet"}); !errors.As(err, &refusal) {
		t.Errorf("got %v", err)
	}
}

func TestChangesAndProgressReachClientsOfEachVersion(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			server, b := library(t, "b")
			r := newRig(t, time.Hour, b)
			var heard sync.Map
			progress := make(chan string, 10)
			session := r.connect(version, &mcp.ClientOptions{
				ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { heard.Store("tools", true) },
				PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { heard.Store("prompts", true) },
				ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { heard.Store("resources", true) },
				ResourceUpdatedHandler:     func(_ context.Context, n *mcp.ResourceUpdatedNotificationRequest) { heard.Store(n.Params.URI, true) },
				ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
					progress <- fmt.Sprint(n.Params.ProgressToken, n.Params.Progress, "/", n.Params.Total)
				},
			})
			_, err := session.ListTools(t.Context(), nil)
			r.ok(errors.Join(err, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "b://one"})))
			heard.Clear()
			n := 0
			r.until("every change is heard", func() bool {
				n++
				server.AddTool(&mcp.Tool{Name: "new", Description: fmt.Sprint(n), InputSchema: map[string]any{"type": "object"}}, nil)
				server.AddPrompt(&mcp.Prompt{Name: "new"}, nil)
				server.AddResource(&mcp.Resource{Name: "new", URI: "b://new"}, nil)
				r.ok(server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: "b://one"}))
				time.Sleep(50 * time.Millisecond)
				return !slices.ContainsFunc([]string{"tools", "prompts", "resources", "b://one"}, func(what string) bool { _, ok := heard.Load(what); return !ok })
			})
			r.has(r.rpc(t.Context(), "bot", "tools/list", "", ""), "b__new")

			params := &mcp.CallToolParams{Name: "b__work"}
			params.SetProgressToken("p")
			go func() { _, _ = session.CallTool(t.Context(), params) }()
			first := <-progress
			r.decide(r.only(ledger.Pending).Approve())
			r.has(first+" "+<-progress+" "+<-progress, "p0/0 p1/2 p2/2")
		})
	}
}
