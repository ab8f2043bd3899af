package inbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// Who may use a route.
var (
	everyone = []Role{Viewer, Approver, Agent}
	readers  = []Role{Viewer, Approver}
	deciders = []Role{Approver}
	agents   = []Role{Agent}
)

// A visitor is a user, at a desk that shows what they may see. Every read and every decision
// goes through one.
type visitor struct {
	User
	*desk.Desk
}

// person returns the visitor as the ledger sees them when they decide.
func (v *visitor) person(ctx context.Context) (ledger.Person, error) {
	return v.Person(ctx, v.Name, v.Groups...)
}

var errSignIn = errors.New("you are not signed in, or your credentials are wrong or revoked; sign in or, to signoff serve, send Authorization: Bearer TOKEN")

// authenticate finds who made a request, and checks their role.
func (b *inbox) authenticate(ctx context.Context, roles []Role) (*visitor, error) {
	user, err := b.identify(ctx)
	if err != nil {
		return nil, err
	}
	return b.admit(user, roles)
}

// identify asks the login who made a request. It returns errSignIn for nobody.
func (b *inbox) identify(ctx context.Context) (User, error) {
	r, _ := ctx.Value(originalKey{}).(*http.Request)
	user, err := b.Authorize(r)
	if err != nil {
		return User{}, fmt.Errorf("finding who made a request: %s", err.Error()) // whatever it wraps, it is not the caller's fault
	}
	if user.Name == "" {
		return User{}, errSignIn
	}
	return user, nil
}

// admit checks a user's role, and gives them their desk.
func (b *inbox) admit(user User, roles []Role) (*visitor, error) {
	if !slices.Contains(roles, user.Role) {
		return nil, errWrongRole(user, roles[0])
	}
	scope := ledger.Scope{App: user.App, AllApps: b.AllApps, Data: user.Data, AllRuns: user.AllRuns}
	if !b.AllApps {
		scope.App = b.runner.App
	}
	options := desk.Options{Name: "this inbox"}
	if user.Role == Agent {
		options.StartedBy, options.NoConversations = user.Name, true
	}
	if !b.ofAnotherApp(user) {
		options.Budgets, options.BudgetsApp = b.runner.BudgetsInForce(), b.runner.App
	} else if !b.AllApps || user.Role == Agent { // what an agent starts or proposes would belong to the runner's app
		return nil, errkind.Errorf(ledger.ErrForbidden, "%s keeps to the app %q; use the inbox that serves that app", user.Name, user.App)
	}
	d := desk.New(b.runner.Ledger, scope, options)
	user.Name, user.Data = strings.ToValidUTF8(user.Name, "\uFFFD"), d.ScopeData() // as the ledger stores them
	return &visitor{user, d}, nil
}

func errWrongRole(user User, needed Role) error {
	return errkind.Errorf(ledger.ErrForbidden, "%s has the role %q, and this takes the role %s", user.Name, user.Role, needed)
}

func (b *inbox) ofAnotherApp(user User) bool { return user.App != "" && user.App != b.runner.App }

// statusOf returns the status of an error, and what the caller may be told of it. It logs an
// error whose text the caller may not see.
func (b *inbox) statusOf(ctx context.Context, err error) (int, string) {
	for kind, status := range map[error]int{
		errSignIn: http.StatusUnauthorized, ledger.ErrForbidden: http.StatusForbidden, ledger.ErrNotFound: http.StatusNotFound,
		ledger.ErrConflict: http.StatusConflict, ledger.ErrPruned: http.StatusGone, ledger.ErrInvalid: http.StatusUnprocessableEntity,
		ledger.ErrDamaged: http.StatusInternalServerError, ledger.ErrNewer: http.StatusServiceUnavailable,
	} {
		if errors.Is(err, kind) {
			return status, err.Error()
		}
	}
	if ctx.Err() == nil {
		b.logger.ErrorContext(ctx, "the inbox could not answer a request", "error", err)
	}
	return http.StatusServiceUnavailable, "the server could not do that just now, and its log says why; it is safe to try again"
}

// decide records all of a visitor's decisions, or none. Pages and the API both end here.
func (b *inbox) decide(ctx context.Context, v *visitor, decisions ...ledger.Decision) error {
	for i, d := range decisions {
		decisions[i] = d.AsPerson(ledger.Person{Name: v.Name, Groups: v.Groups})
		decisions[i].Typed = d.Action == ledger.Reject && d.Message != ""
	}
	if err := v.Decide(ctx, decisions...); err != nil {
		return err
	}
	for _, d := range decisions {
		b.metrics.decisions.WithLabelValues(string(d.Action)).Inc()
	}
	return nil
}
