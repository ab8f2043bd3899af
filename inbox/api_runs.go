package inbox

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/ledger"
)

type start struct {
	Agent string `json:"agent,omitempty" doc:"It may be left out if there is only one."`
	Input string `json:"input" minLength:"1" doc:"The user's message."`
}

type startInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"Each request of yours with this key gets the same run. With another body it is refused."`
	Body start
}

func (b *inbox) startRun(ctx context.Context, v *visitor, in *startInput) (*reply[ledger.Run], error) {
	var names []string
	for _, agent := range b.Agents {
		names = append(names, agent.Name)
	}
	i := slices.Index(names, in.Body.Agent)
	if in.Body.Agent == "" && len(names) == 1 {
		i = 0
	}
	if len(names) == 0 {
		return nil, errkind.Errorf(ledger.ErrInvalid, "this inbox has no agents to start; give it a signoff.yaml that has some, or inbox.Config.Agents")
	}
	if i < 0 {
		return nil, errkind.Errorf(ledger.ErrInvalid, "there is no agent %.80q to start; those here are %q", in.Body.Agent, names)
	}
	req := signoff.Request{Prompt: in.Body.Input, By: v.Name, ByAgent: true, AgentOwner: v.Owner, Data: v.Data}
	if in.Key != "" {
		req.Key = v.scopedKey(in.Key)
	}
	run, err := b.runner.Submit(ctx, b.Agents[i], req)
	if errors.Is(err, ledger.ErrConflict) {
		err = errkind.Errorf(ledger.ErrConflict, "that Idempotency-Key started a run with another agent or input; use a new key")
	}
	if err != nil {
		return nil, err
	}
	return b.getRun(ctx, v, &byID{run.ID()})
}

// scopedKey keeps one caller's idempotency keys apart from another's.
func (v *visitor) scopedKey(key string) string {
	fields := []string{v.Name, key}
	for _, name := range slices.Sorted(maps.Keys(v.Data)) {
		fields = append(fields, name, v.Data[name])
	}
	return ids.Sum(fields...)
}

type byID struct {
	ID string `path:"id"`
}

func (b *inbox) getRun(ctx context.Context, v *visitor, in *byID) (*reply[ledger.Run], error) {
	// Reading the transcript checks the run's chain, so that a damaged run is reported.
	if _, err := v.Transcript(ctx, in.ID); err != nil {
		return nil, err
	}
	run, err := v.Run(ctx, in.ID)
	return &reply[ledger.Run]{run}, err
}

type runList struct {
	Items []ledger.Run `json:"items" nullable:"false"`
	Next  *string      `json:"next" doc:"Give it as after for the next page. It is null on the last."`
}

type listRunsInput struct {
	Status []ledger.Status `query:"status" doc:"Statuses, joined by commas."`
	Agent  string          `query:"agent" doc:"The agent that the run began with."`
	Tenant string          `query:"tenant" doc:"A tenant's name, or KEY=VALUE for another pair of the run's data."`
	After  string          `query:"after"`
	Limit  int             `query:"limit" minimum:"1" maximum:"200" default:"50"`
}

func listRuns(ctx context.Context, v *visitor, in *listRunsInput) (*reply[runList], error) {
	filter := ledger.Filter{Statuses: in.Status, Agent: in.Agent, Data: desk.TenantFilter(in.Tenant), After: in.After}
	runs, next, err := v.findRuns(ctx, filter, in.Limit)
	list := runList{Items: runs}
	if next != "" {
		list.Next = &next
	}
	return &reply[runList]{list}, err
}

func (b *inbox) cancelRun(ctx context.Context, v *visitor, in *byID) (*reply[ledger.Run], error) {
	if err := v.Cancel(ctx, in.ID, v.Name); err != nil {
		return nil, err
	}
	return b.getRun(ctx, v, in)
}

func (b *inbox) resumeRun(ctx context.Context, v *visitor, in *byID) (*reply[ledger.Run], error) {
	if err := v.Requeue(ctx, in.ID, v.Name); err != nil {
		return nil, err
	}
	return b.getRun(ctx, v, in)
}
