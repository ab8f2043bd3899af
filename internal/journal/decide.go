package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/money"
)

// An Action is what a decision does.
type Action string

// The actions. Package ledger describes them.
const (
	Approve Action = "approve"
	Reject  Action = "reject"
	Later   Action = "later"
	Retry   Action = "retry"
	Succeed Action = "succeed"
	Fail    Action = "fail"
	Revoke  Action = "revoke"

	Withdraw    Action = "withdraw"
	Settle      Action = "settle"
	Acknowledge Action = "acknowledge"
)

// Decision is ledger.Decision, which converts to it and describes the fields.
type Decision struct {
	Call     string
	Action   Action
	Args     json.RawMessage
	Message  string
	Typed    bool
	Standing bool
	MaxCalls int
	MaxCost  money.Amount
	Until    time.Time
	Cost     money.Amount
	By       string
	Note     string
	Digest   string
	Attempts int
	Metadata map[string]string
	Charge   int
	Corrects money.Amount

	Confirmation bool
	Groups       []string
	GrantTo      string
	Free         []string
}

func (d *Decision) approvesOrRejects() bool { return d.Action == Approve || d.Action == Reject }

// Anonymous is who a decision or a run is put down to when it names nobody.
const Anonymous = "program"

// ByRule is who decides when no person or program does.
const ByRule = "rule"

// MaxText bounds a result, and the message and the note of a decision.
const MaxText = 256 << 10

// MapSize returns the bytes in a map's keys and values.
func MapSize(m map[string]string) (n int) {
	for key, value := range m {
		n += len(key) + len(value)
	}
	return n
}

// Decide records all the decisions or none, reading only their calls and their
// runs' heads. A call found overdue is recorded as expired instead.
func (j *Journal) Decide(ctx context.Context, decisions ...Decision) error {
	for {
		err := j.tryDecide(ctx, decisions)
		if !errors.Is(err, ErrBehind) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// tryDecide is one try of Decide. It returns [ErrBehind] if a run changed meanwhile.
func (j *Journal) tryDecide(ctx context.Context, decisions []Decision) error {
	for _, d := range decisions {
		if err := d.check(); err != nil {
			return err
		}
	}
	txs, err := j.readCalls(ctx, decisions)
	if err != nil {
		return err
	}
	for _, d := range decisions {
		if err := j.Apply(ctx, txs[d.Call], d); err != nil {
			return err
		}
	}
	byRun := map[string]*Tx{}
	for _, tx := range txs {
		if !tx.empty() {
			byRun[tx.ID] = tx
		}
	}
	var changes []Change
	for _, run := range slices.Sorted(maps.Keys(byRun)) { // one order, so that writers cannot deadlock
		tx := byRun[run]
		tx.AdvanceOutsideRun()
		if tx.err != nil {
			return tx.err
		}
		changes = append(changes, tx.change())
	}
	if len(changes) == 0 {
		return nil
	}
	return j.commit(ctx, changes...)
}

// readCalls begins a partial transaction on each run that the decisions touch,
// and returns them by call.
func (j *Journal) readCalls(ctx context.Context, decisions []Decision) (map[string]*Tx, error) {
	byCall, byRun := map[string]*Tx{}, map[string]*Tx{}
	for _, d := range decisions {
		if byCall[d.Call] != nil {
			continue
		}
		c, err := j.store.Call(ctx, d.Call)
		if err != nil {
			return nil, err
		}
		tx := byRun[c.Run]
		if tx == nil {
			head, err := j.store.Head(ctx, c.Run)
			if err != nil {
				return nil, err
			}
			tx = j.begin(newRun(head))
			byRun[c.Run] = tx
			// The commit compares the head, so the call must be no older than it.
			c, err = j.store.Call(ctx, d.Call)
			if err != nil {
				return nil, err
			}
		}
		leaseLapsed := c.State == Running && tx.IsDue(tx.Now)
		if leaseLapsed || c.Overdue(tx.Now) || hasCome(c.EscalatesAt(), tx.Now) {
			if err := j.catchUp(ctx, tx); err != nil {
				return nil, err
			}
		}
		tx.addCall(&c)
		tx.firstCall++ // it is stored already, so the commit must not add it
		byCall[c.ID] = tx
	}
	return byCall, nil
}

// catchUp records the timeouts of a run that no sweep has reached, and returns [ErrBehind]
// if tx has to be begun again.
func (j *Journal) catchUp(ctx context.Context, tx *Tx) error {
	if err := j.applyTimeouts(ctx, tx.ID); err != nil {
		return err
	}
	head, err := j.store.Head(ctx, tx.ID)
	if err == nil && head.Len != tx.Len {
		return ErrBehind
	}
	return err
}

// check finds what is wrong with a decision whatever its call.
func (d *Decision) check() error {
	var problem string
	_, badAmount := cmp.Or(d.MaxCost, d.Cost, "0").Micros()
	switch {
	case !slices.Contains([]Action{Approve, Reject, Later, Retry, Succeed, Fail, Revoke, Withdraw, Settle, Acknowledge}, d.Action):
		return errkind.Errorf(ErrInvalid, "the decision on %q has the action %q; it must be approve, reject, later, retry, succeed, fail, revoke, withdraw, settle or acknowledge", d.Call, d.Action)
	case d.Call == "":
		return errkind.Errorf(ErrInvalid, "the decision to %s names no call", d.Action)
	case len(d.Args) > 0 && d.Action != Approve:
		problem = "only an approval can replace arguments"
	case d.Standing && !d.approvesOrRejects():
		problem = `only an approval or a rejection can be for "always"`
	case d.bounds() != Bounds{} && (!d.Standing || d.Action != Approve):
		problem = `only an approval for "always" can have bounds`
	case d.GrantTo != "" && (!d.Standing || d.Action != Approve):
		problem = `only an approval for "always" can be a grant`
	case len(d.Free) > 0 && d.GrantTo == "":
		problem = "only a grant frees arguments; say whom it is for"
	case d.Cost != "" && d.Action != Succeed && d.Action != Fail && d.Action != Settle:
		problem = "only a result, an error or a settlement can come with a cost"
	case d.Action == Settle && d.Cost == "":
		problem = "a settlement must say what the attempt cost, which is 0 if it had no effect"
	case d.Action != Settle && (d.Charge != 0 || d.Corrects != ""):
		problem = "only a settlement names a charge"
	case d.MaxCalls < 0:
		problem = "its number of calls is negative"
	case badAmount != nil:
		problem = badAmount.Error()
	case max(len(d.Message), len(d.Note), MapSize(d.Metadata)) > MaxText:
		problem = "its message, its note and its metadata may each be 256 KiB at most"
	default:
		return nil
	}
	return errkind.Errorf(ErrInvalid, "the decision on %s is refused: %s", d.Call, problem)
}
