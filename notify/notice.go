package notify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// The types of notice.
const (
	Waiting   = "call.waiting"   // it needs a decision, asks anew, or needs a result that is no job's
	Reminder  = "call.reminder"  // it still waits
	Escalated = "call.escalated" // further approvers may now decide on it
	Decided   = "call.decided"   // someone approved, rejected or settled it
	Expired   = "call.expired"   // nobody answered in time
	Canceled  = "call.canceled"  // someone canceled it before it had begun
	Unknown   = "call.unknown"   // its outcome became unknown

	Changed = "call.changed" // any other news of it, for an [Updater] alone
	Test    = "test"         // it is from [TestNotice], and about no real call
)

// Events lists the types of notice that a [Route] can choose among.
func Events() []string {
	return []string{Waiting, Reminder, Escalated, Decided, Expired, Canceled, Unknown}
}

// ParseEvent returns the one of [Events] that has a name, which may leave out its "call.".
func ParseEvent(name string) (string, error) {
	kind := "call." + strings.TrimPrefix(name, "call.")
	if slices.Contains(Events(), kind) {
		return kind, nil
	}
	return "", fmt.Errorf("there is no event %.40q; %suse one of %s", name, spelling.Guess(kind, Events()), strings.Join(Events(), ", "))
}

// A Notice tells of something that happened to a call. Its secret arguments are masked. Its JSON
// is the body of a webhook, and is the same at each try.
type Notice struct {
	// ID is the same at each try, so that a receiver can drop repeats.
	ID        string    `json:"-"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Text is a sentence in Markdown, with the URL on a line of its own. What a model or a user
	// wrote is in it only as [Code].
	Text string `json:"text"`
	// Plain is Text for where no markup is read: others' words are in it as [Quote], and it has no
	// URL. It is empty in a notice that an earlier version queued.
	Plain string `json:"-"`
	// URL leads to the call's card, which takes a sign-in and changes nothing by being opened.
	URL string `json:"url,omitempty"`
	// Data is the call as it stood when the notice was queued, which may be later than Timestamp.
	Data Summary `json:"data"`
	// Call is the whole call, as it is at this try. It is zero if the call has been pruned, or
	// cannot be read.
	Call ledger.Call `json:"-"`

	// delegations are those in force at this try, if the notice asks for votes.
	delegations []ledger.Delegation
}

// Asks reports whether the notice asks its reader to act, and is not only news.
func (n Notice) Asks() bool {
	return n.Type == Waiting || n.Type == Reminder || n.Type == Escalated || n.Type == Unknown
}

// Spares reports whether the notice asks for something that a person cannot give, as when they
// requested the call, or have voted on it, or someone has voted for them.
func (n Notice) Spares(p ledger.Person) bool {
	if !n.Asks() || n.Call.ID == "" {
		return false
	}
	p.Covers = slices.Concat(p.Covers, n.delegations)
	if !slices.Contains(desk.WaitingStates, n.Call.State) {
		_, err := n.Call.MayDecideAs(p, ledger.Approve)
		return err != nil
	}
	castAsCover := func(v ledger.Vote) bool { return v.By == p.Name && v.For != "" }
	return !desk.Awaits(n.Call, p) || slices.ContainsFunc(desk.OpenVotes(n.Call), castAsCover)
}

// A Summary is the part of a [ledger.Call] that says what it is about, under the same names. It
// leaves out arguments over 16 KiB.
type Summary struct {
	ID          string            `json:"id"`
	Run         string            `json:"run"`
	Agent       string            `json:"agent"`
	Tool        string            `json:"tool"`
	State       ledger.State      `json:"state"`
	Args        json.RawMessage   `json:"args,omitempty"`
	Digest      string            `json:"digest"`
	Reason      string            `json:"reason,omitempty"`
	Cost        money.Amount      `json:"cost,omitempty"`
	ExpiresAt   time.Time         `json:"expires_at,omitzero"`
	Data        map[string]string `json:"data,omitempty"`
	Quorums     []ledger.Quorum   `json:"quorums,omitempty"`
	DecidedBy   string            `json:"decided_by,omitempty"`
	Via         string            `json:"via,omitempty"`
	Votes       []string          `json:"votes,omitempty"`
	ResolvedBy  string            `json:"resolved_by,omitempty"`
	CanceledBy  string            `json:"canceled_by,omitempty"`
	RequestedBy string            `json:"requested_by,omitempty"`
	Requester   string            `json:"requester,omitempty"`
	AgentOwner  string            `json:"agent_owner,omitempty"`
	Rule        string            `json:"rule,omitempty"`
	Ballots     []ledger.Vote     `json:"ballots,omitempty"`
	// Approvers are the people and groups that its quorums name, with any who have been escalated
	// to, and those who cover for them. It is empty if any approver may decide.
	Approvers []string `json:"approvers,omitempty"`
}

// maxArgs is the size above which a notice leaves the arguments to the card.
const maxArgs = 16 << 10

func newSummary(c ledger.Call, approvers []string) Summary {
	s := Summary{
		ID: c.ID, Run: c.Run, Agent: c.Agent, Tool: c.Tool, State: c.State, Args: c.Args, Digest: c.Digest,
		Reason: fmt.Sprintf("%.1000s", c.Reason), Cost: c.Cost, ExpiresAt: c.ExpiresAt, Data: c.Data, Quorums: c.Quorums,
		DecidedBy: c.DecidedBy, Via: c.Via, Votes: c.Votes, ResolvedBy: c.ResolvedBy, CanceledBy: c.CanceledBy,
		RequestedBy: c.RequestedBy, Requester: c.Requester, AgentOwner: c.AgentOwner, Rule: c.Rule, Ballots: c.Ballots, Approvers: approvers,
	}
	if len(c.Args) > maxArgs {
		s.Args = nil
	}
	return s
}

// TestNotice returns a notice to try a channel's Send with. It links to the inbox, if that is given.
func TestNotice(inboxURL string) Notice {
	n := Notice{ID: ids.New("msg"), Type: Test, Timestamp: time.Now().UTC(), Text: "This is a test of signoff's notices. Nothing waits for you."}
	n.Plain = n.Text
	return n.linkedTo(inboxURL)
}

func (n Notice) linkedTo(url string) Notice {
	if url != "" {
		n.URL, n.Text = url, n.Text+"\n"+url
	}
	return n
}

// noticeTypes returns the types of notice that a change calls for.
func noticeTypes(e desk.Change) (types []string) {
	switch {
	case e.Type == ledger.EventCallResolved, e.Via == ledger.ViaDecision, isDecline(e):
		types = append(types, Decided)
	case e.Type == ledger.EventCallReminded:
		types = append(types, Reminder)
	case e.Type == ledger.EventCallEscalated:
		types = append(types, Escalated)
	case e.Type == ledger.EventCallExpired:
		types = append(types, Expired)
	case e.Became == ledger.Canceled:
		types = append(types, Canceled)
	}
	isJob := e.Type == ledger.EventCallDeferred && e.Attempt != ""
	switch {
	case e.Became == ledger.Pending, e.Became == ledger.External && !isJob:
		types = append(types, Waiting)
	case e.Became == ledger.Unknown:
		types = append(types, Unknown)
	}
	return types
}

// isDecline reports whether a change is a requester's own rejection of their call.
func isDecline(e desk.Change) bool {
	return e.Type == ledger.EventCallRejected && e.Via == ledger.ViaConfirmation
}

// concernsStaff reports whether a notice is to be sent. A call that only its requester was asked about
// is no news to anyone else, unless its outcome is in doubt.
func concernsStaff(kind string, e desk.Change, c desk.Call) bool {
	endedUnseen := kind == Expired || kind == Canceled || isDecline(e)
	return !endedUnseen || !c.OnlyRequesterAsked
}
