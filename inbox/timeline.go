package inbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// A timeline is a page of a run's events, in words.
type timeline struct {
	*desk.Transcript
	Steps []step
	// Earlier is what to give as before for the page ahead of this one, if there is one.
	Earlier string
}

// CanResume reports whether the run has failed, or waits to be tried again.
func (t timeline) CanResume() bool { return t.Status == ledger.StatusFailed || !t.NextTry.IsZero() }

// CanCancel reports whether the run may still go on.
func (t timeline) CanCancel() bool {
	return t.Status != ledger.StatusDone && t.Status != ledger.StatusCanceled
}

type step struct {
	At time.Time
	// Tone colours it: good, bad, wait or none.
	What, Tone     string
	By, Call, Tool string
	// Grant is the call on which the "always" was given that decided this one.
	Grant string
	// Model took the turn, and used these tokens.
	Model      string
	Usage      model.Usage
	Cost       money.Amount
	Args, Text string
	Note       string
	Said       []messagePart
}

// phrases words the events that a person would want to know of.
var phrases = map[string]step{
	ledger.EventRunStarted:       {What: "Started"},
	ledger.EventRunFinished:      {What: "Finished", Tone: "good"},
	ledger.EventRunFailed:        {What: "The run failed", Tone: "bad"},
	ledger.EventRunCanceled:      {What: "The run was canceled", Tone: "bad"},
	ledger.EventRunPaused:        {What: "Paused", Tone: "wait"},
	ledger.EventRunReleased:      {What: "Handed back to the workers", Tone: "wait"},
	ledger.EventInput:            {What: "Message"},
	ledger.EventModelReplied:     {What: "The model replied"},
	ledger.EventAgentChanged:     {What: "Handed off"},
	ledger.EventHostedRan:        {What: "The provider ran"},
	ledger.EventAnswerRefused:    {What: "An answer did not fit"},
	ledger.EventStandingSet:      {What: "Decided for always"},
	ledger.EventStandingRevoked:  {What: "Ended the always on"},
	ledger.EventCallRequested:    {What: "Requested"},
	ledger.EventCallHeld:         {What: "Held", Tone: "wait"},
	ledger.EventCallVoted:        {What: "Vote on", Tone: "good"},
	ledger.EventCallReminded:     {What: "Reminded the approvers of", Tone: "wait"},
	ledger.EventCallEscalated:    {What: "Escalated", Tone: "wait"},
	ledger.EventCallConfirmed:    {What: "Confirmed", Tone: "good"},
	ledger.EventRunContinued:     {What: "Its conversation went on in a later run"},
	ledger.EventHistoryShortened: {What: "Shortened what the model is sent"},
	ledger.EventCallRepriced:     {What: "Worked out the edit of"},
	ledger.EventCallApproved:     {What: "Approved", Tone: "good"},
	ledger.EventCallRejected:     {What: "Rejected", Tone: "bad"},
	ledger.EventCallReopened:     {What: "Asked again about", Tone: "wait"},
	ledger.EventCallAsked:        {What: "Asked first about", Tone: "wait"},
	ledger.EventCallExpired:      {What: "Expired", Tone: "bad"},
	ledger.EventCallSkipped:      {What: "Skipped"},
	ledger.EventCallCanceled:     {What: "Canceled"},
	ledger.EventCallRefused:      {What: "Refused", Tone: "bad"},
	ledger.EventCallStarted:      {What: "Began"},
	ledger.EventCallWithdrawn:    {What: "Withdrew"},
	ledger.EventCallSucceeded:    {What: "Result of", Tone: "good"},
	ledger.EventCallFailed:       {What: "Error from", Tone: "bad"},
	ledger.EventCallLost:         {What: "Lost track of", Tone: "bad"},
	ledger.EventCallDeferred:     {What: "Awaiting the result of", Tone: "wait"},
	ledger.EventCallEntered:      {What: "Entered"},
	ledger.EventCallReturned:     {What: "Returned from"},
	ledger.EventCallResolved:     {What: "Settled"},
	ledger.EventCallSettled:      {What: "Settled a charge of"},
	ledger.EventCallAcknowledged: {What: "Acknowledged the conflict on"},
}

const maxSteps = 200

func (r *request) timeline() error {
	run, err := r.Transcript(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	view := timeline{Transcript: run}
	before, err := strconv.Atoi(r.Form.Get("before"))
	if err != nil || before < 1 || before > run.Len {
		before = run.Len + 1
	}
	for seq := before - 1; seq >= 1; seq-- {
		if len(view.Steps) == maxSteps {
			view.Earlier = strconv.Itoa(seq + 1)
			break
		}
		if s, shown := stepOf(run, run.Event(seq)); shown {
			view.Steps = append(view.Steps, s)
		}
	}
	slices.Reverse(view.Steps)
	r.refreshFrom(r.URL.RequestURI(), run.ID)
	return r.show("timeline", "Run of "+run.Agent, view)
}

// answerOf returns which way a requester's answer went.
func answerOf(e ledger.Event) ledger.Action {
	if e.Type == ledger.EventCallRejected {
		return ledger.Reject
	}
	return ledger.Approve
}

func stepOf(run *desk.Transcript, e ledger.Event) (step, bool) {
	s, shown := phrases[e.Type]
	s.At, s.By, s.Tool, s.Cost, s.Note = e.At, desk.DescribeActor(e), cmp.Or(e.Tool, e.Agent), e.Cost, e.Note
	s.Model, s.Usage = e.Model, e.Usage
	if run.ToolOf(e.Call) != "" {
		s.Call, s.Tool = e.Call, run.ToolOf(e.Call)
	}
	s.Args, s.Text = shorten(cmp.Or(string(e.Args), e.RawArgs)), shorten(e.Text)
	switch {
	case e.Via == ledger.ViaConfirmation:
		s.What = capitalize(desk.Verb(answerOf(e), e.Via))
	case e.Action == ledger.Withdraw:
		s.What = "Withdrew"
	case e.Type == ledger.EventRunContinued:
		s.By = ""
	case e.Type == ledger.EventInput && e.By == desk.ByRule:
		s.What, s.By, e.Messages = "Told the model that an earlier call has ended", "", nil
	case e.Type == ledger.EventRunFinished && run.Continued && e.Text == "":
		s.What = "Its calls have ended"
	case e.Type == ledger.EventCallApproved && s.Args != "":
		s.What = "Edited and approved"
	case e.Type == ledger.EventCallVoted && s.Args != "":
		s.What = "Edit and vote on"
	case e.Type == ledger.EventCallVoted && e.Action == ledger.Retry:
		s.What = "Vote for another attempt at"
	case e.Type == ledger.EventCallResolved && e.Action == ledger.Retry:
		s.What = "Asked for another attempt at"
	case e.Type == ledger.EventRunReleased:
		shown = e.Text != "" // otherwise a worker has only let go of it
		if e.By != "" {
			s.What, s.Text = "Resumed", ""
		}
	case e.Type == ledger.EventModelReplied:
		s.Tool = "" // its agent, which the model's name says more than
	case e.Type == ledger.EventRunFinished:
		last, _ := run.Conversation(desk.Call{}, 1)
		if len(last) > 0 && last[0].Text() == e.Text {
			s.Text = "" // the agent has just said it
		}
	case e.Via == ledger.ViaRule && e.Rule != "":
		s.By = e.Rule
	case e.Via == ledger.ViaStanding:
		s.By, s.Grant = "the “always” of "+e.By, e.Grant
	case e.Via == ledger.ViaRepeat:
		s.By, s.What = "", "Rejected a repeat of"
	case e.Action != "":
		s.Text = strings.TrimSuffix(capitalize(string(e.Action))+": "+s.Text, ": ")
	}
	for _, m := range e.Messages[max(len(e.Messages)-maxMessages, 0):] {
		for _, p := range m.Parts {
			said := newMessagePart(m.Role, p)
			hasOwnStep := m.Role == model.Tool || p.Call != nil && run.ToolOf(p.Call.ID) != ""
			if said.Text != "" && !hasOwnStep {
				s.Said = append(s.Said, said)
			}
		}
	}
	saysNothing := e.Messages != nil && s.Said == nil && s.Text == "" && s.Call == ""
	if saysNothing && e.Type != ledger.EventModelReplied {
		return s, false
	}
	return s, shown
}
