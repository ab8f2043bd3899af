package desk_test

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheDeskExportsNoTypeOfTheJournal(t *testing.T) {
	t.Parallel()
	for _, path := range must(filepath.Glob("*.go")) {
		file := must(parser.ParseFile(token.NewFileSet(), path, nil, 0))
		if strings.HasSuffix(path, "_test.go") || !ast.FileExports(file) {
			continue
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.BlockStmt:
				return false
			case *ast.GenDecl:
				return node.Tok != token.CONST // which are plain strings and numbers
			case *ast.Ident:
				if node.Name == "journal" {
					t.Errorf("%s does", path)
				}
			}
			return true
		})
	}
}

func propose(t *testing.T, l *ledger.Ledger, args string) ledger.Call {
	tool := signoff.NewRemoteTool("pay", "", nil, signoff.AlwaysAsk)
	tool.SecretArgs = []string{"card"}
	return must((&signoff.Runner{Ledger: l, App: "shop"}).Propose(t.Context(), tool, signoff.Proposal{Args: []byte(args)})).Call
}

// A countingStore counts the reads of calls.
type countingStore struct {
	journal.Store
	reads *int
}

func (s countingStore) Call(ctx context.Context, id string) (journal.Call, error) {
	*s.reads++
	return s.Store.Call(ctx, id)
}

func (s countingStore) Calls(ctx context.Context, q journal.Query) ([]journal.Call, error) {
	*s.reads++
	return s.Store.Calls(ctx, q)
}

func TestAListWithRepeatsTakesOneReadForEachPendingCall(t *testing.T) {
	t.Parallel()
	l := ledger.Memory()
	for range 3 {
		propose(t, l, `{"card":"4242-4242"}`)
	}
	reads := 0
	d := desk.OfApp(bridge.Ledger(journal.New(countingStore{bridge.Journal(l).Store(), &reads})), "shop")
	calls, _, err := d.Page(t.Context(), desk.Search{}, 10, func(*ledger.Call) bool { return true })
	for _, c := range must(calls, err) {
		must(d.WithRepeats(t.Context(), c))
	}
	if reads != 1+3 {
		t.Errorf("%d calls took %d reads", len(calls), reads)
	}
}

func TestAnOutsideCallKeepsItsProposedArgumentsAndToItsApp(t *testing.T) {
	t.Parallel()
	l := ledger.Memory()
	call := propose(t, l, `{"amount": 90}`)
	must(0, l.Decide(t.Context(), call.Edit(`{"amount":60}`)))
	got := must(desk.OfApp(l, "shop").OutsideCall(t.Context(), call.Run))
	if got.ProposedArgs != `{"amount": 90}` || string(got.Args) != `{"amount":60}` {
		t.Errorf("it was proposed with %s, and has %s", got.ProposedArgs, got.Args)
	}
	if _, err := desk.OfApp(l, "bank").OutsideCall(t.Context(), call.Run); !errors.Is(err, ledger.ErrNotFound) {
		t.Errorf("for another app: %v", err)
	}
}

func TestChangesHoldNoArguments(t *testing.T) {
	t.Parallel()
	l := ledger.Memory()
	call := propose(t, l, `{"card":"4242-4242"}`)
	must(0, l.Decide(t.Context(), call.Edit(`{"card":"5555-4444"}`)))
	d := desk.OfApp(l, "shop")
	changes, _, err := d.Changes(t.Context(), 0, must(d.End(t.Context())), "")
	now, outdated := must(d.Lookup(t.Context(), call.ID)), map[string]bool{}
	for _, change := range must(changes, err) {
		if change.Args != nil || change.Text != "" || change.Messages != nil {
			t.Errorf("got %+v", change.Event)
		}
		outdated[change.Type] = change.Outdated(now)
	}
	if !outdated[ledger.EventCallRequested] || outdated[ledger.EventCallApproved] {
		t.Errorf("after an edit, these are outdated: %v", outdated)
	}
}

func TestASearchLooksFurtherOnALaterPageAndSkipsOtherDays(t *testing.T) {
	t.Parallel()
	l, day := ledger.Memory(), time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	change := journal.Change{Head: journal.Head{ID: "run", Len: 1}, Records: []journal.Record{{Run: "run", Seq: 1}}}
	for i := range 5000 {
		change.Added = append(change.Added, journal.Call{ID: fmt.Sprint("call_", i), Run: "run", State: journal.Succeeded, RequestedAt: day.Add(time.Duration(i) * time.Minute)})
	}
	if err := bridge.Journal(l).Store().Commit(t.Context(), change); err != nil {
		t.Fatal(err)
	}
	page := func(s desk.Search) (int, string) {
		s.Newest = true
		found, next, err := desk.OfApp(l, "").Page(t.Context(), s, 50, func(c *ledger.Call) bool { return c.ID == "call_0" })
		return len(must(found, err)), next
	}
	found, next := page(desk.Search{})
	if found != 0 || next != "call_3000" {
		t.Fatalf("the first page found %d, and goes on after %q", found, next)
	}
	for _, s := range []desk.Search{{After: next}, {Before: day.AddDate(0, 0, 1)}} {
		if found, next := page(s); found != 1 || next != "" {
			t.Errorf("%+v found %d, and goes on after %q", s, found, next)
		}
	}
}

func TestAnOwnerIsShownACallBehindThousandsOfOtherOwners(t *testing.T) {
	t.Parallel()
	l := ledger.Memory()
	change := journal.Change{Head: journal.Head{ID: "run", Len: 1}, Records: []journal.Record{{Run: "run", Seq: 1}}}
	for i := range 3000 {
		c := journal.Call{ID: fmt.Sprint("call_", i), Run: "run", State: journal.Pending, ForOwner: true}
		c.Confirmer = fmt.Sprint("owner ", i)
		change.Added = append(change.Added, c)
	}
	if err := bridge.Journal(l).Store().Commit(t.Context(), change); err != nil {
		t.Fatal(err)
	}
	if found := must(desk.OfApp(l, "").AwaitingOwner(t.Context(), "owner 2999", 50)); len(found) != 1 {
		t.Errorf("found %d calls", len(found))
	}
}
