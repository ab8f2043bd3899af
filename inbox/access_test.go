package inbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/ledger"
)

// routes gives the status of each route for nobody, a viewer, an approver and an agent.
var routes = []struct {
	route, body string
	want        [4]int
}{
	{"GET /healthz", "", [4]int{200, 200, 200, 200}},
	{"GET /openapi.json", "", [4]int{200, 200, 200, 200}},
	{"GET /static/{file}", "", [4]int{200, 200, 200, 200}},
	{"GET /metrics", "", [4]int{401, 200, 200, 403}},
	{"GET /v1/calls", "", [4]int{401, 200, 200, 200}},
	{"GET /v1/calls/{id}", "", [4]int{401, 200, 200, 200}},
	{"GET /v1/runs/{id}", "", [4]int{401, 200, 200, 200}},
	{"GET /v1/events", "", [4]int{401, 200, 200, 200}},
	{"POST /v1/calls/{id}/approve", "", [4]int{401, 403, 200, 403}},
	{"POST /v1/calls/{id}/reject", "", [4]int{401, 403, 200, 403}},
	{"POST /v1/calls/{id}/resolve", `{"result":"ok"}`, [4]int{401, 403, 200, 403}},
	{"POST /v1/calls", `{"tool":"wire"}`, [4]int{401, 403, 403, 201}},
	{"POST /v1/calls/{id}/claim", "", [4]int{401, 403, 403, 200}},
	{"POST /v1/calls/{id}/heartbeat", "", [4]int{401, 403, 403, 200}},
	{"POST /v1/calls/{id}/result", `{"result":"ok"}`, [4]int{401, 403, 403, 200}},
	{"POST /v1/calls/{id}/cancel", "", [4]int{401, 403, 200, 200}},
	{"POST /v1/runs", `{"agent":"clerk","input":"{}"}`, [4]int{401, 403, 403, 201}},
	{"GET /v1/runs", "", [4]int{401, 200, 200, 200}},
	{"POST /v1/runs/{id}/cancel", "", [4]int{401, 403, 200, 200}},
	{"POST /v1/runs/{id}/resume", "", [4]int{401, 403, 200, 403}},
	{"POST /v1/calls/{id}/settle", `{"charge":1,"cost":"0"}`, [4]int{401, 403, 200, 403}},
	{"POST /v1/calls/{id}/acknowledge", "", [4]int{401, 403, 200, 403}},
	{"POST /v1/calls/{id}/revoke", "", [4]int{401, 403, 200, 403}},
	{"GET /v1/budgets", "", [4]int{401, 200, 200, 403}},
	{"GET /v1/spend", "", [4]int{401, 200, 200, 403}},
	{"GET /v1/standing", "", [4]int{401, 200, 200, 403}},
	{"GET /v1/delegations", "", [4]int{401, 403, 200, 403}},
	{"POST /v1/delegations", `{"to":"bob","until":"7d"}`, [4]int{401, 403, 200, 403}},
	{"POST /v1/delegations/end", "", [4]int{401, 403, 200, 403}},
	{"GET /cover", "", [4]int{401, 403, 200, 403}},
	{"POST /cover", "to=bob&until=7d", [4]int{401, 403, 303, 403}},
	{"POST /cover/end", "", [4]int{401, 403, 303, 403}},
	{"GET /{$}", "", [4]int{401, 200, 200, 403}},
	{"GET /calls/{id}", "", [4]int{401, 200, 200, 403}},
	{"POST /calls/{id}", "action=approve&digest=DIGEST", [4]int{401, 403, 303, 403}},
	{"GET /calls/{id}/grant", "", [4]int{401, 403, 200, 403}},
	{"POST /calls/{id}/grant", "action=approve&to=agent&max_calls=1&digest=DIGEST", [4]int{401, 403, 303, 403}},
	{"POST /v1/calls/{id}/grant-preview", `{"grant_to":"agent"}`, [4]int{401, 403, 200, 403}},
	{"GET /calls/{id}/edit", "", [4]int{401, 403, 200, 403}},
	{"POST /calls/{id}/edit", "arg0=2&digest=DIGEST", [4]int{401, 403, 303, 403}},
	{"GET /review", "", [4]int{401, 403, 200, 403}},
	{"POST /review", "action=approve&digest+CALL=DIGEST", [4]int{401, 403, 303, 403}},
	{"GET /runs/{id}", "", [4]int{401, 200, 200, 403}},
	{"GET /runs/{id}/conversation", "", [4]int{401, 200, 200, 403}},
	{"GET /conversations", "", [4]int{401, 200, 200, 403}},
	{"GET /history", "", [4]int{401, 200, 200, 403}},
	{"GET /history.csv", "", [4]int{401, 200, 200, 403}},
	{"GET /history.jsonl", "", [4]int{401, 200, 200, 403}},
	{"GET /budgets", "", [4]int{401, 200, 200, 403}},
	{"GET /runs", "", [4]int{401, 200, 200, 403}},
	{"POST /runs/{id}/cancel", "", [4]int{401, 403, 303, 403}},
	{"POST /runs/{id}/resume", "", [4]int{401, 403, 303, 403}},
	{"GET /stats", "", [4]int{401, 200, 200, 403}},
	{"GET /v1/stats", "", [4]int{401, 200, 200, 403}},
	{"GET /spending", "", [4]int{401, 200, 200, 403}},
	{"GET /spending.csv", "", [4]int{401, 200, 200, 403}},
	{"GET /spending/costs", "", [4]int{401, 200, 200, 403}},
	{"GET /standing", "", [4]int{401, 200, 200, 403}},
	{"POST /standing/{id}/revoke", "", [4]int{401, 403, 303, 403}},
}

// reports are the addresses that tell of many runs at once.
var reports = []string{
	"/runs", "/standing", "/spending?by=tenant", "/spending.csv?by=tenant", "/spending/costs",
	"/v1/runs", "/v1/standing", "/v1/spend?by=tenant", "/v1/budgets",
	"/stats", "/v1/stats",
}

// try sends a route's request about a new call, and returns its status and whether the ledger changed.
func (o *office) try(user, route, body string, headers ...string) (status int, changed bool) {
	call := o.ask(`{"amount":1,"memo":"lose"}`)
	switch step := path.Base(route); step {
	case "resolve", "settle":
		call = o.resume(call, call.Approve())
	case "resume":
		call.Run = o.failRun()
	case "conversation":
		call.Run = o.say("una", "c", "Hello.").ID()
	case "cover", "delegations":
		o.post("ann", "/v1/delegations/end", "").is(200)
	case "end":
		o.delegate("ann", "bob")
	case "acknowledge":
		call = o.contradict()
	case "revoke":
		call, _ = o.giveAlways("initech")
	case "grant": // on arguments of its own, which no later call has
		call = o.ask(fmt.Sprintf(`{"amount":1,"order":%d}`, o.events()))
	case "claim", "cancel", "heartbeat", "result":
		call = o.propose(`{"tool":"launch"}`)
		if o.post("ann", "/v1/calls/"+call.ID+"/approve", "").is(200); step == "heartbeat" || step == "result" {
			o.post("agent", "/v1/calls/"+call.ID+"/claim", "").is(200)
		}
	}
	fill := strings.NewReplacer("runs/{id}", "runs/"+call.Run, "{id}", call.ID, "{$}", "", "{file}", "inbox.css", "/review", "/review?call="+call.ID, "CALL", call.ID, "DIGEST", call.Digest)
	method, path, _ := strings.Cut(fill.Replace(route), " ")
	before, delegations := o.events(), o.delegations()
	resp, err := o.server.Client().Do(o.request(user, method, path, fill.Replace(body), headers...))
	o.ok(err)
	defer resp.Body.Close()
	if policy := resp.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		o.Errorf("%s has the policy %q", route, policy)
	}
	changed = o.events() != before || o.delegations() != delegations
	return resp.StatusCode, changed || resp.StatusCode == 200 && strings.HasSuffix(route, "heartbeat") // which adds no event
}

func TestEveryRouteForEveryRole(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	for _, tt := range routes {
		public := tt.want[0] == 200
		for user, want := range map[string]int{
			"": tt.want[0], "viewer": tt.want[1], "ann": tt.want[2], "agent": tt.want[3],
			"roleless": map[bool]int{true: 200, false: 403}[public], "broken": map[bool]int{true: 200, false: 503}[public],
		} {
			status, changed := o.try(user, tt.route, tt.body)
			writes := strings.HasPrefix(tt.route, "POST") && !strings.HasSuffix(tt.route, "preview")
			if status != want || changed != (want < 400 && writes) {
				t.Errorf("%s as %q: %d, and changed is %v; want %d", tt.route, user, status, changed, want)
			}
		}
	}
	o.get("broken", "/").lacks("10.0.0.9")
}

func TestTheTableHasEveryRoute(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	served := map[string]bool{"GET /openapi.json": true}
	for path, methods := range decode[struct{ Paths map[string]map[string]any }](o.get("", "/openapi.json")).Paths {
		for method := range methods {
			served[strings.ToUpper(method)+" "+path] = true
		}
	}
	source, err := os.ReadFile("routes.go")
	o.ok(err)
	for _, match := range regexp.MustCompile(`HandleFunc\("([^"]+)"`).FindAllStringSubmatch(string(source), -1) {
		served[match[1]] = true
	}
	o.equal(len(served), len(routes))
	for _, tt := range routes {
		delete(served, tt.route)
	}
	o.equal(served, map[string]bool{})
}

func TestForeignHostsAndOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	for _, tt := range routes {
		user := map[bool]string{true: "ann", false: "agent"}[tt.want[2] < 400]
		for _, host := range []string{"evil.example", "shop.example.evil.example", "192.0.2.1"} {
			if status, changed := o.try(user, tt.route, tt.body, "Host", host); status != http.StatusMisdirectedRequest || changed {
				t.Errorf("%s for %s: %d", tt.route, host, status)
			}
		}
		if !strings.HasPrefix(tt.route, "POST") {
			continue
		}
		for _, headers := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://evil.example"}, {"Origin", "null"}} {
			if status, changed := o.try(user, tt.route, tt.body, headers...); status != http.StatusForbidden || changed {
				t.Errorf("%s with %q: %d", tt.route, headers, status)
			}
		}
		for _, host := range []string{"Shop.Example", "localhost:7470"} { // as proxies pass it on
			if status, _ := o.try(user, tt.route, tt.body, "Host", host, "Origin", "https://shop.example"); status >= 400 {
				t.Errorf("%s was refused for %s", tt.route, host)
			}
		}
	}
}

func TestNoGetChangesACall(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.ask(`{"amount":1}`)
	before := o.events()
	for _, path := range append(append(readings(call), reports...), "/v1/calls/"+call.ID+"/approve", "/calls/"+call.ID+"?action=approve&did=approve&digest="+call.Digest) {
		o.send("ann", "HEAD", path, "")
		o.get("ann", path).lacks("You approved")
	}
	o.equal(o.events(), before)
}

func TestATenantSeesAndDecidesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	spent := o.ask(`{"amount":77}`)
	o.resume(spent, spent.Approve())
	theirs, mine := o.ask(`{"amount":1,"memo":"confidential"}`), o.ask(`{"amount":77}`, "acme")
	for _, path := range append(readings(theirs), reports...) {
		a := o.get("acme", path).lacks("confidential", "initech", spent.ID, theirs.Digest, "everyone", "go_goroutines")
		if strings.Contains(path, "_") && !strings.Contains(path, "?run=") {
			a.is(404, "inbox has no")
		}
	}
	o.get("acme", "/metrics").is(200, `signoff_calls{state="pending"} 1`)
	o.get("acme", "/budgets").is(200, "each tenant").lacks("77.00")
	o.get("acme", "/v1/events?run="+theirs.Run).is(404)
	o.get("acme", "/calls/"+mine.ID).is(200, "Queue 1 waiting").lacks("already ran", theirs.ID)

	o.post("acme", "/v1/calls/"+theirs.ID+"/approve", "").is(404)
	o.submit("acme", "/calls/ID", theirs, "action", "reject").is(404)
	o.submit("acme", "/calls/ID/edit", theirs).is(404)
	o.submit("acme", "/review", mine, "action", "approve", "call", mine.ID, "digest "+mine.ID, mine.Digest, "call", theirs.ID, "digest "+theirs.ID, theirs.Digest).is(404)
	o.equal([]ledger.State{o.now(theirs).State, o.now(mine).State}, "[pending pending]")
	o.post("acme", "/v1/calls/"+mine.ID+"/approve", "").is(200)
	o.post("acme-agent", "/v1/runs", `{"input":"x"}`).is(201, `"data":{"tenant":"acme"}`)
}

func TestAnAgentSeesOnlyItsOwnAndNobodyAnotherApps(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.ask(`{"amount":1}`)
	other := *o.runner
	other.App = "other"
	run, err := other.Do(t.Context(), o.agent, signoff.Request{Prompt: `{"amount":2}`, By: "bot"})
	o.ok(err)
	for user, hidden := range map[string]ledger.Call{"agent2": call, "ann": run.Pending()[0]} {
		o.get(user, "/v1/calls").is(200).lacks(hidden.ID)
		o.get(user, "/v1/calls/"+hidden.ID).is(404)
		o.get(user, "/v1/runs/"+hidden.Run).is(404)
	}
	o.get("agent", "/v1/calls").is(200, call.ID)
}

func TestBodiesAreLimited(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.ask(`{"amount":1}`)
	req := o.request("ann", "POST", "/v1/calls/"+call.ID+"/approve", `{"note":"`+strings.Repeat("x", 4<<20)+`"}`)
	for _, req.ContentLength = range []int64{req.ContentLength, -1} {
		req.Body, _ = req.GetBody()
		w := httptest.NewRecorder()
		if o.server.Config.Handler.ServeHTTP(w, req); w.Code != http.StatusRequestEntityTooLarge {
			t.Errorf("with a length of %d: %d %.200s", req.ContentLength, w.Code, w.Body)
		}
	}
	o.equal(o.now(call).State, ledger.Pending)
}

func TestNewNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	nobody := func(*http.Request) (inbox.User, error) { return inbox.User{}, nil }
	runner := &signoff.Runner{Ledger: ledger.Memory()}
	for want, try := range map[string]func() (http.Handler, error){
		"Ledger":    func() (http.Handler, error) { return inbox.New(new(signoff.Runner), inbox.Config{Authorize: nobody}) },
		"Authorize": func() (http.Handler, error) { return inbox.New(runner, inbox.Config{}) },
		"URL": func() (http.Handler, error) {
			return inbox.New(runner, inbox.Config{Authorize: nobody, URL: "shop.example/inbox"})
		},
	} {
		if _, err := try(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word on %s", err, want)
		}
	}
}

func TestAUserWithNoDataSeesOnlyRunsWithNone(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	until := o.follow("newcomer", "/v1/events")
	spent := o.ask(`{"amount":77}`)
	o.resume(spent, spent.Approve())
	theirs := o.ask(`{"amount":1,"memo":"confidential"}`)
	run, err := o.runner.Do(t.Context(), o.agent, signoff.Request{Prompt: `{"amount":2}`})
	o.ok(err)
	plain := run.Pending()[0]

	for _, path := range append(readings(theirs), reports...) {
		a := o.get("newcomer", path).lacks("confidential", "initech", "77.00", spent.ID, theirs.Digest, "everyone", "go_goroutines")
		if strings.Contains(path, "_") && !strings.Contains(path, "?run=") {
			a.is(404)
		}
	}
	_, seen := until(plain.ID)
	o.equal(strings.Contains(strings.Join(seen, ""), theirs.Run), false)
	o.get("newcomer", "/metrics").is(200, `signoff_calls{state="pending"} 1`)
	o.get("newcomer", "/").is(200, "Queue 1 waiting", plain.ID)
	o.post("newcomer", "/v1/calls/"+theirs.ID+"/approve", "").is(404)
	o.post("newcomer", "/v1/calls/"+plain.ID+"/approve", "").is(200)
}

func TestAnAgentWithNoDataReadsWhatItProposedAndNoTenantsRun(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	until := o.follow("new-agent", "/v1/events")
	theirs := o.ask(`{"amount":1}`) // in the agent's name
	mine := decode[ledger.Call](o.post("new-agent", "/v1/calls", `{"tool":"launch","data":{"team":"ops"}}`).is(201))

	o.get("new-agent", "/v1/calls").is(200, mine.ID).lacks(theirs.ID)
	o.get("new-agent", "/v1/calls/"+mine.ID).is(200)
	o.get("new-agent", "/v1/calls/"+theirs.ID).is(404)
	o.get("new-agent", "/v1/runs/"+theirs.Run).is(404)
	_, seen := until(mine.ID)
	o.equal(strings.Contains(strings.Join(seen, ""), theirs.Run), false)
}

func TestAUserOfAnotherAppIsRefused(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.get("toy", "/v1/calls").is(403, "keeps to the app")
}

func TestARunNamesNoRepeatedCallThatItsReaderCannotSee(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	const body = `{"tool":"launch"}`
	first := decode[ledger.Call](o.post("agent", "/v1/calls", body).is(201))
	o.post("ann", "/v1/calls/"+first.ID+"/approve", "").is(200)
	o.post("agent", "/v1/calls/"+first.ID+"/claim", "").is(200)
	again := decode[ledger.Call](o.post("agent2", "/v1/calls", body).is(201))

	o.get("ann", "/v1/runs/"+again.Run).is(200, `"repeats":"`+first.ID+`"`)
	o.get("agent2", "/v1/runs/"+again.Run).is(200, again.ID).lacks(first.ID)
}
