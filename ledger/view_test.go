package ledger_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

const password = "hunter2-swordfish"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tenant(name string) map[string]string {
	if name == "" {
		return nil
	}
	return map[string]string{"tenant": name}
}

// logIn starts a run whose prompt, call, result and answer all hold the password. It returns
// the call, which waits, and what goes on with the run.
func logIn(t *testing.T, l *ledger.Ledger, app, tenantName string) (ledger.Call, func()) {
	type login struct {
		Password string `json:"password"`
	}
	tool := signoff.NewTool("login", "", signoff.AlwaysAsk, func(_ context.Context, in login) (string, error) { return "took " + in.Password, nil })
	tool.SecretArgs, tool.Price = []string{"password"}, "1"
	agent := &signoff.Agent{Name: "clerk", Tools: []*signoff.Tool{tool}, Model: modeltest.Script(
		modeltest.Calls(modeltest.Call("login", `{"password":"`+password+`"}`)), modeltest.Say("I used "+password),
	)}
	runner := &signoff.Runner{Ledger: l, App: app, Budgets: []signoff.Budget{{Name: "shared", Limit: "10"}, {Name: "own", Limit: "10", SplitBy: "tenant"}}}
	run := must(runner.Do(t.Context(), agent, signoff.Request{Prompt: "Log in with " + password, Data: tenant(tenantName)}))
	return run.Pending()[0], func() { must(runner.Resume(t.Context(), agent, run)) }
}

// everything returns, as JSON, all that a view lists. It must be called in a synctest bubble.
func everything(t *testing.T, v *ledger.View) map[string]string {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	lists := map[string]any{
		"Calls": must(v.Calls(ctx, ledger.Filter{})), "Pending": must(v.Pending(ctx, ledger.Filter{})),
		"Runs": must(v.Runs(ctx, ledger.Filter{})), "Standing": must(v.Standing(ctx, "")),
	}
	var events, feed []any
	for e, err := range v.Events(ctx, "") {
		events = append(events, must(e, err))
	}
	for e, err := range v.Follow(ctx, 0, ledger.Filter{}) {
		feed = append(feed, must(e, err))
	}
	time.Sleep(time.Second) // for the poller of the feed to see that nobody waits
	lists["Events"], lists["Follow"] = events, feed
	texts := map[string]string{}
	for name, list := range lists {
		texts[name] = string(must(json.Marshal(list)))
	}
	return texts
}

func TestAViewListsOnlyWhatIsInItsScope(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		l, runs := ledger.Memory(), map[string][2]string{}
		for _, name := range []string{"/", "/acme", "shop/", "shop/acme", "shop/globex"} {
			app, tenantName, _ := strings.Cut(name, "/")
			waits, _ := logIn(t, l, app, tenantName)
			granted, _ := logIn(t, l, app, tenantName)
			must(0, l.Decide(t.Context(), granted.Approve().UpTo(1, "", 0)))
			runs[name] = [2]string{waits.Run, granted.Run}
		}
		for want, scope := range map[string]ledger.Scope{
			"/":                           {},
			"shop/":                       {App: "shop"},
			"shop/acme":                   {App: "shop", AllApps: true, Data: tenant("acme"), AllRuns: true},
			"/acme shop/acme":             {AllApps: true, Data: tenant("acme")},
			"shop/ shop/acme shop/globex": {App: "shop", AllRuns: true},
		} {
			for list, text := range everything(t, l.View(scope)) {
				for name, ids := range runs {
					listed := strings.Contains(text, ids[0]) || strings.Contains(text, ids[1])
					if listed != slices.Contains(strings.Fields(want), name) {
						t.Errorf("%s of %+v lists %s: %v", list, scope, name, listed)
					}
				}
			}
		}
	})
}

func TestAViewRefusesWhatIsOutsideItsScope(t *testing.T) {
	t.Parallel()
	l, ctx := ledger.Memory(), t.Context()
	own, _ := logIn(t, l, "shop", "acme")
	v := l.View(ledger.Scope{App: "shop", Data: tenant("acme")})
	errorOf := func(_ any, err error) error { return err }
	for _, place := range [][2]string{{"shop", "globex"}, {"shop", ""}, {"bank", "acme"}} {
		other, _ := logIn(t, l, place[0], place[1])
		errs := []error{
			errorOf(v.Call(ctx, other.ID)), errorOf(v.Run(ctx, other.Run)), errorOf(v.Standing(ctx, other.Run)),
			errorOf(v.Calls(ctx, ledger.Filter{After: other.ID})), errorOf(v.Runs(ctx, ledger.Filter{After: other.Run})),
			v.Decide(ctx, own.Approve(), other.Approve()),
		}
		for _, err := range v.Events(ctx, other.Run) {
			errs = append(errs, err)
		}
		for i, err := range errs {
			if !errors.Is(err, ledger.ErrNotFound) {
				t.Errorf("way %d to a call of %q: %v", i, place, err)
			}
		}
		if calls := must(v.Calls(ctx, ledger.Filter{Run: other.Run})); len(calls) > 0 {
			t.Errorf("it lists the calls of a run of %q", place)
		}
	}
	if waiting := must(l.Pending(ctx, ledger.Filter{})); len(waiting) != 4 {
		t.Errorf("%d of 4 calls still wait", len(waiting))
	}
	for _, f := range []ledger.Filter{{App: "bank"}, {DefaultApp: true}, {Data: tenant("globex")}} {
		if _, err := v.Calls(ctx, f); !errors.Is(err, ledger.ErrForbidden) {
			t.Errorf("the filter %+v: %v", f, err)
		}
	}
}

func TestAViewMasksSecretsUnlessItRevealsThem(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		l := ledger.Memory()
		done, resume := logIn(t, l, "", "")
		must(0, l.Decide(t.Context(), done.Approve()))
		resume()
		waits, _ := logIn(t, l, "", "")
		for _, reveal := range []bool{false, true} {
			v := l.View(ledger.Scope{Reveal: reveal})
			texts := everything(t, v)
			delete(texts, "Standing")
			texts["Call"] = string(must(v.Call(t.Context(), waits.ID)).Args)
			texts["Run"] = must(v.Run(t.Context(), done.Run)).Output
			for name, text := range texts {
				if strings.Contains(text, password) != reveal {
					t.Errorf("with Reveal %v, %s has %s", reveal, name, text)
				}
			}
			if strings.Contains(texts["Follow"], "Log in with") != reveal {
				t.Errorf("with Reveal %v, the feed is %s", reveal, texts["Follow"])
			}
		}
	})
}

// A pruningStore prunes a run just before its records are read.
type pruningStore struct{ journal.Store }

func (s pruningStore) Records(ctx context.Context, run string, after, upTo int) ([]journal.Record, error) {
	must(0, s.Prune(ctx, run, upTo))
	return s.Store.Records(ctx, run, after, upTo)
}

func TestAViewShowsNothingOfARunThatIsPrunedBeforeItsSecretsAreRead(t *testing.T) {
	t.Parallel()
	l := ledger.Memory()
	call, resume := logIn(t, l, "", "")
	must(0, l.Decide(t.Context(), call.Approve()))
	resume()
	racing := bridge.Ledger(journal.New(pruningStore{bridge.Journal(l).Store()}))
	if run, err := racing.View(ledger.Scope{}).Run(t.Context(), call.Run); !errors.Is(err, ledger.ErrPruned) || run.Output != "" {
		t.Errorf("got %q, %v", run.Output, err)
	}
}

func TestAConfinedViewShowsOnlyTheBudgetsThatItNames(t *testing.T) {
	t.Parallel()
	l := ledger.Memory()
	call, _ := logIn(t, l, "", "acme")
	for want, scope := range map[string]ledger.Scope{
		"[]": {Data: tenant("acme")}, "[own]": {Data: tenant("acme"), Budgets: []string{"own"}}, "[shared own]": {AllRuns: true},
	} {
		var names []string
		for _, b := range must(l.View(scope).Call(t.Context(), call.ID)).Budgets {
			names = append(names, b.Budget)
		}
		if got := fmt.Sprint(names); got != want {
			t.Errorf("%+v shows %s, want %s", scope, got, want)
		}
	}
}

func TestEveryFieldOfADecisionReachesTheJournal(t *testing.T) {
	t.Parallel()
	d := ledger.Decision{
		Call: "a", Action: "b", Args: []byte("c"), Message: "d", Typed: true, Standing: true, MaxCalls: 1, MaxCost: "2", Until: time.Unix(3, 0),
		Cost: "4", By: "e", Note: "f", Digest: "g", Attempts: 5, Metadata: tenant("h"), Charge: 6, Corrects: "7", Confirmation: true,
		Groups: []string{"i"}, GrantTo: "j", Free: []string{"k"},
	}
	given, stored := reflect.ValueOf(d), reflect.ValueOf(bridge.Decision(d))
	for i := range given.NumField() {
		name := given.Type().Field(i).Name
		if given.Field(i).IsZero() || fmt.Sprint(given.Field(i)) != fmt.Sprint(stored.FieldByName(name)) {
			t.Errorf("%s is %v, and stored as %v", name, given.Field(i), stored.FieldByName(name))
		}
	}
}

func TestTheConstantsAreTheJournals(t *testing.T) {
	t.Parallel()
	public := fmt.Sprint(
		ledger.Pending, ledger.Held, ledger.Approved, ledger.Running, ledger.External, ledger.Unknown,
		ledger.Succeeded, ledger.Failed, ledger.Rejected, ledger.Expired, ledger.Canceled, ledger.Skipped,
		ledger.Approve, ledger.Reject, ledger.Later, ledger.Revoke, ledger.Retry, ledger.Succeed, ledger.Fail,
		ledger.StatusReady, ledger.StatusRunning, ledger.StatusWaiting, ledger.StatusDone, ledger.StatusFailed, ledger.StatusCanceled,
	)
	stored := fmt.Sprint(
		journal.Pending, journal.Held, journal.Approved, journal.Running, journal.External, journal.Unknown,
		journal.Succeeded, journal.Failed, journal.Rejected, journal.Expired, journal.Canceled, journal.Skipped,
		journal.Approve, journal.Reject, journal.Later, journal.Revoke, journal.Retry, journal.Succeed, journal.Fail,
		journal.StatusReady, journal.StatusRunning, journal.StatusWaiting, journal.StatusDone, journal.StatusFailed, journal.StatusCanceled,
	)
	if public != stored {
		t.Errorf("got %s, want %s", public, stored)
	}
}

func TestTheDocumentationNamesNoInternalPackage(t *testing.T) {
	t.Parallel()
	text := must(exec.Command("go", "doc", "-all", ".").Output())
	if found := regexp.MustCompile(`.*(\b(journal|hook|memory|secretargs|desk)\.[A-Z]|internal/).*`).Find(text); found != nil {
		t.Errorf("it has %s", found)
	}
}

func TestAViewsListsKeepWhatItsLookupsDo(t *testing.T) {
	t.Parallel()
	l, ctx := ledger.Memory(), t.Context()
	view := l.View(ledger.Scope{AllRuns: true})
	run := func(context.Context, json.RawMessage) (string, error) { return "", nil }
	login := signoff.NewRawTool("login", "", nil, signoff.AlwaysAsk, run)
	login.SecretArgs = []string{"password"}
	secret := `{"password":"` + password + `"}`

	edited := must((&signoff.Runner{Ledger: l}).Propose(ctx, login, signoff.Proposal{Args: []byte(secret), Note: "Use " + password})).Call
	if err := view.Decide(ctx, edited.Edit(`{"password":"another"}`)); err != nil {
		t.Fatal(err)
	}
	if list := fmt.Sprint(must(view.Calls(ctx, ledger.Filter{}))); strings.Contains(list, password) {
		t.Errorf("after an edit, the list of calls shows the old secret: %s", list)
	}

	quoting := signoff.NewRawTool("note", "", nil, func(context.Context, json.RawMessage) (signoff.Verdict, error) { return signoff.Ask(password), nil }, run)
	approveLogins := func(_ context.Context, c ledger.Call) (ledger.Decision, error) {
		return map[string]ledger.Decision{"login": c.Approve(), "note": c.Later()}[c.Tool], nil
	}
	must((&signoff.Runner{Ledger: l, Approver: approveLogins}).Run(ctx, &signoff.Agent{Tools: []*signoff.Tool{login, quoting}, Model: modeltest.Script(
		modeltest.Calls(modeltest.Call("login", secret)), modeltest.Calls(modeltest.Call("note", "{}")),
	)}, "Go."))
	if list := fmt.Sprint(must(view.Runs(ctx, ledger.Filter{}))); strings.Contains(list, password) {
		t.Errorf("the list of runs shows an earlier call's secret: %s", list)
	}

	foreign, _ := logIn(t, l, "other", "")
	if _, err := view.Calls(ctx, ledger.Filter{After: foreign.ID}); !errors.Is(err, ledger.ErrNotFound) {
		t.Errorf("a list goes on from another app's call: %v", err)
	}
}
