package journal

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/shorten"
	"github.com/signoff-go/signoff/model"
)

// A past is the fold of a conversation's first runs, up to where each was continued. That never
// changes, so a process need read each run only once.
type past struct {
	runs int
	// hash is the [Link.After] of the next run.
	hash     string
	messages []model.Message
	keys     []MessageKey
	plan     shorten.Plan
	bytes    int
}

// A MessageKey is a caller's key for a message, with the run that holds that and its [SumOf].
type MessageKey struct{ Key, Run, Sum string }

// SumOf sums up the content of messages.
func SumOf(messages []model.Message) string {
	text, _ := json.Marshal(messages) // they are plain data
	return ids.Sum(string(text))
}

// FindKey returns the message of the run's conversation that has a key. The past must be loaded.
func (r *Run) FindKey(key string) (MessageKey, bool) {
	for _, keys := range [][]MessageKey{r.keys, r.past.keys} {
		if i := slices.IndexFunc(keys, func(k MessageKey) bool { return k.Key == key }); i >= 0 {
			return keys[i], true
		}
	}
	return MessageKey{}, false
}

// WithPast returns some messages of the thread, after those of its conversation's earlier runs
// if those are loaded.
func (t *Thread) WithPast(own []model.Message) []model.Message {
	if t.ID != "" || len(t.run.past.messages) == 0 {
		return own
	}
	all := slices.Concat(t.run.past.messages, own)
	replaceResults(all[:len(t.run.past.messages)], t.run.relayed)
	return all
}

// Shortening returns how the thread's messages, with their past, are shortened for its model.
func (t *Thread) Shortening() shorten.Plan {
	if t.ID == "" && t.shortening == (shorten.Plan{}) {
		return t.run.past.plan
	}
	return t.shortening
}

// replaceResults puts results in place of those for the same calls. It replaces the messages
// that hold them, and changes none.
func replaceResults(messages []model.Message, results []model.Result) {
	for _, result := range results {
		answers := func(p model.Part) bool { return p.Result != nil && p.Result.CallID == result.CallID }
		for i, m := range slices.Backward(messages) {
			if n := slices.IndexFunc(m.Parts, answers); n >= 0 {
				messages[i] = m.Clone()
				messages[i].Parts[n].Result = &result
				break
			}
		}
	}
}

// KeepPast takes over the past that an earlier copy of the run has loaded, if that is its own. After
// a restore, another run can have the same id.
func (r *Run) KeepPast(earlier *Snapshot) {
	if r.Link != nil && r.Link.After == earlier.past.hash {
		r.past = earlier.past
	}
}

// LoadPast reads the runs before this one in its conversation, unless they have been read.
func (l *Log) LoadPast(ctx context.Context) (err error) {
	if l.Link == nil || l.past.runs == l.Link.Number-1 {
		return nil
	}
	key := l.ConversationKey()
	cached := l.journal.pasts.getOrAdd(key, new(cachedPast))
	cached.mu.Lock()
	defer cached.mu.Unlock()
	isOlder := cached.runs >= l.Link.Number
	var found past
	if !isOlder {
		found, err = l.extendPast(ctx, cached.past)
	}
	// What is cached may be from before the database was restored.
	if isOlder || errors.Is(err, ErrDamaged) {
		found, err = l.extendPast(ctx, past{})
	}
	if err != nil {
		return err
	}
	if !isOlder {
		cached.past = found
		l.journal.pasts.put(key, cached, found.bytes)
	}
	found.messages, found.keys = slices.Clip(found.messages), slices.Clip(found.keys)
	l.past = found
	return nil
}

// extendPast adds the runs that p lacks before this one.
func (l *Log) extendPast(ctx context.Context, p past) (past, error) {
	broken := func(why string) error {
		return errkind.Errorf(ErrDamaged, "the conversation %.80q is damaged: its run number %d %s; restore a backup, or begin another", l.Link.ID, p.runs+1, why)
	}
	for p.runs < l.Link.Number-1 {
		run, err := l.journal.Open(ctx, ConversationRun(l.App, l.Link.ID, p.runs+1))
		switch {
		case isAbsent(err):
			return p, broken("is missing")
		case err != nil:
			return p, err
		case !run.Continued || run.Link.After != p.hash:
			return p, broken("does not fit the others")
		}
		if len(run.relayed) > 0 {
			p.messages = slices.Clone(p.messages)
			replaceResults(p.messages, run.relayed)
		}
		run.past.plan = p.plan
		p.runs, p.hash, p.plan = p.runs+1, run.continuedAt, run.Root.Shortening()
		p.messages, p.keys = append(p.messages, run.part...), append(p.keys, run.keys...)
		p.bytes += run.size
	}
	if p.hash != l.Link.After {
		return p, broken("does not fit the others")
	}
	return p, nil
}

// maxCachedPasts is about how many bytes of conversations a journal keeps in memory.
const maxCachedPasts = 64 << 20

type cachedPast struct {
	// mu guards the past, to whose slices only one may append at a time.
	mu sync.Mutex
	past
}
