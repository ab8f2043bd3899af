package signoff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// NewExternalTool returns a tool that signoff does not run. Once its rule lets a
// call through, the call is external: it waits, among [Run.Pending], until the
// caller or a person gives [Call.Succeed] or [Call.Fail].
func NewExternalTool[In any, R Rule[In]](name, description string, rule R) *Tool {
	tool := NewTool(name, description, rule, noFunction[In])
	tool.kind, tool.Source = external, externalSource
	return tool
}

// NewRawExternalTool is [NewExternalTool] with a JSON Schema of its own.
func NewRawExternalTool[R Rule[json.RawMessage]](name, description string, schema json.RawMessage, rule R) *Tool {
	tool := NewRawTool(name, description, schema, rule, noFunction[json.RawMessage])
	tool.kind, tool.Source = external, externalSource
	return tool
}

const externalSource = "outside the run"

// AskFirst returns the error with which a tool says that it has done nothing yet,
// and needs approval. The call becomes pending, with this reason and metadata. Once
// it is approved the tool is entered again, and finds [Call.Approved] set.
//
// From a [Rule], it makes the call ask whatever a policy allows.
func AskFirst(reason string, metadata map[string]string) error {
	return &asking{cmp.Or(reason, "the tool asks about this call"), journal.CleanMap(metadata)}
}

// maxAsks keeps a tool that always asks and an approver that always agrees from
// going on for ever.
const maxAsks = 20

type asking struct {
	reason   string
	metadata map[string]string
}

func (a *asking) Error() string { return "it needs approval: " + a.reason }

// Defer returns the error with which a tool says that it has started a job, whose
// result comes later. The call becomes external and holds no process, until
// [Tool.Poll] finds the job ended or someone resolves it. The handle is stored and
// shown, so it must hold no secret.
func Defer(job string) error { return &deferral{job} }

type deferral struct{ job string }

func (d *deferral) Error() string { return "it has started the job " + d.job }

// suspension returns the event for an attempt that ended in [AskFirst] or [Defer].
func (t *Tool) suspension(ctx context.Context, call Call, err error, now time.Time) (journal.Event, bool) {
	if d, ok := errors.AsType[*deferral](err); ok {
		return journal.Event{Type: journal.CallDeferred, Text: clip(d.job)}, true
	}
	if req := askingOnceMore(err); req != nil {
		req.ExpiresAt = deadline(now, t.Expires)
		return journal.Event{Type: journal.CallAsked, Request: req, Text: req.Why()}, true
	}
	a, ok := errors.AsType[*asking](err)
	if !ok {
		return journal.Event{}, false
	}
	if call.Attempts > maxAsks {
		return journal.Event{Type: journal.CallFailed, Text: clip(fmt.Sprintf("the tool still asks after %d attempts: %s", maxAsks, a.reason))}, true
	}
	req := &journal.Request{Salt: journal.NewID("salt")}
	req.Question = journal.Question{Reason: clip(a.reason), Metadata: bounded(a.metadata), ExpiresAt: deadline(now, t.Expires)}
	t.show(ctx, call, &req.Question)
	return journal.Event{Type: journal.CallAsked, Request: req, Text: clip(a.Error())}, true
}

func deadline(now time.Time, wait time.Duration) time.Time {
	if wait == 0 {
		return time.Time{}
	}
	return now.Add(wait)
}

// bounded returns metadata that is fit to be stored.
func bounded(metadata map[string]string) map[string]string {
	if journal.Size(metadata) > journal.MaxText {
		return map[string]string{"error": "the metadata was left out: it is larger than 256 KiB"}
	}
	return journal.CleanMap(metadata)
}
