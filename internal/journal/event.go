package journal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/mcp/connection"
	"github.com/signoff-go/signoff/internal/shorten"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// A Type names a kind of event. The names are stored, so they never change.
type Type string

// The events, with the fields that each uses besides Type, At and By. Those
// about a conversation also name their Thread, and news of an attempt may have
// the Cost that its tool reported, with a Reserve if it had none.
const (
	RunStarted   Type = "run.started"  // Start, Limits, Trace
	RunResumed   Type = "run.resumed"  // Holder takes the lease; Limits replaces those that it sets; Trace; Key of a claim
	RunPaused    Type = "run.paused"   // Until is its calls' first deadline; Keeper
	RunReleased  Type = "run.released" // Text says why; Until delays a retry
	RunFinished  Type = "run.finished" // Text is the output
	RunFailed    Type = "run.failed"   // Text is the error; Outcome is rejected if the provider flagged the content
	RunCanceled  Type = "run.canceled"
	RunContinued Type = "run.continued" // the next run of its conversation begins

	Input        Type = "input"         // Messages; in a conversation, their Key, or a Relay
	ModelReplied Type = "model.replied" // Messages holds the turn; Model, Usage; Agent and Reserve if it has a price; SecretArgs; Text says why if it is not used; Outcome is failed for a slip, and unknown if it broke off
	AgentChanged Type = "agent.changed" // Start's Agent and Instructions, after a handoff
	HostedRan    Type = "hosted.ran"    // Tool, Args, Text and Outcome of a call that the provider ran unasked
	ToolDefined  Type = "tool.defined"  // Tool

	HistoryShortened Type = "history.shortened" // Shortening says what the model is sent from now on

	StandingSet     Type = "standing.set"     // Call it was given on; Standing
	StandingRevoked Type = "standing.revoked" // Call it was given on; Note

	AnswerHeld    Type = "answer.held"    // Call that gave it; Text is the output, if the turn's other calls succeed
	AnswerRefused Type = "answer.refused" // Text says why it does not fit its type

	CallRequested Type = "call.requested" // Call, Request, Digest
	CallHeld      Type = "call.held"      // Call
	CallVoted     Type = "call.voted"     // Call, Digest shown, Args if edited, Note, Metadata; for a retry, Action and Attempt
	CallApproved  Type = "call.approved"  // Call, Via, Digest shown, Args if edited, Note, Metadata, Rule, Grant
	CallRejected  Type = "call.rejected"  // Call, Via, Digest shown, Text for the model, Typed, Note, Metadata, Rule
	CallReopened  Type = "call.reopened"  // Call, Request's salt and terms, Digest
	CallExpired   Type = "call.expired"   // Call
	CallSkipped   Type = "call.skipped"   // Call; Text says why, unless an earlier call did not succeed
	CallCanceled  Type = "call.canceled"  // Call; Action if it was withdrawn
	CallRefused   Type = "call.refused"   // Call; Text says why it cannot enter its tool
	CallStarted   Type = "call.started"   // Call, Attempt, Digest, Safety of the tool now, Reserve
	CallSucceeded Type = "call.succeeded" // Call, Attempt, Text, Files
	CallFailed    Type = "call.failed"    // Call, Attempt, Text
	CallLost      Type = "call.lost"      // Call, Attempt; Text says why its outcome is unknown
	CallAsked     Type = "call.asked"     // Call, Attempt that had no effect; Request holds a new salt and what is shown
	CallWithdrawn Type = "call.withdrawn" // Call, Attempt that never reached its tool; Text says why
	CallDeferred  Type = "call.deferred"  // Call; Attempt and its job in Text, if it started one, or else Reserve; Until is its expiry
	CallEntered   Type = "call.entered"   // Call, Digest, Start's Agent and Instructions, Messages: it begins a thread
	CallReturned  Type = "call.returned"  // Call to an agent or a handoff; Text; Outcome if it failed
	CallResolved  Type = "call.resolved"  // Call, Attempt, Action, Text, Note, Metadata, Cost
	CallTold      Type = "call.told"      // Call; Text is what the model reads before its result; Outcome and Files if it never met the gate

	CallRepriced     Type = "call.repriced"     // Call that a vote edited; Request's terms, Digest. The vote stands
	CallConfirmed    Type = "call.confirmed"    // Call that others have yet to approve; Via, Digest shown, Args if edited
	CallSettled      Type = "call.settled"      // Call, Charge, Cost, Note
	CallAcknowledged Type = "call.acknowledged" // Call whose conflict has been seen to; Note
	CallReminded     Type = "call.reminded"     // Call that still waits
	CallEscalated    Type = "call.escalated"    // Call; its quorums whose time has come take further approvers
	CallHandedOver   Type = "call.handed_over"  // Call, Attempt of which its caller may say no more
)

// Types lists them all. An event of any other type is from a newer version.
var Types = []Type{
	RunStarted, RunResumed, RunPaused, RunReleased, RunFinished, RunFailed, RunCanceled,
	Input, ModelReplied, AgentChanged, HostedRan, ToolDefined, StandingSet, StandingRevoked,
	AnswerHeld, AnswerRefused, CallRequested, CallHeld, CallVoted, CallApproved, CallRejected,
	CallReopened, CallExpired, CallSkipped, CallCanceled, CallRefused, CallStarted, CallSucceeded,
	CallFailed, CallLost, CallAsked, CallWithdrawn, CallDeferred, CallEntered, CallReturned,
	CallResolved, CallTold, CallRepriced, CallSettled, CallAcknowledged, CallConfirmed,
	RunContinued, HistoryShortened, CallReminded, CallEscalated, CallHandedOver,
}

// An Event is one fact about a run. Once added it is never changed.
//
// It holds only strings and small integers, JSON from outside included, so that
// a saved run keeps its meaning and its hash through any JSON encoder. Its fields,
// and those of all that it holds, are hashed in this order, which must not change.
type Event struct {
	Type Type      `json:"type"`
	At   time.Time `json:"at"`
	By   string    `json:"by,omitzero"`

	// Thread is the call in whose agent the event happened, if not the outermost.
	Thread string `json:"thread,omitzero"`
	Start  *Start `json:"start,omitzero"`
	Holder string `json:"holder,omitzero"`
	Limits Limits `json:"limits,omitzero"`
	// Trace is the W3C traceparent of the span that the event was added in.
	Trace    string          `json:"trace,omitzero"`
	Until    time.Time       `json:"until,omitzero"`
	Messages []model.Message `json:"messages,omitempty"`
	Usage    model.Usage     `json:"usage,omitzero"`
	Tool     *Tool           `json:"tool,omitzero"`
	Standing *Standing       `json:"standing,omitzero"`

	Call    string   `json:"call,omitzero"`
	Request *Request `json:"request,omitzero"`
	Digest  string   `json:"digest,omitzero"`
	Via     Via      `json:"via,omitzero"`
	Action  Action   `json:"action,omitzero"`
	Args    string   `json:"args,omitzero"`
	Attempt string   `json:"attempt,omitzero"`
	Text    string   `json:"text,omitzero"`
	Note    string   `json:"note,omitzero"`

	Outcome model.Outcome `json:"outcome,omitzero"`
	Safety  Safety        `json:"safety,omitzero"`
	Files   []model.File  `json:"files,omitempty"`

	// Verbatim is the answer of an attempt's service, for a gateway to pass on.
	Verbatim string `json:"verbatim,omitzero"`

	Rule    string       `json:"rule,omitzero"`
	Reserve *Reservation `json:"reserve,omitzero"`
	Cost    money.Amount `json:"cost,omitzero"`

	Metadata map[string]string `json:"metadata,omitempty"`

	// Typed means that a person typed a rejection's Text.
	Typed bool `json:"typed,omitzero"`
	// Grant is the call on which the standing approval was given that this one follows.
	Grant string `json:"grant,omitzero"`
	// Keeper is the process whose connections hold the state of the run's servers.
	Keeper string `json:"keeper,omitzero"`
	// SecretArgs holds, by tool, the secret paths of the calls in a model's turn. The turn may be
	// stored, and shown, before they are requested.
	SecretArgs map[string][]string `json:"secret_args,omitempty"`
	// Model took a turn, for Agent.
	Model string `json:"model,omitzero"`
	Agent string `json:"agent,omitzero"`
	// Charge counts a call's holds from 1.
	Charge int `json:"charge,omitzero"`

	Key        string        `json:"key,omitzero"`
	Relay      *Relay        `json:"relay,omitzero"`
	Shortening *shorten.Plan `json:"shortening,omitzero"`

	// For is the person for whom By acts: whom they cover for, in a decision, or the owner of the
	// agent that starts or prompts a run. Groups are those under which a decision counted.
	For    string   `json:"for,omitzero"`
	Groups []string `json:"groups,omitempty"`
	// JSON means that a result's Text is a JSON value.
	JSON bool `json:"json,omitzero"`
}

// Limits bound a whole run. Zero means no bound.
type Limits struct {
	Turns  int `json:"turns,omitzero"`
	Calls  int `json:"calls,omitzero"`
	Tokens int `json:"tokens,omitzero"`
}

// Or returns l, with other's bound wherever it has none.
func (l Limits) Or(other Limits) Limits {
	return Limits{cmp.Or(l.Turns, other.Turns), cmp.Or(l.Calls, other.Calls), cmp.Or(l.Tokens, other.Tokens)}
}

// Safety says what repeating an attempt can do. Each value is safer than the
// one before.
type Safety int

// The degrees of safety.
const (
	Unsafe Safety = iota
	Idempotent
	ReadOnly
)

// Start is what is fixed about a run, or an agent's part in it, when it begins.
type Start struct {
	ID           string            `json:"id,omitzero"`
	App          string            `json:"app,omitzero"`
	Agent        string            `json:"agent"`
	Origin       string            `json:"origin,omitzero"`
	Instructions string            `json:"instructions,omitzero"`
	Data         map[string]string `json:"data,omitempty"`
	// SecretArgs holds, by tool, the secret paths of its calls that never meet the gate.
	SecretArgs map[string][]string `json:"secret_args,omitempty"`
	// Fingerprint sums up the request that started a run under a caller's key.
	Fingerprint string   `json:"fingerprint,omitzero"`
	Outside     *Outside `json:"outside,omitzero"`
	// Prompters are the others who started or prompted the runs that this one continues.
	Prompters []string `json:"prompters,omitempty"`
	// Link is its place in a conversation, if it is in one.
	Link *Link `json:"link,omitzero"`
	// ByAgent means that whoever started it is no end user.
	ByAgent bool `json:"by_agent,omitzero"`
	// Schema is what the caller of a call from outside says that its arguments must fit.
	Schema string `json:"schema,omitzero"`
}

// A Tool is the part of a tool that an approval is bound to. A run stores each
// once, however often it is called.
type Tool struct {
	Name   string `json:"name"`
	Source string `json:"source,omitzero"`
	Schema string `json:"schema,omitzero"`
}

// Hash identifies the definition.
func (t Tool) Hash() string { return ids.Sum("tool", t.Name, t.Source, t.Schema) }

// A Request is a call as the gate took it in.
type Request struct {
	ProviderID string `json:"provider_id,omitzero"`
	Args       string `json:"args,omitzero"`
	// Flaw says why Args cannot be read as an object.
	Flaw string `json:"flaw,omitzero"`
	Salt string `json:"salt,omitzero"`
	Terms
	// Amended means that Args are an approver's, which came with a history.
	Amended bool `json:"amended,omitzero"`
}

// Terms are what the gate made of a call. They are data so that deciding,
// expiring and taking over need no tool code.
type Terms struct {
	Tool     string `json:"tool"`
	Source   string `json:"source,omitzero"`
	ToolHash string `json:"tool_hash"`
	// ToolSeq is the number of the event that defines the tool.
	ToolSeq int `json:"tool_seq"`

	// Server is the label of the tool's server. Hosted means that the provider runs
	// the call there, and Shell that a shell runs its argument "command".
	Hosted bool   `json:"hosted,omitzero"`
	Server string `json:"server,omitzero"`
	Shell  bool   `json:"shell,omitzero"`

	// Remote means that its caller runs it, and has ClaimMillis, if set, to claim it once approved.
	Remote      bool  `json:"remote,omitzero"`
	ClaimMillis int64 `json:"claim_millis,omitzero"`

	// Cost is the price that was quoted. Unpriced means that there should be one.
	Cost     money.Amount `json:"cost,omitzero"`
	Unpriced bool         `json:"unpriced,omitzero"`
	// Budgets are those over the call, as its approver is shown them.
	Budgets []money.Balance `json:"budgets,omitempty"`

	// SecretArgs are the paths of the arguments that are not to be shown.
	SecretArgs []string `json:"secret_args,omitempty"`
	// Quorums must all be met for the call to be approved.
	Quorums []Quorum `json:"quorums,omitempty"`

	Question
	// Gated means that a person or a rule has to allow the call.
	Gated bool `json:"gated,omitzero"`
	// Blocks means that later calls of the turn that need no approval wait
	// for this one.
	Blocks bool `json:"blocks,omitzero"`

	// Format is the [Format] under which these terms were made. Format 1 left it out.
	Format int `json:"format,omitzero"`
	// ServerTool is the server's own name for the tool, if Tool spells it otherwise.
	ServerTool string `json:"server_tool,omitzero"`
	// AskRules identifies the ask rules that the call met.
	AskRules []string `json:"ask_rules,omitempty"`
	// Accounts are those that the call was to count against. Unlike Budgets, they outlast an edit.
	Accounts []Account `json:"accounts,omitempty"`
	// Follows are the earlier calls of an outside call's caller that may have changed its
	// server's state. Those of any other call are in its run.
	Follows []connection.Call `json:"follows,omitempty"`
	// Joins is the same call, and Resembles a similar one, that still waits in its conversation.
	Joins     string `json:"joins,omitzero"`
	Resembles string `json:"resembles,omitzero"`
}

// Format numbers what this version stores.
const Format = 2

// A Question is what an approver is shown beside the call itself.
type Question struct {
	Reason    string            `json:"reason,omitzero"`
	Rule      string            `json:"rule,omitzero"`
	ExpiresAt time.Time         `json:"expires_at,omitzero"`
	Metadata  map[string]string `json:"metadata,omitempty"`
	Preview   string            `json:"preview,omitzero"`
	// Stamp is the tool's own note of what Preview looked at.
	Stamp string `json:"stamp,omitzero"`

	// Lost holds the ids of the earlier calls to its server that the approver is told are
	// no longer in effect, and LostNote tells them so.
	Lost     []string `json:"lost,omitempty"`
	LostNote string   `json:"lost_note,omitzero"`
	// Unbound means that the call has asked again because of such calls, and will not again.
	Unbound bool `json:"unbound,omitzero"`
	// Individual means that no standing approval answers this question.
	Individual bool `json:"individual,omitzero"`
	// Failures says, by rule, how each failed on the present arguments. Unjudged means that
	// a Go function is among them, so that whoever asked for the call cannot approve it.
	Failures map[string]string `json:"failures,omitempty"`
	Unjudged bool              `json:"unjudged,omitzero"`
	// Confirmer is the end user who must confirm the call, and ConfirmReason what they are told.
	// ConfirmOnly means that nobody else has to approve it.
	Confirmer     string `json:"confirmer,omitzero"`
	ConfirmReason string `json:"confirm_reason,omitzero"`
	ConfirmOnly   bool   `json:"confirm_only,omitzero"`
	// RemindMillis is the time between reminders.
	RemindMillis int64 `json:"remind_millis,omitzero"`
	// OtherRules names the rules and budgets that ask about the call, besides Rule.
	OtherRules []string `json:"other_rules,omitempty"`
	// Marks are the parts of a shell's command line that made it ask, in order.
	Marks []Span `json:"marks,omitempty"`
}

// Why returns all that the approver is told of why the call asks.
func (q *Question) Why() string {
	why := []string{q.Reason}
	for _, rule := range slices.Sorted(maps.Keys(q.Failures)) {
		if !strings.Contains(q.Reason, q.Failures[rule]) {
			why = append(why, q.Failures[rule])
		}
	}
	why = append(why, q.LostNote)
	return strings.Join(slices.DeleteFunc(why, func(part string) bool { return part == "" }), "; ")
}

// Via says on what ground a call was approved or rejected.
type Via string

// The grounds.
const (
	ViaDecision Via = "decision" // a decision that names the call
	ViaStanding Via = "standing" // an earlier "always"
	ViaRepeat   Via = "repeat"   // the same call was just rejected
	ViaRule     Via = "rule"

	ViaConfirmation Via = "confirmation" // the answer of its requester, as the end user
)
