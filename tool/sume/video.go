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
func StartVideo[R signoff.Rule[Video]](cfg Config, rule R) *signoff.Tool {
	s := starter{newClient(cfg), cmp.Or(cfg.Model, defaultModel), cfg.DedupePrefix}
	tool := signoff.NewTool("start_video", "Start a paid Sume video job and return its job id.", rule, s.start)
	tool.Idempotent, tool.Timeout = true, callTimeout
	tool.Source = fmt.Sprintf("%s, model %q", s.source, s.model)
	if s.prefix != "" {
		tool.Source += fmt.Sprintf(", dedupe prefix %q", s.prefix)
	}
	return tool
}

type starter struct {
	*client
	model, prefix string
}

func (s starter) start(ctx context.Context, in Video) (string, error) {
	switch {
	case strings.TrimSpace(in.Prompt) == "":
		return "", errors.New("the prompt is empty; describe the video")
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
	return s.hide(r.id()), nil
}
