//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A habit is how a customer reads the stream that answers a post.
type habit int

const (
	readsAll habit = iota
	// hangsUp leaves each stream after its first few events, and sends the post again.
	hangsUp
	// stalls reads nothing of the answer to a message for [stallFor].
	stalls
)

// habits are those of the customers of each protocol.
var habits = []habit{stalls, hangsUp, hangsUp, hangsUp, readsAll, readsAll, readsAll, readsAll, readsAll, readsAll}

// chats are the soak's customers, and counts of what they did.
type chats struct {
	server *server
	token  string
	// open ends when the customers are to finish the messages that they have begun, and leave.
	open      context.Context
	close     context.CancelFunc
	customers sync.WaitGroup

	conversations, messages, streams, hangUps, stalls, drops atomic.Int64

	mu       sync.Mutex
	approved []refund
}

func startChats(s *server, agentToken string) *chats {
	c := &chats{server: s, token: agentToken}
	c.open, c.close = context.WithCancel(ctx)
	for _, protocol := range []chatProtocol{aiSDK{}, agUI{}} {
		for _, habit := range habits {
			c.customers.Go(func() {
				client := newChatClient(habit)
				defer client.CloseIdleConnections()
				for c.wait(rand.N(time.Second)) {
					// Each has a new user, so that none meets the limit on one user's posts.
					id := fmt.Sprint("c", c.conversations.Add(1))
					(&conversation{chats: c, protocol: protocol, habit: habit, client: client, id: id}).hold()
				}
			})
		}
	}
	return c
}

// wait returns false as soon as the chats are to stop.
func (c *chats) wait(d time.Duration) bool {
	select {
	case <-c.open.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (c *chats) stop() {
	c.close()
	c.customers.Wait()
}

func (c *chats) report() {
	fmt.Printf("%d customers sent %d messages in %d conversations, and read %d whole chat streams. Each of the %d approved calls ran once, and no other.\n",
		2*len(habits), c.messages.Load(), c.conversations.Load(), c.streams.Load(), len(c.approved))
	fmt.Printf("They hung up on %d more streams. They stalled on %d, of which the server dropped %d.\n", c.hangUps.Load(), c.stalls.Load(), c.drops.Load())
}

func newChatClient(h habit) *http.Client {
	var dialer net.Dialer
	if h == stalls {
		// Loopback would otherwise buffer megabytes, and the server would never notice the stall.
		dialer.Control = func(_, _ string, conn syscall.RawConn) error {
			return conn.Control(func(fd uintptr) {
				check(syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 8<<10))
				check(syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1<<10))
			})
		}
	}
	// The timeout turns a stream that never ends into a failure.
	return &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: h == stalls}, Timeout: stallFor + time.Minute}
}

// A conversation is one customer's.
type conversation struct {
	*chats
	protocol chatProtocol
	habit    habit
	client   *http.Client
	id       string
	// text and statuses are what its history should hold so far.
	text     string
	statuses []string
}

// hold asks for four refunds, in any order: one that the customer confirms and one that they
// decline, one that staff approve and one that they reject.
func (c *conversation) hold() {
	for _, n := range rand.Perm(4) {
		r := refund{Order: fmt.Sprint(c.id, "-", n), Amount: []int{confirmLimit, confirmLimit + 1}[n/2]}
		if c.habit == stalls {
			r.WordBytes = 16 << 10 // which makes an answer longer than the connection's buffers
		}
		c.ask(r, n%2 == 0)
		if !c.wait(2*time.Second + rand.N(4*time.Second)) {
			return
		}
	}
}

// ask sends a message, has its call decided, and checks all that comes back.
func (c *conversation) ask(r refund, approve bool) {
	c.messages.Add(1)
	var asked reply
	c.post(c.protocol.message(c.id, r.Order, string(must(json.Marshal(r)))), &asked)
	expect(asked.text == r.text(0), "%v got the text %.500q", r, asked.text)
	expect(parseRefund(asked.args) == r, "%v was shown as %s", r, asked.args)
	if approve {
		c.mu.Lock()
		c.approved = append(c.approved, r)
		c.mu.Unlock()
	}
	if r.needsStaff() {
		c.askStaff(r, asked, approve)
	} else {
		c.confirm(r, asked, approve)
	}
	c.text += r.text(0) + r.text(1)
	c.awaitHistory()
}

func parseRefund(text string) (r refund) {
	check(json.Unmarshal([]byte(text), &r))
	return r
}

func (c *conversation) confirm(r refund, asked reply, approve bool) {
	expect(asked.confirmation != "" && asked.status == "", "%v did not ask its customer, and is %q", r, asked.status)
	answered, status := reply{call: asked.call}, map[bool]string{true: "succeeded", false: "declined"}[approve]
	c.post(c.protocol.answer(c.id, asked, approve), &answered)
	expect(answered.text == r.text(1), "%v, once answered, got the text %.500q", r, answered.text)
	expect(answered.status == status && answered.confirmation == "", "%v is %q, and not %s", r, answered.status, status)
	expect(!approve || parseRefund(answered.result) == r, "%v had the result %s", r, answered.result)
	c.statuses = append(c.statuses, status)
}

// askStaff has an approver decide. The outcome comes only in the history.
func (c *conversation) askStaff(r refund, asked reply, approve bool) {
	expect(asked.confirmation == "" && asked.status == "waiting", "%v does not wait for staff, and is %q", r, asked.status)
	action, status := "reject", "rejected"
	if approve {
		action, status = "approve", "succeeded"
	}
	c.server.text("POST", "/v1/calls/"+asked.call+"/"+action)
	c.statuses = append(c.statuses, status)
}

// awaitHistory listens to the stored history, as an idle page does, until it is what it should be.
func (c *conversation) awaitHistory() {
	body := c.send("GET", "/"+c.id+"/events", nil)
	defer body.Close()
	for events := bufio.NewReader(body); ; {
		stored, err := nextEvent(events)
		expect(err == nil, "the history of %s never became whole: %v", c.id, err)
		text, statuses := c.protocol.history([]byte(stored))
		expect(strings.HasPrefix(c.text, text), "the history of %s has text that it should not: %.500q", c.id, text)
		var state struct{ Working, Failed bool }
		check(json.Unmarshal([]byte(stored), &state))
		expect(!state.Failed, "an answer in %s failed", c.id)
		if text == c.text && !state.Working {
			expect(slices.Equal(statuses, c.statuses), "the calls of %s are %v, and not %v", c.id, statuses, c.statuses)
			return
		}
	}
}

// post reads the whole stream that answers a body into a reply. After a stream that was cut off,
// it sends the same body again, which must do nothing twice.
func (c *conversation) post(body object, into *reply) {
	isMessage := into.call == ""
	stream := c.send("POST", "", body)
	switch {
	case c.habit == hangsUp:
		events := bufio.NewReader(stream)
		for range 1 + rand.N(3) { // every stream has more
			must(nextEvent(events))
		}
		check(stream.Close())
		c.hangUps.Add(1)
		stream = c.send("POST", "", body)
	case c.habit == stalls && isMessage:
		c.stalls.Add(1)
		c.wait(stallFor)
	}
	events, err := allEvents(stream)
	if c.habit == stalls && errors.Is(err, io.ErrUnexpectedEOF) {
		c.drops.Add(1)
		events, err = allEvents(c.send("POST", "", body))
	}
	check(err)
	c.protocol.read(events, into)
	c.streams.Add(1)
}

func (c *conversation) send(method, path string, body object) io.ReadCloser {
	var data []byte
	if body != nil {
		data = must(json.Marshal(body))
	}
	req := must(http.NewRequestWithContext(ctx, method, c.server.URL+c.protocol.path()+path, bytes.NewReader(data)))
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Signoff-Requester", "customer-"+c.id)
	resp, err := c.client.Do(req)
	check(err)
	if resp.Header.Get("Content-Type") != "text/event-stream" {
		expect(false, "%s answered %s: %s", req.URL.Path, resp.Status, must(io.ReadAll(resp.Body)))
	}
	return resp.Body
}

// nextEvent returns the data of a server-sent event, or [io.EOF] at a clean end between two.
func nextEvent(stream *bufio.Reader) (string, error) {
	for {
		line, err := stream.ReadString('\n')
		if err != nil {
			expect(line == "" || !errors.Is(err, io.EOF), "a stream ended cleanly, but in the line %.200q", line)
			return "", err
		}
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			blank, err := stream.ReadString('\n')
			expect(err != nil || blank == "\n", "an event goes on with %.200q", blank)
			return strings.TrimSuffix(data, "\n"), err
		}
		expect(line == "\n" || line == ":\n", "a stream has the line %.200q", line)
	}
}

func allEvents(body io.ReadCloser) (events []string, _ error) {
	defer body.Close()
	for stream := bufio.NewReader(body); ; {
		data, err := nextEvent(stream)
		if errors.Is(err, io.EOF) {
			return events, nil
		}
		if err != nil {
			return nil, err
		}
		events = append(events, data)
	}
}
