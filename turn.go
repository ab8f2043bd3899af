package signoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// maxCalls bounds the calls of one turn.
const maxCalls = 256

// A runFailure ends a drive with the status failed.
type runFailure struct {
	err       error
	permanent bool
	// unused records a turn that was paid for but cannot be used.
	unused *journal.Event
}

func (f *runFailure) Error() string { return f.err.Error() }

// askModel gets the next turn, and returns the step that records it.
func (d *drive) askModel(ctx context.Context) (step, error) {
	if err := cmp.Or(d.agent.answerLimit(d.log.Run), turnLimit(d.log.Run)); err != nil {
		return nil, &runFailure{err: err, permanent: true}
	}
	asked := len(d.log.Messages)
	reply, err := d.generate(ctx)
	if halt := d.halted(ctx); halt != nil && (err != nil || ctx.Err() != nil) {
		return nil, halt
	}
	if err != nil {
		refusal, ok := errors.AsType[*model.Error](err)
		return nil, &runFailure{err: fmt.Errorf("the model failed: %w", err), permanent: ok && refusal.Permanent}
	}

	turn := identify(reply.Message)
	event := journal.Event{Type: journal.ModelReplied, Messages: []model.Message{turn}, Usage: reply.Usage, Text: reply.CutOff}
	if n := len(turn.Calls()); n > maxCalls {
		event.Text = fmt.Sprintf("%d calls, over the limit of %d", n, maxCalls)
	}
	if event.Text != "" {
		err := fmt.Errorf("the model's turn was cut off (%s), so none of it was used; resume the run to ask again, with a higher MaxOutputTokens (settings.max_output_tokens) if it was too long", event.Text)
		return nil, &runFailure{err: err, permanent: true, unused: &event}
	}
	var then []journal.Event
	if calls := turn.Calls(); len(calls) > 0 {
		then, err = d.agent.weighCalls(ctx, calls)
	} else {
		then, err = d.agent.weighText(ctx, turn.Text())
	}
	if ctx.Err() != nil { // a check that was cut short has given no true verdict
		return nil, ctx.Err()
	}
	if err != nil {
		event.Text = clip(err.Error())
		return nil, &runFailure{err: fmt.Errorf("%w; resume the run to ask the model again", err), permanent: true, unused: &event}
	}
	return func(p *pass) error {
		switch {
		case !d.log.Mine():
		case len(p.Messages) != asked:
			event.Text = "new input came meanwhile"
			p.Add(event)
		default:
			p.Add(event)
			p.Add(then...)
		}
		return nil
	}, nil
}

func (d *drive) generate(ctx context.Context) (reply *model.Reply, err error) {
	ctx, cancel := d.until(ctx) // unlike a tool, a model can be asked again
	defer cancel()
	req := model.Request{
		Instructions: d.log.Instructions, Messages: slices.Clip(d.log.Messages), Tools: d.agent.specs(), Settings: d.agent.Settings,
		// Text that a guardrail may yet refuse is shown to nobody.
		Stream: d.update != nil && d.agent.GuardOutput == nil,
	}
	ctx, end := d.traceTurn(ctx, req)
	defer func() { end(reply, err) }()
	d.discard("the run was taken over")
	return guard(func() (*model.Reply, error) {
		for chunk, err := range d.model.Generate(ctx, req) {
			if err != nil || chunk.Reply != nil {
				return chunk.Reply, err
			}
			if err := d.halted(ctx); err != nil {
				return nil, err
			}
			if req.Stream && chunk.Text != "" {
				d.streamed = true
				d.update(Update{Kind: TextUpdate, Text: journal.Clean(chunk.Text)})
			}
		}
		return nil, errors.New("it ended without a reply")
	})
}

// identify returns a model's turn with an id of signoff's on each call.
func identify(m model.Message) model.Message {
	m = cleaned(m)
	m.Role = model.Assistant
	m.Parts = slices.DeleteFunc(m.Parts, func(p model.Part) bool { return p.Result != nil || p.File != nil })
	for _, p := range m.Parts {
		if p.Call != nil {
			p.Call.ID, p.Call.Salt = journal.NewID("call"), journal.NewID("salt")
		}
	}
	return withoutRepeats(m)
}

// withoutRepeats drops each call that has the provider id, the tool and the
// arguments of one before it.
func withoutRepeats(m model.Message) model.Message {
	seen := map[string][]*model.Call{} // by provider id
	m.Parts = slices.DeleteFunc(m.Parts, func(p model.Part) bool {
		c := p.Call
		if c == nil || c.ProviderID == "" || len(seen[c.ProviderID]) > maxCalls {
			return false
		}
		if slices.ContainsFunc(seen[c.ProviderID], func(o *model.Call) bool { return o.Name == c.Name && args.Same(o.Args, c.Args) }) {
			return true
		}
		seen[c.ProviderID] = append(seen[c.ProviderID], c)
		return false
	})
	return m
}

// cleaned returns a copy of m that reads the same before and after it is stored.
func cleaned(m model.Message) model.Message {
	m = m.Clone()
	m.Native.JSON = journal.Clean(m.Native.JSON)
	for i, p := range m.Parts {
		m.Parts[i].Text = journal.Clean(p.Text)
		if c := p.Call; c != nil {
			c.Name, c.ProviderID, c.Salt = journal.Clean(c.Name), journal.Clean(c.ProviderID), journal.Clean(c.Salt)
			// NUL is not valid in JSON either, so broken arguments stay broken.
			c.Args = strings.ToValidUTF8(c.Args, "\x00")
		}
		if r := p.Result; r != nil {
			r.Text = journal.Clean(r.Text)
		}
	}
	return m
}

// A worker retries a model error after 1, 2, 4 … seconds, give or take a
// quarter, for about eight minutes in all; or after as long as the provider asks.
const (
	maxRetries    = 9
	maxRetryAfter = time.Hour
)

func (d *drive) addFailure(tx *journal.Tx, f *runFailure) {
	if f.unused != nil {
		tx.Add(*f.unused)
	}
	e := journal.Event{Type: journal.RunFailed, Text: clip(f.err.Error())}
	if d.worker && !f.permanent && tx.Retries < maxRetries {
		wait := time.Second << tx.Retries
		wait = wait*3/4 + rand.N(wait/2)
		if refusal, ok := errors.AsType[*model.Error](f.err); ok {
			wait = max(wait, min(refusal.RetryAfter, maxRetryAfter))
		}
		e.Type, e.Until = journal.RunReleased, tx.Now.Add(wait).Truncate(time.Millisecond)
	}
	tx.Add(e)
}
