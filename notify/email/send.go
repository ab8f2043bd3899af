package email

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/signoff-go/signoff/notify"
)

// patience is how long a burst that has reached others is kept for a recipient whom the server puts off.
const patience = time.Hour

// Send implements [notify.Channel]. It mails one notice at once, and fails if any recipient is refused.
func (c *Channel) Send(ctx context.Context, n notify.Notice) error {
	letters, err := c.letters(ctx, []notify.Notice{n})
	if err != nil {
		return err
	}
	if len(letters) == 0 && n.Type == notify.Test {
		return errors.New("no approver has an e-mail address")
	}
	refusals, err := c.post(ctx, letters, func(*letter) {})
	for _, r := range refusals {
		err = errors.Join(err, r)
	}
	return err
}

// SendBatch implements [notify.Batcher]. After an error, the channel's next try leaves out what it
// has sent. Another process cannot know that, and sends it again.
//
// A burst that has reached nobody is never given up, since the fault may be in the settings. Once
// it has reached someone, a recipient whom the server refuses is logged and left out: at once if the
// refusal is final, and otherwise after an hour.
func (c *Channel) SendBatch(ctx context.Context, notices []notify.Notice) error {
	letters, err := c.letters(ctx, notices)
	if err != nil {
		return err
	}
	refusals, err := c.post(ctx, c.progress.unsent(letters), c.progress.markSent)
	if err != nil {
		return err
	}
	reachedSomeone := c.progress.anySent(notices)
	var toRetry error
	for _, r := range refusals {
		hopeless := r.final || c.progress.markDeferred(r.mailbox) > patience
		if reachedSomeone && hopeless {
			c.logger.Error("a mail was given up", "error", r)
		} else {
			toRetry = errors.Join(toRetry, r)
		}
	}
	if toRetry == nil {
		c.progress.forget(notices)
	}
	return toRetry
}

// post sends letters over one connection. It goes on after a refusal, and stops at any other error.
func (c *Channel) post(ctx context.Context, letters []*letter, sent func(*letter)) (refusals []*refusal, _ error) {
	if len(letters) == 0 {
		return nil, nil
	}
	session, err := openSession(ctx, c.server)
	if err != nil {
		return nil, err
	}
	defer session.close()
	for _, l := range letters {
		err := session.send(c.from, l.to, compose(c.from, l))
		switch r, refused := errors.AsType[*refusal](err); {
		case refused:
			refusals = append(refusals, r)
		case err != nil:
			return refusals, err
		default:
			sent(l)
		}
	}
	return refusals, nil
}

// progress remembers how far the bursts that are to be tried again have got.
type progress struct {
	mu sync.Mutex
	// sent is by the notice's id.
	sent map[string]receipts
	// deferredSince is when the server first put off a mailbox, since it last took mail for it.
	deferredSince map[string]time.Time
}

// receipts are the mailboxes that have one notice.
type receipts struct {
	mailboxes []string
	last      time.Time
}

// memory is how long receipts are kept for a notice that does not return, as when another process ends it.
const memory = 72 * time.Hour

// unsent returns the letters without the notices that their recipients have.
func (p *progress) unsent(letters []*letter) (left []*letter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range letters {
		has := func(n notify.Notice) bool { return slices.Contains(p.sent[n.ID].mailboxes, mailbox(l.to)) }
		if notices := slices.DeleteFunc(slices.Clone(l.notices), has); len(notices) > 0 {
			left = append(left, &letter{to: l.to, notices: notices})
		}
	}
	return left
}

func (p *progress) markSent(l *letter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, n := range l.notices {
		p.sent[n.ID] = receipts{mailboxes: append(p.sent[n.ID].mailboxes, mailbox(l.to)), last: time.Now()}
	}
	delete(p.deferredSince, mailbox(l.to))
}

func (p *progress) anySent(notices []notify.Notice) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(notices, func(n notify.Notice) bool { return len(p.sent[n.ID].mailboxes) > 0 })
}

// markDeferred returns for how long the server has been putting a mailbox off.
func (p *progress) markDeferred(mailbox string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.deferredSince[mailbox].IsZero() {
		p.deferredSince[mailbox] = time.Now()
	}
	return time.Since(p.deferredSince[mailbox])
}

func (p *progress) forget(ended []notify.Notice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, n := range ended {
		delete(p.sent, n.ID)
	}
	maps.DeleteFunc(p.sent, func(_ string, r receipts) bool { return time.Since(r.last) > memory })
}
