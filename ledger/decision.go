package ledger

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/signoff-go/signoff/money"
)

// An Action is what a [Decision] does. It is a string, as it appears in JSON.
type Action string

// The actions. Retry, Succeed and Fail resolve a call whose outcome is unknown, and the
// latter two one that is external.
const (
	Approve Action = "approve"
	Reject  Action = "reject"
	Later   Action = "later"   // leaves the call waiting
	Revoke  Action = "revoke"  // ends the standing decision that was given on the call
	Retry   Action = "retry"   // runs it again, under the same idempotency key
	Succeed Action = "succeed" // records that it had its effect
	Fail    Action = "fail"    // records that it did not

	Withdraw    Action = "withdraw"    // takes back a call that has not begun; only its requester can
	Settle      Action = "settle"      // says what one of its charges cost: see [Call.Settle]
	Acknowledge Action = "acknowledge" // says that its [Call.Conflict] has been seen to
)

// A Decision is an answer to one call. It is plain data: build it with a method
// of [Call], write it out, or read it from JSON. The zero value is refused.
type Decision struct {
	// Call is the call's id. Given to a run, a provider's id serves too, if
	// only one call has it.
	Call   string `json:"call"`
	Action Action `json:"action"`
	// Args replaces the arguments of the call that it approves.
	Args json.RawMessage `json:"args,omitempty"`
	// Message is what the model reads: why the call was rejected, or the
	// result or error that resolves it.
	Message string `json:"message,omitempty"`
	// Typed means that a person typed a rejection's Message as their reason. The model then
	// reads first that the call did not run. Otherwise it reads the message word for word.
	Typed bool `json:"typed,omitempty"`
	// Standing makes the decision cover, for the rest of the run, the agent's
	// other calls to this tool that get no decision of their own. An approval covers
	// only the commands that [Call.Like] describes, if the tool is a shell, and no call
	// that meets an ask rule which this one did not.
	Standing bool `json:"always,omitempty"`
	// MaxCalls, MaxCost and Until bound a standing approval: how many other calls it
	// covers, what they may cost together, and by when they must start.
	MaxCalls int          `json:"max_calls,omitempty"`
	MaxCost  money.Amount `json:"max_cost,omitempty"`
	Until    time.Time    `json:"until,omitzero"`
	// Cost, with a result or an error, is what the call really cost; in a settlement, what its charge did.
	Cost money.Amount `json:"cost,omitempty"`
	// By names who decided. The default is "program", which no [Quorum] counts. It is
	// taken on trust, so it must come from your own login.
	By string `json:"by,omitempty"`
	// Note is kept in the ledger. The model does not see it.
	Note string `json:"note,omitempty"`
	// Digest and Attempts, if set, are those of the call as it was shown. The
	// decision is refused if the call has changed since.
	Digest   string `json:"digest,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	// Metadata is for the tool, in [Call.DecisionMetadata]. The model does not see it.
	Metadata map[string]string `json:"metadata,omitempty"`
	// Charge is the [Charge.Number] that a settlement is about. To correct an earlier
	// settlement, Corrects must hold the charge's present cost.
	Charge   int          `json:"charge,omitempty"`
	Corrects money.Amount `json:"corrects,omitempty"`
	// Confirmation means that it is an end user's answer, and must count as nothing else. It is
	// refused unless By is the call's [Call.Confirmer], which a change of rules can undo.
	Confirmation bool `json:"-"`
	// Groups are those that By is in. They too are taken on trust, and so are never read from JSON.
	Groups []string `json:"-"`
	// GrantTo makes a standing approval outlive its run, with Free as in [Decision.Grant].
	GrantTo Grantee  `json:"grant_to,omitempty"`
	Free    []string `json:"free,omitempty"`
}

// Always returns d as a standing decision.
//
// On a priced tool, that allows any amount for the rest of the run, so prefer [Decision.UpTo]. A
// runner logs a warning about it; [Ledger.Decide] does not.
func (d Decision) Always() Decision {
	d.Standing = true
	return d
}

// UpTo returns an approval as a standing one that covers at most this many other
// calls, costing at most this much together, for at most this long. A zero count or
// time, or an empty cost, sets no such bound.
func (d Decision) UpTo(calls int, cost money.Amount, period time.Duration) Decision {
	d.Standing, d.MaxCalls, d.MaxCost, d.Until = true, calls, cost, time.Time{}
	if period != 0 {
		d.Until = time.Now().Add(period)
	}
	return d
}

// As returns d as made by the named person or program, who is in no group.
func (d Decision) As(name string) Decision { return d.AsPerson(Person{Name: name}) }

// AsPerson returns d as made by a person, with their groups. The ledger looks up whom they cover for.
func (d Decision) AsPerson(p Person) Decision {
	d.By, d.Groups = p.Name, p.Groups
	return d
}

// With returns d with this metadata.
func (d Decision) With(metadata map[string]string) Decision {
	d.Metadata = metadata
	return d
}

// Approve lets the call run as it was shown.
func (c Call) Approve() Decision { return c.decision(Approve, "") }

// Edit lets the call run with other arguments: a JSON object that fits the
// tool's schema.
func (c Call) Edit(args string) Decision {
	d := c.Approve()
	// An empty edit is a mistake to report, not an approval of the original.
	d.Args = json.RawMessage(cmp.Or(args, " "))
	return d
}

// Reject refuses the call. The model reads message or, if that is empty, the
// runner's text for rejections.
func (c Call) Reject(message string) Decision { return c.decision(Reject, message) }

// Withdraw takes back a call that has not begun. It must be made in its requester's name.
func (c Call) Withdraw() Decision { return Decision{Call: c.ID, Action: Withdraw} }

// Later leaves the call waiting. It is how an inline approver passes.
func (c Call) Later() Decision { return c.decision(Later, "") }

// Retry has a call whose outcome is unknown run again. If the first attempt had
// its effect and the tool ignores its idempotency key, the effect is doubled.
func (c Call) Retry() Decision { return c.decision(Retry, "") }

// Succeed gives the result of an external call, or records that one whose
// outcome was unknown had its effect.
func (c Call) Succeed(result string) Decision { return c.decision(Succeed, result) }

// Fail gives the error of an external call, or records that one whose outcome
// was unknown had no effect.
func (c Call) Fail(reason string) Decision { return c.decision(Fail, reason) }

func (c Call) decision(action Action, message string) Decision {
	return Decision{Call: c.ID, Action: action, Message: message, Digest: c.Digest, Attempts: c.Attempts}
}
