package signoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/glob"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// Money is an exact decimal, such as "12.50". The empty value is no amount, and
// never counts as zero.
type Money = money.Amount

// WithPrice returns a copy of the tool that estimates each call's cost, in place of
// [Tool.Price]. In is the tool's type of arguments, or a struct with some of them. The
// function must have no effects, and has ten seconds. It is called before anyone is asked, and
// again before a call that has waited starts. If it fails, or gives no amount or a negative
// one, the call asks.
func WithPrice[In any](tool *Tool, price func(context.Context, In) (Money, error)) *Tool {
	priced := *tool
	priced.code.Estimate = decoding(price)
	priced.err = cmp.Or(tool.err, checkReads[In](tool, "price"))
	return &priced
}

// ReportCost records, from inside a tool or its Poll, what the call really cost. The
// amount replaces the estimate, and counts even if the call then fails. While the
// outcome is unknown or a job goes on, it can only raise the estimate. Of a job's polls,
// only the one that finds it ended counts, and a job that fails costs only what that
// one reports. If ReportCost returns an error, the estimate stands.
func ReportCost(ctx context.Context, cost Money) error { return engine.ReportCost(ctx, cost) }

func (t *Tool) checkPrice() error {
	if t.agent != nil && (t.Price != "" || t.code.Estimate != nil) {
		return errors.New("an agent has no price; give one to the tools that it calls")
	}
	if _, err := t.Price.Micros(); t.Price != "" && err != nil {
		return errors.New("its Price: " + err.Error())
	}
	return nil
}

func checkModelPrice(m model.Model) error {
	priced, ok := m.(model.Priced)
	if !ok {
		return nil
	}
	if _, err := priced.Price().Of(model.Usage{}); err != nil {
		return fmt.Errorf("its model: %w", err)
	}
	return nil
}

// A Period is how long a [Budget] counts before it starts afresh.
type Period string

// The periods. All but PerRun take a [Runner.Ledger].
const (
	PerRun   Period = "run"
	PerDay   Period = "day"
	PerMonth Period = "month"
	InTotal  Period = "total"
)

// A Budget limits what an app's calls and models may cost. Each attempt reserves its estimate as it
// starts, so the limit bounds the estimates: a real cost that is higher can pass it. A model is
// asked for as long as anything is left. After that its run fails with [ErrLimit], and can be resumed.
//
// A name in Tools that matches no tool is not an error, since a runner may serve several agents.
// But if it looks like a misspelling of a priced tool that no budget names, that tool's calls ask,
// and their cards say why.
type Budget struct {
	// Name is what the spending is stored under.
	Name string
	// Tools holds names or globs. A tool that matches and has no price asks. Without
	// any Tools or Models, the budget covers every tool and model that has a price.
	Tools []string
	Limit Money
	// Per is InTotal by default.
	Per Period
	// Zone is where a day or a month starts, at midnight. The default is UTC.
	Zone *time.Location
	// SplitBy is a key of [Request.Data], each of whose values has the whole limit.
	// Runs without it share one.
	SplitBy string
	// Deny rejects a call that does not fit, whoever approved it. Otherwise it asks.
	Deny bool
	// Models holds names or globs of models, such as "gpt-5*". One that matches needs a
	// price, from [model.WithPrice].
	Models []string
	// Limits gives some values of SplitBy, such as some tenants, a limit of their own.
	Limits map[string]Money
	// Approvers, if set, are the only ones who may let a call pass the limit. A confirmation never does.
	Approvers []string
}

func (b Budget) compile() gate.Budget {
	return gate.Budget{
		Name: b.Name, Tools: b.Tools, Models: b.Models, Limit: b.Limit, Limits: b.Limits,
		Per: string(b.Per), Zone: b.Zone, SplitBy: b.SplitBy, Deny: b.Deny, Approvers: b.Approvers,
	}
}

func (r *Runner) checkBudgets() error {
	for _, book := range r.RulebooksInForce() {
		for i, b := range book.Budgets {
			if err := b.check(book.Budgets[:i], r.Ledger != nil); err != nil {
				return fmt.Errorf("budget %q: %w", b.Name, err)
			}
		}
	}
	return nil
}

func (b Budget) check(earlier []Budget, hasLedger bool) error {
	_, badLimit := b.Limit.Micros()
	switch {
	case strings.TrimSpace(b.Name) == "" || b.Name != journal.Clean(b.Name) || strings.ContainsFunc(b.Name, unicode.IsControl):
		return errors.New("it needs a Name, of plain text")
	case slices.ContainsFunc(earlier, func(o Budget) bool { return o.Name == b.Name }):
		return errors.New("another has the same name; rename one")
	case badLimit != nil:
		return fmt.Errorf("its Limit: %w", badLimit)
	case !slices.Contains([]Period{"", PerRun, PerDay, PerMonth, InTotal}, b.Per):
		return fmt.Errorf("its period is %q, not run, day, month or total", b.Per)
	case b.Per != PerRun && !hasLedger:
		return errors.New("counting across runs takes a Runner.Ledger; set one, or use PerRun")
	case len(b.Approvers) > 0 && b.Deny:
		return errors.New("it denies what does not fit, so nobody may pass it; leave out its Approvers or its Deny")
	case slices.Contains(b.Approvers, ""):
		return errors.New("one of its Approvers is empty")
	case len(b.Limits) > 0 && b.SplitBy == "":
		return errors.New("its Limits are for values of SplitBy, which is not set")
	}
	for part, limit := range b.Limits {
		if _, err := limit.Micros(); err != nil {
			return fmt.Errorf("its limit for %q: %w", part, err)
		}
	}
	return cmp.Or(glob.Check(b.Tools...), glob.Check(b.Models...))
}

// BudgetsInForce returns the budgets that a call has to fit now: the runner's, or those of
// its rulebooks. Of several with one name, it returns the one with the lowest limit.
func (r *Runner) BudgetsInForce() []Budget {
	var all []Budget
	for _, book := range r.RulebooksInForce() {
		for _, b := range book.Budgets {
			i := slices.IndexFunc(all, func(o Budget) bool { return o.Name == b.Name })
			if i < 0 {
				all = append(all, b)
			} else if b.stricterThan(all[i]) {
				all[i] = b
			}
		}
	}
	return all
}

func (b Budget) stricterThan(o Budget) bool {
	limit, other := journal.Micros(b.Limit), journal.Micros(o.Limit)
	return limit < other || limit == other && b.Deny
}

// Balances returns how the runner's budgets stand now. Given a run, it returns what
// that run draws on; given nil, every part of the budgets that are not per run.
func (r *Runner) Balances(ctx context.Context, run *Run) ([]money.Balance, error) {
	j := bridge.Journal(r.Ledger)
	if err := r.checkBudgets(); err != nil {
		return nil, err
	}
	all := []money.Balance{}
	for _, b := range r.BudgetsInForce() {
		if b.Per == PerRun && run.ID() == "" {
			continue
		}
		if j == nil {
			j = run.snapshot.Journal
		}
		account := b.compile().Account(run.state().AccountRun(), run.state().Data, j.Now())
		totals, err := j.Store().Totals(ctx, journal.Clean(r.App), account, run.ID() == "")
		if err != nil {
			return nil, err
		}
		if len(totals) == 0 {
			totals = []journal.Total{{Account: account}}
		}
		slices.SortFunc(totals, func(a, b journal.Total) int { return strings.Compare(a.Part, b.Part) })
		for _, total := range totals {
			all = append(all, b.compile().Balance(total))
		}
	}
	return all, nil
}
