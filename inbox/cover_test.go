package inbox_test

import (
	"context"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

func (o *office) rule(verdict signoff.Verdict) {
	o.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) { return verdict, nil }
}

func (o *office) delegate(user, to string) {
	o.Helper()
	o.post(user, "/v1/delegations", fmt.Sprintf(`{"to":%q,"until":"7d"}`, to)).is(200)
}

// delegations lists all that are in force.
func (o *office) delegations() (text string) {
	o.Helper()
	all, err := o.runner.Ledger.View(ledger.Scope{AllApps: true, AllRuns: true}).Delegations(o.Context())
	o.ok(err)
	for _, d := range all {
		text += d.To + " for " + d.From + ";"
	}
	return text
}

func (o *office) proposeAs(agent string) ledger.Call {
	o.Helper()
	return decode[ledger.Call](o.post(agent, "/v1/calls", `{"tool":"wire","args":{"amount":40}}`).is(201))
}

// waitFor checks what the queue and the API say waits for a user.
func (o *office) waitFor(user string, calls ...ledger.Call) {
	o.Helper()
	o.get(user, "/?mine=on").listsCalls(calls...)
	listed := decode[struct{ Items []ledger.Call }](o.get(user, "/v1/calls?mine=true").is(200)).Items
	o.equal(len(listed), len(calls))
}

// escalated returns a call whose further approvers count by now.
func (o *office) escalated(to string) ledger.Call {
	o.Helper()
	o.rule(signoff.Ask("").NeedsQuorum(ledger.Quorum{Count: 1, Approvers: []string{"eve"}, EscalateAfter: time.Millisecond, EscalateTo: []string{to}}))
	call := o.ask(`{"amount":3}`)
	time.Sleep(2 * time.Millisecond)
	o.ok(o.runner.Ledger.Sweep(o.Context()))
	return call
}

// fillCover gives ann cover, someone to cover for and a call to confirm, and returns the pages that show those.
func (o *office) fillCover() []string {
	o.delegate("fay", "ann")
	o.delegate("ann", "bob")
	escalated := o.escalated("group:finance")
	o.rule(signoff.Ask("it is over the usual limit").RemindsEvery(4 * time.Hour).NeedsQuorum(ledger.Quorum{
		Count: 2, Approvers: []string{"group:finance", "eve"}, EscalateAfter: 24 * time.Hour, EscalateTo: []string{"owner"},
	}))
	covered := o.proposeAs("vics-agent")
	o.submit("eve", "/calls/ID", covered, "action", "approve").is(200)
	usual := o.runner.Policy
	o.runner.Policy = func(ctx context.Context, call signoff.Call) (signoff.Verdict, error) {
		if call.AgentOwner == "ann" {
			return signoff.Confirm("Shall I wire it?"), nil
		}
		return usual(ctx, call)
	}
	own := o.proposeAs("anns-agent")
	return []string{"/cover", "/", "/calls/" + covered.ID, "/calls/" + escalated.ID, "/calls/" + own.ID}
}

func TestAGroupsMemberAndTheirCoverAreOfferedTheVoteThatCounts(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.rule(signoff.Ask("").Needs(2, "group:finance", "bob"))
	call := o.ask(`{"amount":1}`)
	o.waitFor("fay", call)
	o.waitFor("ann")
	o.get("ann", "/calls/"+call.ID).is(200, "not among its approvers").lacks(`id="approve"`)

	o.delegate("fay", "ann")
	o.waitFor("ann", call)
	o.get("ann", "/calls/"+call.ID).is(200, "Approve for fay")
	o.get("ann", "/review?call="+call.ID).is(200, "You cover for fay", "Approve 1")
	o.submit("ann", "/review", call, "action", "approve", "call", call.ID, "digest "+call.ID, call.Digest).is(200, "You did so for fay")
	o.waitFor("ann")
	o.waitFor("fay")
	o.get("fay", "/calls/"+call.ID).is(200, "ann has voted for you", "Approved so far byann for fay")

	o.submit("bob", "/calls/ID", call, "action", "approve").is(200, "Approvedby ann for fay, bob", "ann for fay (group:finance) voted to approve it")
	o.get("viewer", "/history?decider=fay").is(200, "Approved by ann for fay, bob").listsCalls(call)
	o.get("viewer", "/runs/"+call.Run).is(200, "by ann for fay (group:finance)").lacks("choir")
	o.get("viewer", "/history.csv").is(200, `"2 of group:finance, bob"`, `""for"":""fay""`)
	o.get("viewer", "/history.jsonl").is(200, `{"by":"ann","for":"fay","groups":["finance"]}`)
	o.follow("viewer", "/v1/events?after=0")(`"by":"ann","for":"fay"`)
}

func TestCoverRejectsAndRetriesUnderTheNameOfBoth(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.rule(signoff.Ask("").Needs(2, "group:finance", "bob"))
	o.delegate("fay", "ann")
	o.submit("ann", "/calls/ID", o.ask(`{"amount":1}`), "action", "reject").is(200, "Rejectedby ann for fay")

	call := o.ask(`{"amount":2,"memo":"lose"}`)
	call = o.resume(call, call.Approve().As("ann"), call.Approve().As("bob"))
	o.waitFor("ann", call)
	o.submit("ann", "/calls/ID", call, "action", "retry", "attempts", "1").is(200, "Votes to run it againann for fay")
	o.waitFor("ann")
	o.waitFor("bob", call)
}

func TestAnOwnerConfirmsInTheirOwnQueueAndCastsNoVote(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.rule(signoff.Ask("").Needs(1, "group:finance"))
	o.delegate("fay", "ann")
	asks := o.proposeAs("fays-agent")
	o.get("fay", "/calls/"+asks.ID).is(200, "You own the agent that asked", "The agent's ownerfay").lacks(`id="approve"`)
	o.get("fay", "/runs/"+asks.Run).is(200, "Started by laptop (agent's owner: fay)")
	o.waitFor("fay")
	o.waitFor("ann")
	o.submit("fay", "/calls/ID", asks, "action", "reject").is(200, "You rejected")

	o.rule(signoff.Confirm("Shall I?"))
	o.say("vic", "chat", `{"amount":9}`) // an end user confirms in their chat, and not in a queue
	own := o.proposeAs("vics-agent")
	o.get("viewer", "/").is(200, "Your agents wait for you", "Queue 1 waiting").listsCalls(own)
	o.get("ann", "/").is(200, "Nothing is waiting").lacks(own.ID, `class="count"`)
	o.submit("viewer", "/calls/ID", own, "action", "approve").is(200, "You confirmed this call")
	o.get("viewer", "/").lacks("Your agents wait")
	o.post("fays-agent", "/v1/runs", `{"input":"{}"}`).is(201, `"agent_owner":"fay"`)
}

func TestACardSaysWhenItRemindsAndEscalates(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	late := o.escalated("bob")
	o.rule(signoff.Ask("").RemindsEvery(time.Hour).NeedsQuorum(ledger.Quorum{Count: 1, Approvers: []string{"eve"}, EscalateAfter: time.Hour, EscalateTo: []string{"bob"}}))
	early := o.ask(`{"amount":1}`)
	o.get("bob", "/calls/"+early.ID).is(200, "Escalatesto bob, "+early.EscalatesAt.UTC().Format("2 Jan 2006, 15:04"), "RemindersNone so far; next", "not among")
	o.get("bob", "/calls/"+late.ID).is(200, "Escalatedto bob", "Needs1 of eve, bob", `id="approve"`)
	o.get("bob", "/runs/"+late.Run).is(200, "Escalated pay")
	o.waitFor("bob", late)

	o.rule(signoff.Ask("").RemindsEvery(time.Millisecond))
	reminded := o.ask(`{"amount":2}`)
	time.Sleep(2 * time.Millisecond)
	o.ok(o.runner.Ledger.Sweep(t.Context()))
	o.get("bob", "/calls/"+reminded.ID).is(200, "so far; next").lacks("None so far")
	o.get("bob", "/runs/"+reminded.Run).is(200, "Reminded the approvers of pay")
}

func TestADelegationIsCheckedAndIsItsGiversAlone(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	give := func(to, until string) answer {
		return o.submit("ann", "/cover", ledger.Call{}, "to", to, "until", until, "zone", "Asia/Tokyo")
	}
	give("Ann", "7d").is(422, "cover for themself", `value="Ann"`)
	give("group:finance", "7d").is(422, "not a group")
	give("bob", "2001-01-01").is(422, "has passed")
	give("bob", "91d").is(422, "90 days")
	give("bob", "1/2/2027").is(422, "cannot be read")
	give(" ", "7d").is(422, "Say who")
	o.equal(o.delegations(), "")
	o.get("ann", "/cover?did=give").lacks("in force")

	day := time.Now().AddDate(0, 0, 9).UTC()
	give("<b>bob", day.Format(time.DateOnly)).is(200, "is in force", "<b>bob covers for you until "+day.Format("2 Jan 2006")+", 14:59:59 UTC").lacks("<b>bob")
	everywhere := o.runner.Ledger.View(ledger.Scope{AllApps: true, AllRuns: true})
	o.ok(everywhere.Delegate(t.Context(), ledger.Delegation{From: "ann", To: "eve", Until: day}))
	o.delegate("ann", "bob")
	o.equal(o.delegations(), "bob for ann;")
	o.get("bob", "/cover").is(200, "You cover for", "ann until")
	o.get("eve", "/v1/delegations").is(200, `{"given":[],"received":[]}`)
	o.post("bob", "/v1/delegations/end", "").is(200, `"from":"ann"`)
	o.post("bob", "/v1/delegations", `{"from":"ann","to":"eve","until":"7d"}`).is(422, "from")
	o.post("ann", "/cover/end", url.Values{}.Encode()).is(303)
	o.equal(o.delegations(), "")
}

func TestATenantsApproverDelegatesOnlyThatTenantsCalls(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.rule(signoff.Ask("").Needs(1, "al"))
	theirs, other := o.ask(`{"amount":1}`, "acme"), o.ask(`{"amount":2}`)
	o.delegate("acme", "bob")
	o.waitFor("bob", theirs)
	o.submit("bob", "/calls/ID", other, "action", "approve").is(403)
	o.submit("bob", "/calls/ID", theirs, "action", "approve").is(200, "Approvedby bob for al")
}

func TestBrowserCoverIsGivenUsedAndEnded(t *testing.T) {
	o := newOffice(t)
	paths := o.fillCover()
	o.post("ann", "/v1/delegations/end", "").is(200)
	ann := o.seat("ann")
	ann.MoveToZone("Asia/Tokyo")
	ann.visit("/")
	ann.Sees("Your agents wait for you")
	ann.FitsEachWidth("cover-queue")
	ann.Click("#to-cover")
	ann.Sees("in Asia/Tokyo")
	ann.Fill("#to", "bob")
	ann.Eval(fmt.Sprintf("document.querySelector('#until').value = %q", time.Now().AddDate(0, 0, 9).Format(time.DateOnly)))
	ann.Click("#delegate")
	ann.Sees("bob covers for you")
	ann.Sees("59:59")
	ann.FitsEachWidth("cover")
	ann.Click("#end")
	ann.Sees("Nobody covers for you now")

	ann.visit(paths[2])
	ann.FitsEachWidth("cover-card")
	ann.Click("#approve")
	ann.Sees("by eve, ann for fay")
}

func TestBrowserAnOpenCardOffersTheVoteOnceItEscalates(t *testing.T) {
	o := newOffice(t)
	o.rule(signoff.Ask("").NeedsQuorum(ledger.Quorum{Count: 1, Approvers: []string{"eve"}, EscalateAfter: 50 * time.Millisecond, EscalateTo: []string{"bob"}}))
	call := o.ask(`{"amount":3}`)
	bob := o.seat("bob")
	bob.visit("/calls/" + call.ID)
	bob.Sees("not among its approvers")
	time.Sleep(time.Until(call.EscalatesAt))
	o.ok(o.runner.Ledger.Sweep(t.Context()))
	bob.Click("#approve")
	bob.Sees("You approved this call")
}
