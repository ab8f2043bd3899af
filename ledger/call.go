package ledger

import (
	"encoding/json"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// A State is where a call stands. It is a string, as it appears in JSON.
type State string

// The states of a call. The last seven are endings.
const (
	Pending   State = "pending"   // waits for a decision
	Held      State = "held"      // needs no approval, but waits for an earlier call of its turn
	Approved  State = "approved"  // will run when its run goes on
	Running   State = "running"   // is in its tool, or in an agent that has yet to answer
	External  State = "external"  // waits for a result from elsewhere: a caller, a person or a job
	Unknown   State = "unknown"   // may or may not have had its effect
	Succeeded State = "succeeded" // ran
	Failed    State = "failed"    // returned an error, or could not enter its tool
	Rejected  State = "rejected"  // was refused by a person or a rule
	Expired   State = "expired"   // was not decided in time
	Canceled  State = "canceled"  // had not run when its run was canceled
	Skipped   State = "skipped"   // was held behind a call that did not succeed

	HandedOver State = "handed_over" // was let through to its caller, which has not said how it went
)

// A Call is a snapshot of one tool call. Changing it changes nothing else.
type Call struct {
	ID    string `json:"id"`
	Run   string `json:"run"`
	Agent string `json:"agent"`
	// In an agent that was called as a tool, Path names the agents from the
	// outermost to Agent, and Parent is the id of that call.
	Path   []string `json:"path,omitempty"`
	Parent string   `json:"parent,omitempty"`
	Tool   string   `json:"tool"`
	// Source is where the tool acts: its command, folder or server.
	Source string `json:"source,omitempty"`
	// Server is the label of its MCP server, if any.
	Server string `json:"server,omitempty"`
	// ServerTool is that server's own name for the tool, if Tool had to spell it otherwise.
	ServerTool string `json:"server_tool,omitempty"`
	// Hosted means that the model's provider runs the call. It cannot be edited.
	Hosted bool `json:"hosted,omitempty"`
	// Shell means that a shell runs its argument "command".
	Shell bool `json:"shell,omitempty"`
	// Outside means that it was proposed with no agent of signoff's, and has a run to
	// itself. Remote means that its caller runs it too, once it has claimed it.
	Outside bool  `json:"outside,omitempty"`
	Remote  bool  `json:"remote,omitempty"`
	State   State `json:"state"`
	// Args is the JSON object that the tool gets, after any edit. It is nil
	// when the model's text is unusable, which is then in RawArgs.
	Args    json.RawMessage `json:"args"`
	RawArgs string          `json:"raw_args,omitempty"`
	// SecretArgs names the arguments that pages, commands, webhooks and traces mask.
	SecretArgs []string `json:"secret_args,omitempty"`
	// Edited means that an approver replaced the model's arguments.
	Edited bool `json:"edited,omitempty"`
	// Digest binds the arguments to the tool's name, source and schema, to Stamp, and
	// to the price that was quoted.
	Digest string `json:"digest"`
	// Reason says why the call asks or, if it is unknown, why that is so.
	Reason string `json:"reason"`
	// Rule names the rule or the budget that asked, allowed or denied, if it has a name.
	Rule string `json:"rule,omitempty"`
	// Priced means that the call has a cost, known or not.
	Priced bool `json:"priced,omitempty"`
	// Cost is the call's estimated price or, once reported, its real one. It is empty
	// if there is none or it is not known, as between an edit and the start.
	Cost money.Amount `json:"cost"`
	// Spent is what its attempts have cost or, if they have no result, may have. It
	// is empty before the first, and if that is not known.
	Spent money.Amount `json:"spent,omitempty"`
	// Budgets are those over the call, as they stood when the gate took it in or
	// last made it ask.
	Budgets []money.Balance `json:"budgets,omitempty"`
	// Preview is the tool's account of what would happen, made when the call
	// asked; an edit clears it. Stamp is the tool's note of what it looked at.
	Preview string `json:"preview,omitempty"`
	Stamp   string `json:"stamp,omitempty"`
	// Metadata came from the rule or the tool that asked.
	Metadata map[string]string `json:"metadata,omitempty"`
	// ProviderID is the model provider's id, which may be empty or repeated.
	ProviderID string `json:"provider_id,omitempty"`
	// Data is the caller's own data on the run.
	Data map[string]string `json:"data,omitempty"`
	// RequestedBy is who started the run.
	RequestedBy string `json:"requested_by"`
	// Requester and RequestNote are what the caller of an outside call said: whom it acts
	// for, and why.
	Requester   string `json:"requester,omitempty"`
	RequestNote string `json:"request_note,omitempty"`
	// PromptedBy names any others who had sent the run a message before the call was made.
	PromptedBy []string `json:"prompted_by,omitempty"`
	// RequestedAt is when the gate took the call in.
	RequestedAt time.Time `json:"requested_at"`
	// ExpiresAt is the deadline for a decision, a result or a claim, or zero for none.
	ExpiresAt time.Time `json:"expires_at"`
	// Quorums say who must approve the call, if a rule named approvers or a number
	// of them. Votes names those who have approved its present arguments.
	Quorums []Quorum `json:"quorums,omitempty"`
	Votes   []string `json:"votes,omitempty"`
	// RetryVotes names those who want an unknown call tried again. That takes its Quorums too.
	RetryVotes []string `json:"retry_votes,omitempty"`
	// Unjudged means that a rule written in Go failed on the call, as Reason says. Whoever
	// asked for such a call cannot approve it.
	Unjudged bool `json:"unjudged,omitempty"`
	// Repeats is the id of another call, with the same tool and arguments, that has already
	// run or may have. It is set on a pending call that a [Ledger] returns, or an approver gets.
	Repeats string `json:"repeats,omitempty"`
	// Approved means that a decision allowed the call, not only a rule.
	Approved bool `json:"approved,omitempty"`
	// DecidedBy is who approved or rejected the call: a name, or "rule". Under a quorum
	// it is the last to vote, and Votes names them all. Of a call that has run, it is who
	// approved that attempt, whatever became of a retry. Via says on what ground.
	DecidedBy string    `json:"decided_by"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	// Message is a rejection's text for the model. Note is for the record.
	Message string `json:"message,omitempty"`
	Note    string `json:"note,omitempty"`
	// DecisionMetadata is the [Decision.Metadata] of its latest decision.
	DecisionMetadata map[string]string `json:"decision_metadata,omitempty"`
	// Attempts counts the times that the call has entered its tool.
	Attempts int `json:"attempts,omitempty"`
	// IdempotencyKey is set from the first attempt on. It is the same in every
	// attempt, process and copy of the run. Pass it to services that take one.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	// Job is the handle that its tool gave back, to be polled.
	Job string `json:"job,omitempty"`
	// Result is the output of a call that succeeded, or the error of one that
	// failed.
	Result string `json:"result"`
	// ResolvedBy is who last resolved the call.
	ResolvedBy string `json:"resolved_by,omitempty"`
	// Conflict describes a late result that contradicts the recorded ending.
	Conflict string `json:"conflict,omitempty"`
	// AcknowledgedBy is who has seen to that.
	AcknowledgedBy string `json:"acknowledged_by,omitempty"`

	// Via is the ground on which it was approved or rejected, such as [ViaRule]. Under
	// [ViaStanding], Grant is the call on which DecidedBy gave the "always".
	Via   string `json:"via,omitempty"`
	Grant string `json:"grant,omitempty"`
	// ResolvedAt goes with ResolvedBy.
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
	// CanceledBy is who withdrew it, or canceled its run before it had ended.
	CanceledBy string `json:"canceled_by,omitempty"`
	// Trail lists all that anyone has done about it, oldest first.
	Trail []Act `json:"trail,omitempty"`
	// Charges say what each attempt has cost. They add up to Spent.
	Charges []Charge `json:"charges,omitempty"`
	// After an edit, ProposedArgs are the arguments as they were first, if those were usable.
	// ChangedArgs names the ones that now differ, secret or not.
	ProposedArgs json.RawMessage `json:"proposed_args,omitempty"`
	ChangedArgs  []string        `json:"changed_args,omitempty"`
	// Repricing means that a vote has edited it, and that a worker or a resume has yet to
	// work out its new Cost and Preview. That gives it a new Digest.
	Repricing bool `json:"repricing,omitempty"`

	// Conversation is the id of its run's. If the model made it while the same call still waited
	// there, it is skipped, and Joins names that one. Resembles names one that is much like it.
	Conversation string `json:"conversation,omitempty"`
	Joins        string `json:"joins,omitempty"`
	Resembles    string `json:"resembles,omitempty"`
	// Confirmer is the end user whose confirmation it needs, and ConfirmReason is for them to read.
	// While it is Confirming, it waits for them, and nobody else can decide. Unless it is
	// ConfirmOnly, someone else must then approve it.
	Confirmer     string `json:"confirmer,omitempty"`
	ConfirmReason string `json:"confirm_reason,omitempty"`
	Confirming    bool   `json:"confirming,omitempty"`
	ConfirmOnly   bool   `json:"confirm_only,omitempty"`

	// App is the name of the program whose run it is in.
	App string `json:"-"`
	// AgentOwner is the person who answers for the agent that started the run. They do not count in
	// a quorum. ForOwner means that the run has no other end user, so that they are its requester.
	AgentOwner string `json:"agent_owner,omitempty"`
	ForOwner   bool   `json:"for_owner,omitempty"`
	// Rules names every rule and budget that asks about it, if more than Rule do.
	Rules []string `json:"rules,omitempty"`
	// Ballots and RetryBallots are Votes and RetryVotes in full.
	Ballots      []Vote `json:"ballots,omitempty"`
	RetryBallots []Vote `json:"retry_ballots,omitempty"`
	// EscalatesAt is when further approvers will count, if it still waits then.
	EscalatesAt time.Time `json:"escalates_at,omitzero"`
	// Reminders counts those of its present wait, and RemindsAt is when the next is due.
	Reminders int       `json:"reminders,omitempty"`
	RemindsAt time.Time `json:"reminds_at,omitzero"`

	// CallerAgent and CallerConversation are what the caller of an outside call named its agent and
	// its conversation.
	CallerAgent        string `json:"caller_agent,omitempty"`
	CallerConversation string `json:"caller_conversation,omitempty"`
	// ResultJSON is Result, if its caller reported that as JSON and it was stored whole.
	ResultJSON json.RawMessage `json:"result_json,omitempty"`
	// Marked holds the parts of a shell's command line that made it ask, if the rest would have passed.
	Marked []Span `json:"marked,omitempty"`
}

// A Span is a part of a text, and its place there in bytes.
type Span struct {
	Start int    `json:"start"`
	Text  string `json:"text"`
}

// Like describes the commands that an "always" approval of a shell's call would cover, as
// in "git status …". It is empty for any other tool's call.
func (c Call) Like() string { return journal.CommandPattern(c.Shell, string(c.Args)) }

// AlwaysSpans names what an "always" on the call would last for: "run" or "conversation". It is
// empty if there can be none, as for a call from outside that names no conversation.
func (c Call) AlwaysSpans() string {
	switch {
	case !c.Outside:
		return "run"
	case c.CallerConversation != "":
		return "conversation"
	}
	return ""
}

// MarshalJSON writes null for a cost, an expiry, a decider or a result that the
// call does not have.
func (c Call) MarshalJSON() ([]byte, error) {
	type fields Call
	return marshal(struct {
		fields
		RawArgs   *string       `json:"raw_args,omitempty"`
		Cost      *money.Amount `json:"cost"`
		ExpiresAt *time.Time    `json:"expires_at"`
		DecidedBy *string       `json:"decided_by"`
		Result    *string       `json:"result"`
	}{
		fields(c),
		when(c.Args == nil, c.RawArgs),
		when(c.Cost != "", c.Cost),
		when(!c.ExpiresAt.IsZero(), c.ExpiresAt),
		when(c.DecidedBy != "", c.DecidedBy),
		when(c.State == Succeeded || c.State == Failed, c.Result),
	})
}

func when[T any](present bool, value T) *T {
	if !present {
		return nil
	}
	return &value
}

// marshal is json.Marshal, but leaves it to the outer encoder whether to escape
// HTML.
func marshal(v any) ([]byte, error) {
	return jsonv2.Marshal(v, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
}
