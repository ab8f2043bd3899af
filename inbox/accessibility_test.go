package inbox_test

import (
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/server/signin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/internal/testkit/browser"
	"github.com/signoff-go/signoff/ledger"
)

// audit checks the page that is open, in both schemes and at both widths.
func audit(t *testing.T, b *browser.Browser, axe string) {
	t.Helper()
	page := b.Eval("location.pathname + location.search")
	for _, width := range []int64{1280, 390} {
		b.Resize(width)
		for _, scheme := range []string{"light", "dark"} {
			b.PreferScheme(scheme)
			for _, finding := range b.Audit(axe) {
				t.Errorf("%s, %s at %d: %s", page, scheme, width, finding)
			}
		}
		if b.Eval("document.documentElement.scrollWidth > innerWidth") != "false" {
			t.Errorf("%s is wider than %d", page, width)
		}
	}
}

// fillEveryPage gives each page something of every kind to show, and returns their addresses.
func (o *office) fillEveryPage() []string {
	o.meterModel()
	o.runner.Budgets[0].Limits = map[string]signoff.Money{"acme": "50", "globex": "2000"}
	contradicted, abandoned, lost := o.contradict(), o.abandonExternal(), o.lose("60")
	ended, _ := o.giveAlways("initech")
	o.post("bob", "/v1/calls/"+ended.ID+"/revoke", "").is(200)
	given, covered := o.giveAlways("acme")
	failed := o.failRun()
	o.putOffRun()
	pending := o.ask(`{"amount":70,"memo":"for the broken lamp","rush":true,"way":"card","pin":"1234","card":{"number":"4242"}}`, "acme")
	conversation := o.fillConversation()
	o.needTwo()
	edited := o.propose(`{"tool":"wire","args":{"amount":40},"note":"rent"}`)
	o.post("bob", "/v1/calls/"+edited.ID+"/approve", `{"digest":"`+edited.Digest+`","args":{"amount":30},"note":"less"}`).is(200)

	paths := []string{
		"/", "/history", "/runs", "/runs/" + failed, "/runs/" + given.Run, "/standing?call=" + ended.ID + "#" + given.ID,
		"/spending", "/spending?by=day,tenant,agent,tool,model,team", "/spending?zone=Mars", "/spending/costs", "/budgets", "/budgets?budget=each+tenant",
		"/stats", "/stats?zone=Mars",
		"/calls/" + pending.ID + "/grant", "/calls/" + pending.ID + "/edit", "/calls/" + pending.ID + "/edit?json", "/review?call=" + pending.ID + "&call=" + edited.ID, "/calls/call_none",
	}
	for _, call := range []ledger.Call{pending, edited, covered, contradicted, abandoned, lost} {
		paths = append(paths, "/calls/"+call.ID)
	}
	return slices.Concat(paths, conversation, o.fillCover())
}

func TestBrowserAxeFindsNothingSeriousOnAnyPage(t *testing.T) {
	axe := browser.Axe(t)
	o := newOffice(t)
	ann := o.seat("ann")
	audited := map[string]bool{"people": true, "person": true} // they take another login, and have a test of their own
	visit := func(paths []string) {
		for _, path := range paths {
			ann.visit(path)
			audit(t, ann.Browser, axe)
			audited[ann.Eval("document.querySelector('main').className")] = true
		}
	}
	visit([]string{"/", "/runs", "/standing", "/spending", "/stats", "/conversations", "/cover"}) // while they are empty
	visit(o.fillEveryPage())

	templates, err := filepath.Glob("pages/[a-z]*.html")
	o.ok(err)
	for _, file := range templates {
		if !audited[strings.TrimSuffix(filepath.Base(file), ".html")] {
			t.Errorf("no address in this test shows %s", file)
		}
	}
}

func TestBrowserAxeFindsNothingSeriousInSigningIn(t *testing.T) {
	axe := browser.Axe(t)
	o := newOffice(t)
	handler, err := signin.Inbox(o.runner, inbox.Config{})
	o.ok(err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	link, err := token.In(o.runner.Ledger).Of(o.runner.App).Link(t.Context(), "ann", inbox.Approver)
	o.ok(err)
	b := browser.Open(t)
	for _, address := range []string{server.URL + "/signin", signin.Link(server.URL, "wrong"), signin.Link(server.URL, link)} {
		b.Go(address)
		audit(t, b, axe)
	}
}
