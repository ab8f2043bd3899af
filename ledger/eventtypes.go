package ledger

// The values of [Event.Type], with what each says and the fields of [Event] that it sets.
//
// Where the end user's word is enough, a confirmation is an EventCallApproved with
// [ViaConfirmation]. A vote for a retry is an EventCallVoted with the Action [Retry], and the last
// such vote leads to an EventCallResolved. Requests and decisions also carry any Metadata, and
// decisions any Note.
const (
	EventRunStarted       = "run.started"       // By started it
	EventRunResumed       = "run.resumed"       // By resumed it
	EventRunPaused        = "run.paused"        // it waits; Text says why
	EventRunReleased      = "run.released"      // its process let it go; Text says why
	EventRunFinished      = "run.finished"      // Text is its output
	EventRunFailed        = "run.failed"        // Text is its error
	EventRunCanceled      = "run.canceled"      // By canceled it
	EventInput            = "input"             // Messages are the user's
	EventModelReplied     = "model.replied"     // Messages, Model, Usage and any Cost
	EventAgentChanged     = "agent.changed"     // Agent took over in a handoff
	EventHostedRan        = "hosted.ran"        // the provider ran Tool unasked, with Args; Text is the result
	EventToolDefined      = "tool.defined"      // Tool with its source and schema, once a run
	EventStandingSet      = "standing.set"      // By gave an "always" for Tool; Text has any bounds
	EventStandingRevoked  = "standing.revoked"  // By ended it
	EventAnswerHeld       = "answer.held"       // a typed answer waits for its turn's calls
	EventAnswerRefused    = "answer.refused"    // why a typed answer does not fit
	EventCallRequested    = "call.requested"    // Args, Digest, Cost, Preview and Rule; Text says why it asks
	EventCallHeld         = "call.held"         // it waits for an earlier call of its turn
	EventCallVoted        = "call.voted"        // By voted on Digest; an approval follows the last vote
	EventCallApproved     = "call.approved"     // By, Via, Digest, and the Args of any edit
	EventCallRejected     = "call.rejected"     // By, Via, Digest; Text is the message
	EventCallReopened     = "call.reopened"     // it asks again, with the fields of a request
	EventCallExpired      = "call.expired"      // nobody decided in time
	EventCallSkipped      = "call.skipped"      // it will not run
	EventCallCanceled     = "call.canceled"     // it was ended before it ran
	EventCallRefused      = "call.refused"      // why it could not enter its tool
	EventCallStarted      = "call.started"      // Attempt, the Digest that ran, and the reserved Cost
	EventCallSucceeded    = "call.succeeded"    // Attempt and any reported Cost; Text is the result
	EventCallFailed       = "call.failed"       // Attempt and any reported Cost; Text is the error
	EventCallLost         = "call.lost"         // the outcome of Attempt is unknown
	EventCallAsked        = "call.asked"        // its tool asked, with the fields of a request
	EventCallWithdrawn    = "call.withdrawn"    // why a hosted call's approval was not taken
	EventCallDeferred     = "call.deferred"     // it waits for a result, with any job's handle
	EventCallEntered      = "call.entered"      // Agent was called as a tool, with Messages
	EventCallReturned     = "call.returned"     // that agent answered
	EventCallResolved     = "call.resolved"     // By said how Attempt ended, in Action
	EventCallTold         = "call.told"         // what the model read ahead of the tool's own result
	EventCallRepriced     = "call.repriced"     // the new Digest, Cost and Preview after a vote edited it
	EventCallConfirmed    = "call.confirmed"    // By confirmed it, and staff have yet to approve
	EventRunContinued     = "run.continued"     // the next run of its conversation began
	EventHistoryShortened = "history.shortened" // Text is any summary that the model is sent from now on
	EventCallSettled      = "call.settled"      // By said that Charge had this Cost
	EventCallAcknowledged = "call.acknowledged" // By has seen to its conflict
	EventCallReminded     = "call.reminded"     // its approvers are reminded
	EventCallEscalated    = "call.escalated"    // further approvers may now vote
	EventCallHandedOver   = "call.handed_over"  // the caller of Attempt may never report
)
