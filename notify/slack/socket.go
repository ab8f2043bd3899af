package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/signoff-go/signoff/notify"
)

const (
	connectTimeout = 15 * time.Second
	// A socket is dead if a ping gets no answer within the time until the next.
	pingEvery = 10 * time.Second
	// A socket that lasts for steadyAfter is replaced at once. After any other, the wait doubles.
	steadyAfter  = 30 * time.Second
	shortestWait = time.Second
	longestWait  = time.Minute
)

// Listen takes clicks by Socket Mode until ctx ends, and then returns nil once it has seen to those
// under way. It connects again after any failure, which it logs. Slack gives each click to one of an
// app's sockets, of which it allows ten.
func (a *App) Listen(ctx context.Context) error {
	if a.config.AppToken == "" {
		return errors.New("a Slack app takes an AppToken to listen by Socket Mode")
	}
	var closing sync.WaitGroup
	defer closing.Wait()
	var wait time.Duration
	for {
		began := time.Now()
		s, err := a.connect(ctx)
		if err == nil {
			err = s.receive(ctx)
			closing.Go(s.close)
		}
		if ctx.Err() != nil {
			return nil
		}
		wait = nextWait(wait, time.Since(began), err)
		if err != nil {
			a.config.Logger.Warn("clicks in Slack cannot arrive until its socket is open again", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait + rand.N(wait/5+1)):
		}
	}
}

// nextWait returns the pause before the next socket, given the last pause and how the last socket went.
func nextWait(last, lasted time.Duration, failure error) time.Duration {
	if busy, ok := errors.AsType[*notify.BusyError](failure); ok && busy.Wait > 0 {
		return busy.Wait
	}
	if lasted >= steadyAfter {
		return 0
	}
	return min(max(2*last, shortestWait), longestWait)
}

// socketURL returns an address that is good for one socket.
func (a *App) socketURL(ctx context.Context) (string, error) {
	var opened struct {
		URL string `json:"url"`
	}
	err := a.call(ctx, openConnection, url.Values{}, &opened)
	return opened.URL, err
}

// A socket is one connection.
type socket struct {
	app  *App
	conn *websocket.Conn
	// clicks are those under way.
	clicks sync.WaitGroup
}

func (a *App) connect(ctx context.Context) (*socket, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	address, err := a.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	conn, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: &a.client}) //nolint:bodyclose // Dial does
	if err != nil {
		return nil, fmt.Errorf("cannot open the socket: %w", withoutURL(err))
	}
	conn.SetReadLimit(maxPayload)
	return &socket{app: a, conn: conn}, nil
}

// An envelope is what comes over a socket.
type envelope struct {
	Type    string          `json:"type"`
	ID      string          `json:"envelope_id"`
	Reason  string          `json:"reason"`
	Payload json.RawMessage `json:"payload"`
}

// receive starts on each click that comes. It returns nil if Slack asks for a new socket, as it
// does every few hours.
func (s *socket) receive(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(s.keepPinging(ctx)) }()
	for {
		var e envelope
		err := wsjson.Read(ctx, s.conn, &e)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		case e.Type == "disconnect" && e.Reason == "link_disabled":
			return errors.New("someone has turned Socket Mode off in the app's settings")
		case e.Type == "disconnect":
			return nil
		case e.ID != "":
			s.clicks.Go(func() { s.app.handle(ctx, e.Payload, func() { s.ack(e.ID) }) })
		}
	}
}

// keepPinging returns when ctx ends, or the other end no longer answers.
func (s *socket) keepPinging(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pingEvery):
		}
		waiting, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingEvery)
		err := s.conn.Ping(waiting)
		cancel()
		if err != nil {
			return fmt.Errorf("the socket is dead: %w", err)
		}
	}
}

// ack ignores a failure: the click is seen to all the same, and receive finds a broken socket.
func (s *socket) ack(envelope string) {
	ctx, cancel := context.WithTimeout(context.Background(), ackWithin)
	defer cancel()
	_ = wsjson.Write(ctx, s.conn, object{"envelope_id": envelope})
}

// close first lets the clicks under way be acknowledged.
func (s *socket) close() {
	s.clicks.Wait()
	_ = s.conn.CloseNow()
}
