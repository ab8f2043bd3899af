package sume

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/traits"
)

// maxPrefix leaves room for a hash in the 255 characters of a key.
const maxPrefix = 255 - 2*sha256.Size

// Video holds the arguments of [StartVideo].
type Video struct {
	// Prompt describes the video.
	Prompt string `json:"prompt" jsonschema:"What the video should show."`
}

// StartVideo returns start_video, a tool that starts a paid job and returns its
// id. It is idempotent: every request for one call carries the same
// Idempotency-Key. If a request may have arrived but no job id came back, the
// outcome is unknown.
//
// With [Config.Wait], the result comes when the job is completed, and is that of
// [VideoStatus]. A job that fails or is canceled fails the call.
//
// The tool's price comes from [Config.Price] or [Config.Estimate]. A charge that
// Sume reports for the job takes its place.
func StartVideo[R signoff.Rule[Video]](cfg Config, rule R) *signoff.Tool {
	s := starter{newClient(cfg), cmp.Or(cfg.Model, defaultModel), cfg.DedupePrefix, cfg.Wait}
	description := "Start a paid Sume video job and return its job id."
	if s.wait {
		description = "Make a video with a paid Sume job, and wait until it ends. " +
			"Returns the job id, its status and the URLs of its files, so there is no need to check on the job."
	}
	tool := signoff.NewTool("start_video", description, rule, s.start)
	// Even without Wait, since a call may wait from before that was turned off.
	tool.Poll = s.poll
	tool.Idempotent, tool.Timeout = true, callTimeout
	traits.Of(tool).ClassifiesErrors = true
	tool.Source = fmt.Sprintf("%s, model %q", s.source, s.model)
	if s.prefix != "" {
		tool.Source += fmt.Sprintf(", dedupe prefix %q", s.prefix)
	}
	if tool.Price = cfg.Price; cfg.Price == "" && cfg.Estimate {
		return signoff.WithPrice(tool, s.estimate)
	}
	return tool
}

var errNoPrompt = errors.New("the prompt is empty; describe the video")

type starter struct {
	*client
	model, prefix string
	wait          bool
}

func (s starter) start(ctx context.Context, in Video) (string, error) {
	switch {
	case strings.TrimSpace(in.Prompt) == "":
		return "", errNoPrompt
	case len(s.prefix) > maxPrefix || !printable(s.prefix):
		return "", fmt.Errorf("the dedupe prefix must be at most %d printable ASCII characters", maxPrefix)
	}
	body, err := json.Marshal(map[string]string{"model": s.model, "prompt": in.Prompt})
	if err != nil {
		return "", err
	}
	key := signoff.CallFrom(ctx).IdempotencyKey
	if s.prefix != "" {
		key = fmt.Sprintf("%s%x", s.prefix, sha256.Sum256(body))
	}
	r, err := s.do(ctx, request{method: http.MethodPost, path: "videos", body: body, key: key})
	if err != nil {
		return "", err
	}
	if r.id() == "" {
		return "", unknown("Sume accepted the request, but its reply holds no job id")
	}
	report(ctx, r.charge())
	if s.wait {
		return "", signoff.Defer(s.hide(r.id()))
	}
	return s.hide(r.id()), nil
}
