package fakeslack

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type socket struct {
	conn *websocket.Conn
	// retired means that it gets no more clicks, and silent that it answers no ping either.
	retired, silent atomic.Bool
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("ticket") != Ticket {
		http.Error(w, "no ticket", http.StatusUnauthorized)
		return
	}
	open := new(socket)
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OnPingReceived: func(context.Context, []byte) bool { return !open.silent.Load() }})
	if err != nil {
		s.t.Error(err)
		return
	}
	defer func() { _ = conn.CloseNow() }()
	open.conn = conn
	defer open.retired.Store(true)
	_ = wsjson.Write(r.Context(), conn, object{"type": "hello", "num_connections": s.Sockets() + 1})
	s.mu.Lock()
	s.sockets = append(s.sockets, open)
	s.mu.Unlock()
	for {
		var ack object
		if wsjson.Read(r.Context(), conn, &ack) != nil {
			return
		}
		s.acknowledge(stringAt(ack, "envelope_id"))
	}
}

func (s *Server) acknowledge(envelope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if acked := s.acks[envelope]; acked != nil {
		close(acked)
		delete(s.acks, envelope)
	} else {
		s.t.Errorf("no envelope %q waits for an acknowledgement", envelope)
	}
}

func (s *Server) liveSockets() []*socket {
	return slices.DeleteFunc(snapshot(s, &s.sockets), func(open *socket) bool { return open.retired.Load() })
}

// Sockets counts those that take clicks.
func (s *Server) Sockets() int { return len(s.liveSockets()) }

// DropSockets breaks them all without a word.
func (s *Server) DropSockets() {
	for _, open := range snapshot(s, &s.sockets) {
		open.retired.Store(true)
		_ = open.conn.CloseNow()
	}
}

// SilenceSockets leaves them open but dead, as a lost network does.
func (s *Server) SilenceSockets() {
	for _, open := range s.liveSockets() {
		open.retired.Store(true)
		open.silent.Store(true)
	}
}

// Disconnect asks the app to replace its sockets.
func (s *Server) Disconnect(reason string) {
	for _, open := range s.liveSockets() {
		open.retired.Store(true)
		_ = wsjson.Write(s.t.Context(), open.conn, object{"type": "disconnect", "reason": reason})
	}
}

// sendEnvelope gives a payload to the newest socket, and waits for the acknowledgement.
func (s *Server) sendEnvelope(id string, payload object) {
	s.t.Helper()
	live := s.liveSockets()
	if len(live) == 0 {
		s.t.Error("the app has no socket open")
		return
	}
	acked := make(chan struct{})
	s.mu.Lock()
	s.acks[id] = acked
	s.mu.Unlock()
	envelope := object{"type": "interactive", "envelope_id": id, "accepts_response_payload": false, "payload": payload}
	if err := wsjson.Write(s.t.Context(), live[len(live)-1].conn, envelope); err != nil {
		s.t.Error(err)
	}
	select {
	case <-acked:
	case <-time.After(s.Patience):
		s.t.Error("a click was not acknowledged in time")
	}
}
