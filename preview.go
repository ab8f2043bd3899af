package signoff

import (
	"cmp"
	"context"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/redact"
)

const previewTimeout = 10 * time.Second

// failedStamp matches nothing that a tool can find, so that one which guards against a change
// by its stamp refuses to act, where an empty stamp would tell it that there is nothing to check.
const failedStamp = "the preview failed"

// A Preview says what a call would do.
type Preview struct {
	// Text is shown to the approver: a diff, say, or a file's size and date.
	Text string
	// Stamp is the tool's own note of what Text was made from, such as a file's
	// hash. The tool finds it in [Call.Stamp], even after an edit, and can refuse to
	// act if the world has changed since.
	Stamp string
}

// WithPreview returns a copy of the tool that describes each call which waits for
// a person. In is the tool's type of arguments. The function must have no effects,
// and has ten seconds; if it fails, the approver is told so, and unless it gave a stamp all the
// same, the tool gets one that matches nothing.
func WithPreview[In any](tool *Tool, preview func(context.Context, In) (Preview, error)) *Tool {
	described := *tool
	described.preview = decoding(preview)
	described.err = cmp.Or(tool.err, checkReads[In](tool, "preview"))
	return &described
}

// show puts the preview of a call with usable arguments into its question.
func (t *Tool) show(ctx context.Context, call Call, q *journal.Question) {
	if t.preview == nil {
		return
	}
	ctx, cancel := context.WithTimeout(withCall(ctx, call), previewTimeout)
	defer cancel()
	preview, err := guard(func() (Preview, error) { return t.preview(ctx, string(call.Args)) })
	if err != nil {
		preview.Text = "There is no preview: " + errorText(err)
	}
	if preview.Stamp == "" && t.traits.Stamp != nil {
		preview.Stamp = t.traits.Stamp(string(call.Args))
	}
	if preview.Stamp == "" && err != nil {
		preview.Stamp = failedStamp
	}
	q.Preview, q.Stamp = clip(redact.Own(preview.Text)), clip(preview.Stamp)
}
