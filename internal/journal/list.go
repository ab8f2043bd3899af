package journal

import (
	"cmp"
	"context"
	"iter"
)

// BatchBytes is about how much text of calls or records is read, or shown, at a time.
const BatchBytes = 8 << 20

// Size returns the length of the call's texts that can be long.
func (c *Call) Size() int {
	size := len(c.Args) + len(c.Result) + len(c.Preview) + len(c.Reason) + len(c.Message) + len(c.Note)
	for _, act := range c.Trail {
		size += len(act.Message) + len(act.Note) + len(act.Asked)
	}
	size += len(c.Proposed)
	if c.Outside != nil {
		size += len(c.Outside.Requester) + len(c.Outside.Note)
	}
	return size + MapSize(c.Data) + MapSize(c.Metadata) + MapSize(c.DecisionMetadata)
}

const defaultBatch = 100

// Calls yields every call that matches. It reads up to q.Limit at a time, and fewer if they are large.
func (j *Journal) Calls(ctx context.Context, q Query) iter.Seq2[*Call, error] {
	return func(yield func(*Call, error) bool) {
		q, maxLimit := q, cmp.Or(q.Limit, defaultBatch)
		q.Limit, q.Bytes = maxLimit, BatchBytes
		for {
			calls, err := j.store.Calls(ctx, q)
			if err != nil {
				yield(nil, err)
				return
			}
			size := 0
			for i := range calls {
				size, q.After = size+calls[i].Size(), calls[i].ID
				if !yield(&calls[i], nil) {
					return
				}
			}
			switch {
			case size >= q.Bytes: // ask for fewer, since PostgreSQL sends all that are asked for
				q.Limit = len(calls)
			case len(calls) == q.Limit:
				q.Limit = min(2*q.Limit, maxLimit)
			default: // a short batch is the last
				return
			}
		}
	}
}

const pageSize = 256

// Heads yields every run that matches, oldest first, a page at a time.
func (j *Journal) Heads(ctx context.Context, q Query) iter.Seq2[Head, error] {
	return func(yield func(Head, error) bool) {
		q.Limit = pageSize
		for {
			heads, err := j.store.Heads(ctx, q)
			if err != nil {
				yield(Head{}, err)
				return
			}
			for _, head := range heads {
				q.After = head.ID
				if !yield(head, nil) {
					return
				}
			}
			if len(heads) < pageSize {
				return
			}
		}
	}
}
