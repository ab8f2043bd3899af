package conformance

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
)

func TestTheLastEventNeedsNoBlankLine(t *testing.T) {
	eachAdapter(t, func(t *testing.T, a adapter) {
		for _, end := range []string{"", "\n"} {
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				sendEvents(w, strings.TrimSpace(streamOf(t, a, r, answer, false))+end)
			})
			if reply, err := ask(t, a.model(url, "m"), streamedHello); err != nil || reply.Message.Text() != answer {
				t.Errorf("with the end %q, got %+v and %v", end, reply, err)
			}
		}
	})
}

func TestAProxysDoneFinishesNoTurn(t *testing.T) {
	eachAdapter(t, func(t *testing.T, a adapter) {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			sendEvents(w, streamOf(t, a, r, "It is safe to", true)+"data: [DONE]\n\n")
		})
		wantError(t, a.model(url, "m"), false, "try again")
	})
}

func TestAConnectionLostInAStream(t *testing.T) {
	eachAdapter(t, func(t *testing.T, a adapter) {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			sendEvents(w, streamOf(t, a, r, "It is safe to", true))
			panic(http.ErrAbortHandler)
		})
		wantError(t, a.model(url, "m"), false, "was lost during its answer: unexpected EOF; try again")
	})
}

func TestLeavingARunsStream(t *testing.T) {
	eachAdapter(t, func(t *testing.T, a adapter) {
		var resumed atomic.Bool
		closed := make(chan bool, 1)
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if resumed.Load() {
				sendEvents(w, streamOf(t, a, r, answer, false))
				return
			}
			sendEvents(w, streamOf(t, a, r, "Half a sen", true))
			select {
			case <-r.Context().Done():
				closed <- true
			case <-time.After(10 * time.Second):
				closed <- false
			}
		})
		agent := &signoff.Agent{Name: "talker", Model: a.model(url, "m")}
		stream := new(signoff.Runner).Stream(t.Context(), agent, signoff.Request{Prompt: "Go."})
		for update := range stream.Updates() {
			if update.Kind == signoff.TextUpdate {
				break
			}
		}
		run, err := stream.Result()
		if !errors.Is(err, signoff.ErrStopped) {
			t.Fatalf("got %v, want ErrStopped", err)
		}
		if !<-closed {
			t.Error("the connection stayed open")
		}

		resumed.Store(true)
		run, err = new(signoff.Runner).Stream(t.Context(), agent, signoff.Request{Run: restarted(t, run)}).Result()
		if got, _ := run.Output(); err != nil || got != answer || len(run.Messages()) != 2 {
			t.Errorf("got %v, with the messages %+v", err, run.Messages())
		}
	})
}
