package signoff

import (
	"cmp"
	"context"
	"errors"
	"sync"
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
// [Tool.Price]. In is the tool's type of arguments, or a struct with some of them. The function must have no effects,
// and has ten seconds. It is called before anyone is asked, and again before a call
// that has waited starts. If it fails, or gives no amount or a negative one, the call asks.
func WithPrice[In any](tool *Tool, price func(context.Context, In) (Money, error)) *Tool {
	priced := *tool
	priced.estimate = decoding(price)
	priced.err = cmp.Or(tool.err, checkReads[In](tool, "price"))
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
	// costs holds the cost under each rulebook. Cost is the highest.
	costs []Money
}

// costIn returns the cost as the policy of one rulebook is to read it.
func (q quote) costIn(book int) Money {
	if book < len(q.costs) {
		return q.costs[book]
	}
	return q.cost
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

func (p *pass) estimate(c *journal.Call) (q quote) {
	tool := p.toolOf(c)
	if tool.agent != nil {
		return quote{}
	}
	ownPrice := sync.OnceValues(func() (Money, error) { return p.toolsPrice(c, tool) })
	for _, book := range p.books {
		cost, err := p.booksPrice(c, book)
		if cost == "" && err == nil {
			cost, err = ownPrice()
		}
		needed := tool.priced() || budgets(book.Budgets).name(c)
		if cost == "" && err == nil && needed {
			err = errors.New("it has no price")
		}
		if cost != "" && err == nil {
			_, err = cost.Micros()
		}
		if err != nil {
			return quote{unpriced: err}
		}
		if cost != "" {
			cost = money.FromMicros(journal.Micros(cost))
		}
		if q.cost == "" || journal.Micros(cost) > journal.Micros(q.cost) {
			q.cost = cost
		}
		q.costs = append(q.costs, cost)
	}
	return q
}

func (p *pass) booksPrice(c *journal.Call, book Rulebook) (Money, error) {
	if book.Prices == nil {
		return "", nil
	}
	return p.askPrice(c, book.Prices)
}

func (p *pass) toolsPrice(c *journal.Call, tool *Tool) (Money, error) {
	if tool.estimate == nil {
		return tool.Price, nil
	}
	return p.askPrice(c, func(ctx context.Context, _ Call) (Money, error) { return tool.estimate(ctx, c.Input()) })
}

func (p *pass) askPrice(c *journal.Call, price func(context.Context, Call) (Money, error)) (Money, error) {
	call := entering(c)
	ctx, cancel := context.WithTimeout(withCall(p.ctx, call), priceTimeout)
	defer cancel()
	return guard(func() (Money, error) { return price(ctx, call) })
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
