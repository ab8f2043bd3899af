package sume

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/signoff-go/signoff"
)

// poll looks at a job once: the gate asks again later, and holds nothing meanwhile.
func (c *client) poll(ctx context.Context, id string) (signoff.JobStatus, error) {
	job, err := c.lookUp(ctx, id, true)
	if err != nil {
		return signoff.JobStatus{}, err
	}
	report(ctx, job.charge) // the gate keeps it only if the job has ended
	switch job.Status {
	case "completed":
		var text strings.Builder
		enc := json.NewEncoder(&text)
		enc.SetEscapeHTML(false) // a URL keeps its "&"
		err := enc.Encode(job)
		return signoff.JobStatus{Done: true, Result: signoff.Result{Text: strings.TrimSpace(text.String())}}, err
	case "failed":
		return signoff.JobStatus{Err: fmt.Errorf("the Sume job %s failed, and made no video", id)}, nil
	case "canceled":
		return signoff.JobStatus{Err: fmt.Errorf("the Sume job %s was canceled, and made no video", id)}, nil
	}
	return signoff.JobStatus{}, nil
}
