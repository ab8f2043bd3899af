package anthropic

import (
	"bytes"
	"errors"
	"net/http"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

const cacheField = "cache_control"

var namesCaching = lazy.Regexp(`(?i)cache|caching`)

// wantsCache is false if Extra has its own word on caching.
func (t *turn) wantsCache() bool {
	if t.config.NoPromptCache || t.cacheRefused.Load() || t.triesWithoutCache {
		return false
	}
	return !bytes.Contains(t.req.Settings.Extra, []byte(`"`+cacheField+`"`))
}

// markForCache asks for the whole prompt to be cached. Vertex AI and Bedrock have been
// known to refuse the field at the top of a request, and take it on a block.
func (t *turn) markForCache(body provider.Object) {
	mark := provider.Object{"type": "ephemeral"}
	if !t.config.onPlatform() {
		body[cacheField] = mark
		return
	}
	if sent, ok := body["messages"].([]message); ok {
		last := sent[len(sent)-1].Content
		last[len(last)-1][cacheField] = mark
	}
}

// curedByNotCaching reports whether the mark may be what a server refused.
func (t *turn) curedByNotCaching(err error) bool {
	refusal, ok := errors.AsType[*model.Error](err)
	if !ok || t.req.Once || !t.wantsCache() {
		return false
	}
	invalid := refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity
	suspect := provider.IsUnexplained(err) && !t.cacheTaken.Load()
	return invalid && (suspect || namesCaching().MatchString(refusal.Message))
}
