package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// An event says that something happened. It has no arguments or text, and so no secret.
type event struct {
	Run    string        `json:"run"`
	Seq    int           `json:"seq" doc:"Counts the run's events from 1."`
	At     time.Time     `json:"at"`
	Type   string        `json:"type" example:"call.approved"`
	By     string        `json:"by,omitempty"`
	For    string        `json:"for,omitempty" doc:"The person for whom by acted: as their cover, or as their agent."`
	Via    string        `json:"via,omitempty"`
	Call   string        `json:"call,omitempty"`
	Tool   string        `json:"tool,omitempty"`
	Action ledger.Action `json:"action,omitempty"`
	State  ledger.State  `json:"state,omitempty" doc:"Set if the call has come to rest in a new state, or asks anew."`
}

const (
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 15 * time.Second
	// reauthorizeEvery is how often the reader of a quiet stream is authorized again.
	reauthorizeEvery = 3 * time.Second
	// writeTimeout is how long a reader may take over one write, before it has to resume.
	writeTimeout = time.Minute
)

type streamInput struct {
	LastID string `header:"Last-Event-ID" doc:"As after, and before it."`
	After  string `query:"after" doc:"The id to go on from, or 0 for all that the ledger holds. The default is now."`
	Run    string `query:"run" doc:"Only this run's events."`
}

func (b *inbox) stream(ctx context.Context, v *visitor, in *streamInput) (*huma.StreamResponse, error) {
	given := cmp.Or(in.LastID, in.After)
	id, err := strconv.ParseInt(given, 10, 64)
	at := ledger.Cursor(id)
	if given == "" {
		at, err = v.End(ctx)
	} else if err != nil || at < 0 {
		err = errkind.Errorf(ledger.ErrInvalid, "%.40q is not the id of an event; give one that the stream sent", given)
	}
	if err == nil && in.Run != "" {
		err = v.CheckRun(ctx, in.Run)
	}
	return &huma.StreamResponse{Body: func(hc huma.Context) {
		_, w := humago.Unwrap(hc)
		b.follow(ctx, v, w, at, in.Run)
	}}, err
}

// follow writes the feed from a position on. Each reader takes it from the ledger at its own
// pace, so a slow one is neither buffered for nor skipped.
func (b *inbox) follow(ctx context.Context, v *visitor, w http.ResponseWriter, at ledger.Cursor, run string) {
	b.metrics.streams.Inc()
	defer b.metrics.streams.Dec()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	text := fmt.Appendf(nil, "retry: 1000\nid: %d\n\n", at)
	for sent := time.Now(); ; {
		if len(text) > 0 {
			_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
			if _, err := w.Write(text); err != nil || control.Flush() != nil {
				return
			}
			text, sent = text[:0], time.Now()
		}
		quiet, cancel := context.WithTimeout(ctx, reauthorizeEvery)
		end := v.AwaitFeed(quiet, at)
		cancel()
		v, err := b.authenticate(ctx, everyone) // a revoked token gets nothing more
		if err != nil || ctx.Err() != nil {
			return
		}
		var changes []desk.Change
		changes, at, err = v.Changes(ctx, at, end, run)
		if err != nil {
			b.statusOf(ctx, err) // which logs it
			return
		}
		for _, e := range changes {
			data, _ := json.Marshal(event{e.Run, e.Seq, e.At, e.Type, e.By, e.For, e.Via, e.Call, e.Tool, e.Action, e.Became}) // of strings and a stored time
			text = fmt.Appendf(text, "id: %d\ndata: %s\n\n", e.Cursor, data)
		}
		if len(text) == 0 && time.Since(sent) >= heartbeat {
			text = append(text, ":\n\n"...)
		}
	}
}
