package signoff

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// Money is an exact decimal, such as "12.50". The empty value is no amount, and
// never counts as zero.
type Money = money.Amount

const priceTimeout = 10 * time.Second

// WithPrice returns a copy of the tool that estimates each call's cost, in place of
// [Tool.Price]. In is the tool's type of arguments. The function must have no effects,
// and has ten seconds. It is called before anyone is asked, and again before a call
// that has waited starts. If it fails, or gives no amount or a negative one, the call asks.
func WithPrice[In any](tool *Tool, price func(context.Context, In) (Money, error)) *Tool {
	priced := *tool
	priced.estimate = decoding(price)
	return &priced
}

// ReportCost records, from inside a tool or its Poll, what the call really cost. The
// amount replaces the estimate, and counts even if the call then fails. While the
// outcome is unknown or a job goes on, it can only raise the estimate. Of a job's polls,
// only the one that finds it ended counts, and a job that fails costs only what that
// one reports. If ReportCost returns an error, the estimate stands.
func ReportCost(ctx context.Context, cost Money) error {
	micros, err := cost.Micros()
	if err != nil {
		return err
	}
	b, ok := ctx.Value(billKey{}).(*bill)
	if !ok {
		return errors.New("a cost can only be reported with the context that a tool was given")
	}
	b.reported.Store(money.FromMicros(micros))
	return nil
}

// A bill holds what an attempt reported.
type bill struct{ reported atomic.Value }

type billKey struct{}

func withBill(ctx context.Context) (context.Context, *bill) {
	b := new(bill)
	return context.WithValue(ctx, billKey{}, b), b
}

func (b *bill) cost() Money {
	cost, _ := b.reported.Load().(Money)
	return cost
}

// A quote is what a call is expected to cost. The zero value means that it has no
// price, and needs none.
type quote struct {
	cost Money
	// unpriced says why a call that needs a price has none.
	unpriced error
}

func (q quote) priced() bool { return q.cost != "" || q.unpriced != nil }

// paid reports whether the call costs money, or may.
func (q quote) paid() bool { return q.unpriced != nil || journal.Micros(q.cost) > 0 }

// quote prices a call with usable arguments, once while this process holds its run.
func (p *pass) quote(c *journal.Call) quote {
	q, ok := p.quotes[subjectOf(c)]
	if !ok {
		if q = p.estimate(c); q.unpriced != nil && c.Quoted() != "" {
			q = quote{cost: c.Quoted()} // it was quoted for these very arguments
		}
		p.quotes[subjectOf(c)] = q
	}
	return q
}

func (p *pass) estimate(c *journal.Call) quote {
	tool := p.toolOf(c)
	if tool.agent != nil {
		return quote{}
	}
	cost, err := p.price(c, tool)
	if cost == "" && err == nil {
		if !tool.priced() && !p.budgets.name(c.Tool) {
			return quote{}
		}
		err = errors.New("it has no price")
	}
	var micros int64
	if err == nil {
		micros, err = cost.Micros()
	}
	if err != nil {
		return quote{unpriced: err}
	}
	return quote{cost: money.FromMicros(micros)}
}

// price returns what the runner says that a call costs, or else its tool.
func (p *pass) price(c *journal.Call, tool *Tool) (Money, error) {
	if p.prices == nil && tool.estimate == nil {
		return tool.Price, nil
	}
	call := entering(c)
	ctx, cancel := context.WithTimeout(withCall(p.ctx, call), priceTimeout)
	defer cancel()
	if p.prices != nil {
		if cost, err := guard(func() (Money, error) { return p.prices(ctx, call) }); cost != "" || err != nil {
			return cost, err
		}
	}
	if tool.estimate == nil {
		return tool.Price, nil
	}
	return guard(func() (Money, error) { return tool.estimate(ctx, c.Input()) })
}

func (t *Tool) priced() bool { return t.Price != "" || t.estimate != nil }

func (t *Tool) checkPrice() error {
	if t.agent != nil && t.priced() {
		return errors.New("an agent has no price; give one to the tools that it calls")
	}
	if _, err := t.Price.Micros(); t.Price != "" && err != nil {
		return errors.New("its Price: " + err.Error())
	}
	return nil
}
