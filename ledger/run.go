package ledger

import (
	"context"
	"maps"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// A Status is where a run stands. It is a string, as it appears in JSON.
type Status string

// The statuses of a run.
const (
	StatusReady    Status = "ready"    // can go on, once it is resumed or a worker takes it
	StatusRunning  Status = "running"  // is held by a process
	StatusWaiting  Status = "waiting"  // can do nothing until someone decides
	StatusDone     Status = "done"     // has its output
	StatusFailed   Status = "failed"   // met a model error or a limit, and can be resumed
	StatusCanceled Status = "canceled" // was ended for good
)

// A Run sums up a run for those who decide. To go on with one, or to read its
// conversation, use signoff.Runner.
type Run struct {
	ID  string `json:"id"`
	App string `json:"app,omitempty"`
	// Agent started the run, and resumes it. After a handoff, CurrentAgent differs.
	Agent        string `json:"agent"`
	CurrentAgent string `json:"current_agent"`
	Status       Status `json:"status"`
	// Output is the answer of a run that is done.
	Output string `json:"output"`
	// Error says why the run failed, or why a worker will try it again.
	Error string `json:"error"`
	// Pending lists the calls that wait for someone.
	Pending []Call `json:"pending"`
	// Origin says where the run's agents are defined.
	Origin    string            `json:"origin,omitempty"`
	Data      map[string]string `json:"data,omitempty"`
	StartedBy string            `json:"started_by"`
	StartedAt time.Time         `json:"started_at"`
	UpdatedAt time.Time         `json:"updated_at"`
	// Turns and Usage count the replies and tokens of all the run's models. Turns leaves out
	// the requests that broke off, came too late or only made a summary.
	Turns int         `json:"turns"`
	Usage model.Usage `json:"usage"`
	// ModelCost is what the turns of its priced models have cost.
	ModelCost money.Amount `json:"model_cost,omitempty"`
	// NextTry is when a worker will try again after Error, and Retries how often one has
	// put the run off since its model last replied.
	NextTry time.Time `json:"next_try,omitzero"`
	Retries int       `json:"retries,omitempty"`
	// Conversation is the id of the one that it is part of. Continued means that a later run has
	// that now. If this one was still waiting then, it only sees its calls to their end, and has no output.
	Conversation string `json:"conversation,omitempty"`
	Continued    bool   `json:"continued,omitempty"`
	// Outside means that it is one call from outside, and has no model.
	Outside    bool   `json:"outside,omitempty"`
	CanceledBy string `json:"canceled_by,omitempty"`
	// AgentOwner is as in a [Call].
	AgentOwner string `json:"agent_owner,omitempty"`
}

// MarshalJSON writes null for an output or an error that the run does not have.
func (r Run) MarshalJSON() ([]byte, error) {
	type fields Run
	return marshal(struct {
		fields
		Output *string `json:"output"`
		Error  *string `json:"error"`
	}{fields(r), when(r.Status == StatusDone, r.Output), when(r.Error != "", r.Error)})
}

// summary returns a run as it may be shown.
func (v *View) summary(ctx context.Context, h journal.Head) (Run, error) {
	run := Run{
		ID: h.ID, App: h.App, Agent: h.Agent, CurrentAgent: h.Current, Status: Status(h.Status), Output: h.Output, Error: h.Error,
		Pending: []Call{}, Origin: h.Origin, Data: maps.Clone(h.Data),
		StartedBy: h.StartedBy, StartedAt: h.StartedAt, UpdatedAt: h.UpdatedAt, Turns: h.Turns, Usage: h.Usage,
		ModelCost: h.ModelCost, Outside: h.Outside != nil, CanceledBy: h.CanceledBy, AgentOwner: h.AgentOwner,
	}
	if h.Link != nil {
		run.Conversation, run.Continued = h.Link.ID, h.Continued
	}
	if !h.NextTry().IsZero() {
		run.NextTry, run.Retries = h.NextTry(), h.Retries
	}
	if h.Damage != nil {
		run.Error = h.Damage.Error()
	}
	if run.Output != "" || run.Error != "" {
		secrets := v.newMask()
		if err := secrets.ReadRun(ctx, h.ID); err != nil {
			return Run{}, err
		}
		run = secrets.Run(run)
	}
	var err error
	if h.Waiting+h.Unknown > 0 {
		run.Pending, err = v.maskedCalls(ctx, Filter{Run: h.ID, States: waitingStates}, v.runs.Journal.Now())
	}
	return run, err
}
