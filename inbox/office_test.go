package inbox_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

var users = map[string]inbox.User{
	"ann":        {Name: "ann", Role: inbox.Approver, AllRuns: true},
	"bob":        {Name: "bob", Role: inbox.Approver, AllRuns: true},
	"eve":        {Name: "eve", Role: inbox.Approver, AllRuns: true},
	"fay":        {Name: "fay", Role: inbox.Approver, AllRuns: true, Groups: []string{"finance", "choir"}},
	"fays-agent": {Name: "laptop", Role: inbox.Agent, AllRuns: true, Owner: "fay"},
	"vics-agent": {Name: "phone", Role: inbox.Agent, AllRuns: true, Owner: "vic"},
	"anns-agent": {Name: "desktop", Role: inbox.Agent, AllRuns: true, Owner: "ann"},
	"viewer":     {Name: "vic", Role: inbox.Viewer, AllRuns: true},
	"agent":      {Name: "bot", Role: inbox.Agent, AllRuns: true},
	"agent2":     {Name: "bot2", Role: inbox.Agent, AllRuns: true},
	"newcomer":   {Name: "neo", Role: inbox.Approver},
	"new-agent":  {Name: "bot", Role: inbox.Agent},
	"toy":        {Name: "tom", Role: inbox.Approver, AllRuns: true, App: "toy"},
	"roleless":   {Name: "nemo"},
	"acme":       {Name: "al", Role: inbox.Approver, Data: map[string]string{"tenant": "acme"}},
	"acme-agent": {Name: "bot", Role: inbox.Agent, Data: map[string]string{"tenant": "acme"}},
}

const paySchema = `{"type":"object","required":["amount"],"properties":{
	"order":{"type":"integer"},"amount":{"type":"number","maximum":900},"memo":{"type":"string"},"rush":{"type":"boolean"},
	"way":{"enum":["card","bank"]},"pin":{"type":"string","writeOnly":true},"card":{"type":"object"}}}`

// An office is a host program with an inbox at /approvals. Its agent calls pay with the
// prompt as arguments, and then repeats the result.
type office struct {
	*testing.T
	runner *signoff.Runner
	agent  *signoff.Agent
	server *httptest.Server
	// revoked signs everyone out.
	revoked atomic.Bool
	// asked counts the answers of the login.
	asked atomic.Int64

	mu   sync.Mutex
	paid []string
}

func newOffice(t *testing.T) *office {
	o := &office{T: t, runner: &signoff.Runner{Ledger: ledger.Memory(), App: "shop", Logger: slog.New(slog.DiscardHandler)}}
	pay := signoff.NewRawTool("pay", "", []byte(paySchema), signoff.AlwaysAsk, func(_ context.Context, args json.RawMessage) (string, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.paid = append(o.paid, string(args)); strings.Contains(string(args), "lose") {
			return "", signoff.ErrUnknownOutcome
		}
		return "paid " + string(args), nil
	})
	price := func(_ context.Context, in struct{ Amount json.Number }) (signoff.Money, error) {
		return signoff.Money(in.Amount), nil
	}
	pay = signoff.WithPrice(pay, price)
	pay = signoff.WithPreview(pay, func(_ context.Context, args json.RawMessage) (signoff.Preview, error) {
		return signoff.Preview{Text: "would pay " + string(args)}, nil
	})
	pay.SecretArgs = []string{"card.number"}
	wire := signoff.WithPrice(signoff.NewRemoteTool("wire", "", []byte(paySchema), signoff.AlwaysAsk), price)
	o.agent = &signoff.Agent{Name: "clerk", Tools: []*signoff.Tool{pay}, Model: modeltest.Func(func(_ context.Context, req model.Request) (model.Reply, error) {
		last := req.Messages[len(req.Messages)-1]
		if results := last.Results(); len(results) > 0 {
			return model.Reply{Message: modeltest.Say(results[0].Text)}, nil
		}
		return model.Reply{Message: modeltest.Calls(modeltest.Call("pay", last.Text()))}, nil
	})}
	o.runner.Budgets = []signoff.Budget{
		{Name: "each tenant", Limit: "1000", Per: signoff.PerDay, SplitBy: "tenant"}, {Name: "everyone", Limit: "5000", Per: signoff.PerMonth},
		{Name: "each run", Limit: "2000", Per: signoff.PerRun}, {Name: "for good", Limit: "9000"},
	}
	handler, err := inbox.New(o.runner, inbox.Config{URL: "https://shop.example/approvals", Agents: []*signoff.Agent{o.agent}, Tools: []*signoff.Tool{wire}, Authorize: func(r *http.Request) (inbox.User, error) {
		defer o.asked.Add(1)
		switch name := r.Header.Get("X-User"); {
		case name == "broken":
			return users["ann"], errors.New("the session store at 10.0.0.9 is down")
		case o.revoked.Load():
			return inbox.User{}, nil
		default:
			return users[name], nil
		}
	}})
	o.ok(err)
	mux := http.NewServeMux()
	mux.Handle("/approvals/", handler)
	o.server = httptest.NewServer(mux)
	o.server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	t.Cleanup(o.server.Close)
	return o
}

func (o *office) ok(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

// ask starts a run for the agent's user and a tenant, and returns its waiting call.
func (o *office) ask(args string, tenant ...string) ledger.Call {
	o.Helper()
	run, err := o.runner.Do(o.Context(), o.agent, signoff.Request{Prompt: args, By: "bot", Data: map[string]string{"tenant": append(tenant, "initech")[0]}})
	o.ok(err)
	return run.Pending()[0]
}

// resume goes on with a call's run, and returns the call.
func (o *office) resume(call ledger.Call, decisions ...signoff.Decision) ledger.Call {
	o.Helper()
	run, err := o.runner.Get(o.Context(), call.Run)
	o.ok(err)
	_, err = o.runner.Resume(o.Context(), o.agent, run, decisions...)
	o.ok(err)
	return o.now(call)
}

func (o *office) now(call ledger.Call) ledger.Call {
	o.Helper()
	call, err := o.runner.Ledger.Call(o.Context(), call.ID)
	o.ok(err)
	return call
}

func (o *office) events() (n int) {
	for _, err := range o.runner.Ledger.Events(o.Context(), "") {
		o.ok(err)
		n++
	}
	return n
}

func (o *office) equal(got, want any) {
	o.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		o.Errorf("got  %v\nwant %v", got, want)
	}
}

type answer struct {
	*office
	status int
	header http.Header
	body   string
}

func (o *office) request(user, method, path, body string, headers ...string) *http.Request {
	req, err := http.NewRequestWithContext(o.Context(), method, o.server.URL+"/approvals"+path, strings.NewReader(body))
	o.ok(err)
	req.Header.Set("X-User", user)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for ; len(headers) > 0; headers = headers[2:] {
		req.Header.Set(headers[0], headers[1])
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	return req
}

func (o *office) send(user, method, path, body string, headers ...string) answer {
	o.Helper()
	resp, err := o.server.Client().Do(o.request(user, method, path, body, headers...))
	o.ok(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	o.ok(err)
	return answer{o, resp.StatusCode, resp.Header, string(text)}
}

func (o *office) get(user, path string) answer { o.Helper(); return o.send(user, "GET", path, "") }

func (o *office) post(user, path, body string) answer {
	o.Helper()
	return o.send(user, "POST", path, body)
}

// submit posts a form of a call's, and follows where that leads.
func (o *office) submit(user, path string, call ledger.Call, pairs ...string) answer {
	o.Helper()
	form := url.Values{"digest": {call.Digest}}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		form.Add(pairs[0], pairs[1])
	}
	a := o.post(user, strings.ReplaceAll(path, "ID", call.ID), form.Encode())
	if a.status == http.StatusSeeOther {
		return o.get(user, strings.TrimPrefix(a.header.Get("Location"), "/approvals"))
	}
	return a
}

var tag = regexp.MustCompile(`<[^>]*>`)

// is checks the status, and that the body or a page's text has all the words.
func (a answer) is(status int, words ...string) answer {
	a.Helper()
	text := a.body + html.UnescapeString(tag.ReplaceAllString(a.body, ""))
	for _, word := range words {
		if !strings.Contains(text, word) {
			a.Fatalf("no %q in: %d %s", word, a.status, a.body)
		}
	}
	if a.status != status {
		a.Fatalf("got %d, want %d: %s", a.status, status, a.body)
	}
	return a
}

func (a answer) lacks(words ...string) answer {
	a.Helper()
	for _, word := range words {
		if i := strings.Index(a.body, word); i >= 0 {
			a.Errorf("found %q in: %s", word, a.body[max(i-100, 0):min(i+100, len(a.body))])
		}
	}
	return a
}

func decode[T any](a answer) (value T) {
	a.Helper()
	a.ok(json.Unmarshal([]byte(a.body), &value))
	return value
}

// readings lists every address at which something of a call can be read.
func readings(call ledger.Call) []string {
	return []string{
		"/", "/history", "/history.csv", "/history.jsonl", "/budgets", "/metrics", "/v1/calls", "/v1/calls?run=" + call.Run,
		"/calls/" + call.ID, "/calls/" + call.ID + "/edit", "/calls/" + call.ID + "/edit?json", "/review?call=" + call.ID,
		"/runs/" + call.Run, "/v1/calls/" + call.ID, "/v1/runs/" + call.Run,
	}
}
