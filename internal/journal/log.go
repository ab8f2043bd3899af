package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
)

// A Log is one run, whole and checked, and the means to append to it. It is not
// safe for concurrent use.
type Log struct {
	*Run
	journal *Journal

	// HandedOn means that a commit of this log has left a later run of its conversation
	// something to answer.
	HandedOn bool

	holder string
	lease  time.Duration
}

// NewLog returns the log of a run that has no events yet.
func (j *Journal) NewLog(id string) *Log { return &Log{Run: newRun(Head{ID: id}), journal: j} }

// Open reads a run and checks its chain.
func (j *Journal) Open(ctx context.Context, id string) (*Log, error) {
	l := j.NewLog(id)
	return l, l.Sync(ctx)
}

// Sync reads what others have appended.
func (l *Log) Sync(ctx context.Context) error {
	head, err := l.journal.store.Head(ctx, l.ID)
	if err != nil {
		return err
	}
	known := l.Len
	if head.Len > known {
		records, err := l.journal.store.Records(ctx, l.ID, known, head.Len)
		if err != nil {
			return err
		}
		if err := l.extend(records); err != nil {
			l.rewind(known)
			return err
		}
	}
	switch {
	case l.Len != head.Len:
		return damaged(l.ID, min(l.Len, head.Len)+1, "it is missing")
	case l.Hash != head.Hash:
		return damaged(l.ID, l.Len, "it is not the event that the run ends with")
	}
	l.Due = head.Due
	return nil
}

// rewind returns to the state after the first n events.
func (l *Log) rewind(n int) { l.Run = refold(l.Head, l.Records[:n], l.past) }

// Update commits the events that plan adds. If another writer gets in first,
// on the run or on a budget, it calls plan again, so plan must have no other
// effect. After an error the log holds only what is known to be stored.
func (l *Log) Update(ctx context.Context, plan func(*Tx) error) error {
	for {
		base, due := l.Len, l.Due
		tx := l.journal.begin(l.Run)
		err := l.try(ctx, tx, plan)
		if err == nil {
			return nil
		}
		l.Due = due
		l.rewind(base)
		if errors.Is(err, ErrOver) {
			continue
		}
		if !errors.Is(err, ErrBehind) {
			return err
		}
		err = detached(ctx, l.Sync)
		unchanged := errors.Is(err, ErrNotFound) || err == nil && l.Len == base
		if unchanged && len(tx.joined) > 0 { // it was another run of the commit that had changed
			continue
		}
		if unchanged {
			return errkind.Errorf(ErrConflict, "a call of run %s already belongs to another run in the ledger", l.ID)
		}
		if err != nil {
			return err
		}
	}
}

func (l *Log) try(ctx context.Context, tx *Tx, plan func(*Tx) error) error {
	if err := cmp.Or(plan(tx), tx.err); err != nil || tx.empty() {
		return err
	}
	tx.AdvanceOutsideRun()
	if err := cmp.Or(tx.advanceConversation(ctx), tx.err); err != nil {
		return err
	}
	if l.HoldsLease() {
		tx.Due = l.journal.Now().Add(l.lease)
	}
	changes := []Change{tx.change()}
	for _, other := range tx.joined {
		if other.err != nil {
			return other.err
		}
		changes = append(changes, other.change())
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Head.ID, b.Head.ID) }) // so that writers cannot deadlock
	err := l.journal.commit(ctx, changes...)
	l.HandedOn = l.HandedOn || err == nil && tx.handedOn
	return err
}
