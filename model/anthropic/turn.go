package anthropic

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// maxPauses bounds how often a turn is taken up again after pause_turn.
const maxPauses = 10

// staleBlock matches the API's complaints about blocks that only it can write.
var staleBlock = lazy.Regexp(`(?i)thinking\W* block|redacted_thinking|srvtoolu_|server_tool_use|tool.reference`)

// A turn is one reply in the making, which can take several requests. It
// outlasts an attempt, so that a retry does not run the server's tools again.
type turn struct {
	*adapter
	req    model.Request
	sofar  native
	pauses int
	// triesWithoutCache lasts until a request shows whether caching was what the server refused.
	triesWithoutCache bool
}

func (t *turn) attempt(ctx context.Context, files *provider.FileFilter, say func(string)) (model.Reply, error) {
	server, err := serverOf(ctx, t.config)
	if err != nil {
		return model.Reply{}, err
	}
	format := server.Format("anthropic/messages")
	history, err := provider.History(t.req, provider.Wire{Format: format, Model: t.name, Parts: nativeParts, Files: fileRules}, files)
	if err != nil {
		return model.Reply{}, provider.Unbuildable(err)
	}
	t.triesWithoutCache = false
	var spent model.Usage
	for {
		body, err := request(t.name, t.req, history, t.sofar)
		if err != nil {
			return model.Reply{Usage: spent}, provider.Unbuildable(err)
		}
		if t.wantsCache() {
			t.markForCache(body)
		}
		res, err := server.ask(ctx, body, say)
		spent = spent.Plus(res.Usage.counted())
		if t.curedByRebuilding(err, history) {
			t.sofar.AfterRebuild = true
			continue
		}
		if t.curedByNotCaching(err) {
			t.triesWithoutCache = true
			continue
		}
		if failure, ok := errors.AsType[*model.Error](err); ok && t.pauses > 0 {
			failure.NoEffect = false // the server's tools ran before the pause
		}
		if err != nil {
			return model.Reply{Usage: spent}, err
		}
		if t.triesWithoutCache {
			t.cacheRefused.Store(true)
		} else if t.wantsCache() {
			t.cacheTaken.Store(true)
		}
		t.sofar.Content = append(t.sofar.Content, res.Content...)
		// A turn with calls cannot go back without their results.
		if res.StopReason != "pause_turn" || res.hasCalls() || t.pauses == maxPauses {
			return res.ending(model.Reply{Message: t.sofar.message(format), Usage: spent}), nil
		}
		t.pauses++
	}
}

// curedByRebuilding reports whether the API refused a block that it once sent.
// Newer models bind thinking to the instructions, tools and messages before it,
// and those can change while a run waits. The API's own cure, drop_block, needs
// a beta header that not every server takes.
func (t *turn) curedByRebuilding(err error, history []provider.Turn) bool {
	refusal, ok := errors.AsType[*model.Error](err)
	return ok && refusal.Status == http.StatusBadRequest && staleBlock().MatchString(refusal.Message) &&
		!t.req.Once && !t.sofar.AfterRebuild && t.pauses == 0 &&
		slices.ContainsFunc(history, func(earlier provider.Turn) bool { return earlier.Received != nil })
}
