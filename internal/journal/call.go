package journal

import (
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// A State is where a call stands.
type State string

// The states. Package ledger describes them.
const (
	Pending   State = "pending"
	Held      State = "held"
	Approved  State = "approved"
	Running   State = "running"
	External  State = "external"
	Unknown   State = "unknown"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Rejected  State = "rejected"
	Expired   State = "expired"
	Canceled  State = "canceled"
	Skipped   State = "skipped"

	HandedOver State = "handed_over"
)

// WaitingStates are those in which a call may wait for someone, as a [Query] takes them.
var WaitingStates = []string{string(Pending), string(External), string(Unknown)}

// MaxAttempts bounds how often an idempotent or read-only call is tried
// without a person's say.
const MaxAttempts = 3

// A Call is the fold of one call's events. Stores keep a copy of it for lists
// and decisions; a run is only ever executed from its events.
type Call struct {
	ID          string            `json:"id"`
	Run         string            `json:"run"`
	App         string            `json:"app,omitzero"`
	Agent       string            `json:"agent"`
	Data        map[string]string `json:"data,omitempty"`
	RequestedBy string            `json:"requested_by,omitzero"`
	PromptedBy  []string          `json:"prompted_by,omitempty"`
	RequestedAt time.Time         `json:"requested_at"`
	Outside     *Outside          `json:"outside,omitzero"`
	// Parent is the call to an agent that this one was made in, and Path the agents
	// from the outermost to its own.
	Parent string   `json:"parent,omitzero"`
	Path   []string `json:"path,omitempty"`
	Request

	State  State  `json:"state"`
	Digest string `json:"digest"`
	// Edited means that Args are no longer the model's.
	Edited bool `json:"edited,omitzero"`
	// Requote means that an edit voided the price, so that the call must be priced again.
	Requote bool `json:"requote,omitzero"`
	// Estimate is what its latest attempt reserved, under the present terms and arguments.
	Estimate money.Amount `json:"estimate,omitzero"`

	Via       Via       `json:"via,omitzero"`
	DecidedBy string    `json:"decided_by,omitzero"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	Message   string    `json:"message,omitzero"`
	Note      string    `json:"note,omitzero"`
	// DecisionMetadata is the metadata of its latest decision.
	DecisionMetadata map[string]string `json:"answered,omitempty"`
	// Votes are for the present arguments, under a quorum.
	Votes []Vote `json:"votes,omitempty"`
	// OwnDecision is the decision that named this call, as a rule or an "always" does not. It is kept
	// even if a rule denies the call later.
	OwnDecision PastDecision `json:"own,omitzero"`
	// StandingBounds holds the bounds of a standing decision that was given on this call.
	StandingBounds *Bounds `json:"gave,omitzero"`
	// Revoked means that this standing decision was taken back.
	Revoked bool `json:"revoked,omitzero"`
	// Resolution is the latest decision on an unknown outcome.
	Resolution PastDecision `json:"resolution,omitzero"`

	// Attempts holds the id of each entry into its tool, oldest first.
	Attempts []string `json:"attempts,omitempty"`
	// Asks counts the attempts that ended by asking for approval. AskedAfterApproval
	// means that one of them already had it.
	Asks               int  `json:"asks,omitzero"`
	AskedAfterApproval bool `json:"insists,omitzero"`
	// Child is the agent that the call has entered.
	Child string `json:"child,omitzero"`
	// Deferred means that its result was to come from elsewhere: from Job, if set.
	Deferred bool   `json:"deferred,omitzero"`
	Job      string `json:"job,omitzero"`
	// Safety is that of its least safe attempt.
	Safety Safety `json:"safety,omitzero"`
	// OpenAttempts lists the attempts that have no result.
	OpenAttempts []string `json:"open,omitempty"`
	Holds        []Hold   `json:"holds,omitempty"`
	Result       string   `json:"result,omitzero"`
	// Files and Verbatim are in the events only, to keep a store's copy small.
	Files    []model.File `json:"-"`
	Verbatim string       `json:"-"`
	// UnknownReason says why the outcome of the latest lost attempt is unknown.
	UnknownReason string `json:"doubt,omitzero"`
	// Conflict describes a late result that contradicts the recorded ending.
	Conflict string `json:"conflict,omitzero"`

	// Typed means that a person typed Message.
	Typed bool `json:"typed,omitzero"`

	// Reopened means that the gate has made it ask again.
	Reopened bool `json:"reopened,omitzero"`
	// RetryVotes are for repeating its unknown attempt, under a quorum.
	RetryVotes []Vote `json:"retry_votes,omitempty"`

	// Trail holds what anyone has done about it, oldest first.
	Trail []Act `json:"trail,omitempty"`
	// Proposed are the arguments that the first edit replaced.
	Proposed string `json:"proposed,omitzero"`
	// Repricing means that a vote has edited it, and that it is yet to get a new price and preview.
	Repricing bool `json:"repricing,omitzero"`
	// AcknowledgedBy has seen to its Conflict.
	AcknowledgedBy string `json:"acknowledged_by,omitzero"`
	// RunHasSecrets is [Head.HasSecrets].
	RunHasSecrets bool `json:"run_has_secrets,omitzero"`

	// Conversation is the [Link.ID] of its run.
	Conversation string `json:"conversation,omitzero"`
	// Confirmed means that its requester has confirmed it as it is now.
	Confirmed bool `json:"confirmed,omitzero"`

	// AgentOwner is as in [Head]. ForOwner means that the run has no other end user.
	AgentOwner string `json:"agent_owner,omitzero"`
	ForOwner   bool   `json:"for_owner,omitzero"`
	Wait       Wait   `json:"wait,omitzero"`

	// Lasting is a standing decision that was given on it, and outlives its run. CoveredBy is the
	// call on which one was given that approved this.
	Lasting   *Lasting `json:"lasting,omitzero"`
	CoveredBy string   `json:"covered_by,omitzero"`
	// ResultIsJSON means that its caller reported Result as a JSON value, not as text.
	ResultIsJSON bool `json:"result_is_json,omitzero"`

	// Damage is as [Head.Damage].
	Damage error `json:"-"`
}

// A PastDecision is what a call remembers of a decision, to tell a repeat of it from
// a contradiction.
type PastDecision struct {
	Action Action `json:"action"`
	By     string `json:"by"`
	Always bool   `json:"always,omitzero"`
	// Attempts is how many attempts there had been.
	Attempts int `json:"attempts,omitzero"`
}

// Digest binds a call's arguments to its tool, its price and what its preview looked
// at. The salt keeps it from giving away arguments that are not shown.
func (r *Request) Digest() string {
	return ids.Sum("call", r.Salt, r.Tool, r.Source, r.ToolHash, r.Args, r.Stamp, string(r.Cost))
}

// matchesDigest reports whether the call's tool and arguments are those that its digest covers.
func (c *Call) matchesDigest() bool { return c.Digest == c.Request.Digest() }

// Priced reports whether the call has a price, known or not.
func (c *Call) Priced() bool { return c.Cost != "" || c.Unpriced || c.Requote || len(c.Holds) > 0 }

// Input returns the arguments as a tool gets them.
func (c *Call) Input() string {
	if args.Blank(c.Args) {
		return "{}"
	}
	return c.Args
}

// IdempotencyKey depends only on what a bare history also carries, so that
// every copy of a call has the same one.
func (c *Call) IdempotencyKey() string { return "signoff_" + ids.Sum("key", c.ID, c.Input()) }

// Likeness is the same for calls to one tool with the same arguments.
func (c *Call) Likeness() string {
	return ids.Sum("like", c.App, c.Tool, c.Source, args.Canonical(c.Input()))
}

// Begun reports whether the call has entered its tool or agent, or was handed elsewhere.
func (c *Call) Begun() bool { return len(c.Attempts) > c.Asks || c.Deferred || c.Child != "" }

// Waits reports whether the run cannot go past the call without a person
// or a result from elsewhere. An unknown call that needed no approval is only told to the model.
func (c *Call) Waits() bool {
	return c.State == Pending || c.State == External || c.State == Unknown && c.Gated
}

// InAgent reports whether the call is in an agent that has yet to answer.
func (c *Call) InAgent() bool { return c.State == Running && c.Child != "" }

// WaitsForJob reports whether the call waits for a job.
func (c *Call) WaitsForJob() bool { return c.State == External && c.Job != "" }

// Allowed reports whether a person's approval, its own or a standing one, covers the call.
func (c *Call) Allowed() bool {
	byPerson := c.Via == ViaDecision || c.Via == ViaStanding
	rejected := c.OwnDecision.Action == Reject || c.State == Rejected
	return byPerson && !rejected
}

// Expires returns when the call's present wait ends, or zero.
func (c *Call) Expires() time.Time {
	if c.State != Pending && c.State != External && !c.Unclaimed() {
		return time.Time{}
	}
	return c.ExpiresAt
}

// Ended reports whether the model can be told how the call went.
func (c *Call) Ended() bool {
	return !c.Waits() && c.State != Held && c.State != Approved && c.State != Running
}

// Overdue reports whether the time to decide has passed.
func (c *Call) Overdue(now time.Time) bool {
	return !c.Expires().IsZero() && !now.Before(c.ExpiresAt)
}

// RetriesUnasked reports whether the call is tried again, unasked, if its latest
// attempt is lost.
func (c *Call) RetriesUnasked() bool {
	return c.Safety != Unsafe && len(c.Attempts)-c.Asks < MaxAttempts
}

// LastAttempt returns the id of the latest attempt, if any.
func (c *Call) LastAttempt() string {
	if len(c.Attempts) == 0 {
		return ""
	}
	return c.Attempts[len(c.Attempts)-1]
}
