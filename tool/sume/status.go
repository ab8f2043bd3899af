package sume

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/traits"
)

type jobRef struct {
	JobID string `json:"job_id" jsonschema:"The id that starting the video returned."`
}

type jobStatus struct {
	JobID  string   `json:"job_id"`
	Status string   `json:"status"`
	Files  []string `json:"files,omitempty"`

	charge signoff.Money
}

// VideoStatus returns video_status, a read-only tool that never asks. Given a
// job_id, it returns a JSON object with that id, the job's status and, once
// there are any, the URLs of its files.
func VideoStatus(cfg Config) *signoff.Tool {
	c := newClient(cfg)
	tool := signoff.NewTool("video_status", "Get the status of a Sume video job, and its files once it is completed.", signoff.NeverAsk, c.status)
	tool.Source, tool.ReadOnly, tool.Timeout = c.source, true, callTimeout
	traits.Of(tool).ClassifiesErrors = true
	return tool
}

func (c *client) status(ctx context.Context, in jobRef) (jobStatus, error) {
	return c.lookUp(ctx, in.JobID, false)
}

func (c *client) lookUp(ctx context.Context, id string, once bool) (jobStatus, error) {
	// Escaping leaves these as they are, and each would name another route.
	if id == "" || id == "." || id == ".." {
		return jobStatus{}, fmt.Errorf("%q is not a job id", id)
	}
	r, err := c.do(ctx, request{method: http.MethodGet, path: "jobs/" + url.PathEscape(id), once: once})
	if err != nil {
		return jobStatus{}, err
	}
	if r.status() == "" {
		return jobStatus{}, errors.New("the reply from Sume holds no status")
	}
	out := jobStatus{JobID: id, Status: c.hide(r.status()), charge: r.charge()}
	for _, file := range r.files() {
		out.Files = append(out.Files, c.hide(file))
	}
	return out, nil
}
