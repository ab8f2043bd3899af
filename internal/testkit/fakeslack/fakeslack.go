// Package fakeslack stands in for Slack: its Web API, Socket Mode and signed requests. It is written
// from Slack's documentation, and fails the test on a request that breaks a documented limit.
package fakeslack

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The app's keys, its workspace, and the channels there.
const (
	BotToken      = "xoxb-stand-in-bot"
	AppToken      = "xapp-stand-in-app"
	SigningSecret = "stand-in-signing-secret"
	// Ticket is in the address of each socket.
	Ticket = "stand-in-ticket"

	Team = "T0SHOP"

	Channel         = "C0APPROVALS"
	PrivateChannel  = "C0PRIVATE"
	UnjoinedChannel = "C0UNJOINED"
	ArchivedChannel = "C0ARCHIVED"
)

// A Server is one workspace with one app. Set its fields before they are needed.
type Server struct {
	// URL is the Web API's, and Transport leads there.
	URL       string
	Transport http.RoundTripper
	// Scopes are the bot token's.
	Scopes []string
	// Patience is the time for an acknowledgement, and for using a trigger.
	Patience time.Duration
	// RequestURL, if set, gets clicks in place of a socket.
	RequestURL string

	t          testing.TB
	mux        *http.ServeMux
	mu         sync.Mutex
	serial     int
	users      map[string]object
	messages   []Message
	ephemerals map[string][]Message
	modals     map[string]object
	triggers   map[string]trigger
	requests   []Request
	usedScopes []string
	upsets     map[string][]http.HandlerFunc
	sockets    []*socket
	acks       map[string]chan struct{}
}

type object = map[string]any

// A Request is a call of a method.
type Request struct {
	Method string
	Args   map[string]any
	At     time.Time
}

func newServer(t testing.TB, scopes []string) *Server {
	s := &Server{
		Scopes: scopes, Patience: 3 * time.Second, t: t, mux: http.NewServeMux(),
		users: map[string]object{}, ephemerals: map[string][]Message{}, modals: map[string]object{}, triggers: map[string]trigger{},
		upsets: map[string][]http.HandlerFunc{}, acks: map[string]chan struct{}{},
	}
	s.mux.HandleFunc("POST /api/{method}", s.serveAPI)
	s.mux.HandleFunc("GET /link", s.serveSocket)
	t.Cleanup(s.DropSockets)
	return s
}

// OnLoopback starts a server for other processes. It is patient, since its clock is real.
func OnLoopback(t testing.TB, scopes ...string) *Server {
	s := newServer(t, scopes)
	server := httptest.NewServer(s.mux)
	t.Cleanup(server.Close)
	s.URL, s.Transport, s.Patience = server.URL+"/api", server.Client().Transport, time.Minute
	return s
}

// InMemory starts a server with no network, for a fake clock.
func InMemory(t testing.TB, scopes ...string) *Server {
	s := newServer(t, scopes)
	s.URL, s.Transport = "http://slack.test/api", serveInMemory(t, s.mux)
	return s
}

// Mount has clicks go to a handler of this process, as signed requests.
func (s *Server) Mount(handler http.Handler) {
	s.mux.Handle("/app", handler)
	s.RequestURL = strings.TrimSuffix(s.URL, "/api") + "/app"
}

// AddUser adds a full member whose address is confirmed, unless fields of Slack's user object say otherwise.
func (s *Server) AddUser(id, email string, fields map[string]any) {
	user := object{"id": id, "team_id": Team, "is_email_confirmed": true, "profile": object{"email": email}}
	for key, value := range fields {
		user[key] = value
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[id] = user
}

// Upset has a handler answer the next call of a method.
func (s *Server) Upset(method string, answer http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.upsets[method] = append(s.upsets[method], answer)
}

// Requests returns all so far.
func (s *Server) Requests() []Request { return snapshot(s, &s.requests) }

// UsedScopes returns those of the bot token that some request has needed.
func (s *Server) UsedScopes() []string { return snapshot(s, &s.usedScopes) }

// Messages returns those that everyone sees, with replies, as they are now.
func (s *Server) Messages() []Message { return snapshot(s, &s.messages) }

func snapshot[T any](s *Server, list *[]T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(*list)
}

// Told returns the text of what a user alone has been shown since the last time.
func (s *Server) Told(user string) (text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.ephemerals[user] {
		text += m.Text()
	}
	delete(s.ephemerals, user)
	return text
}

// DeleteMessages removes them all, as an admin might.
func (s *Server) DeleteMessages() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = nil
}

// A Message is one as it stood at some time.
type Message struct {
	Channel, TS string
	args        object
}

// Thread returns the message that it replies to, if any, and whether the channel sees it too.
func (m Message) Thread() (ts string, broadcast bool) {
	return stringAt(m.args, "thread_ts"), m.args["reply_broadcast"] == true
}

// Text returns its rich text as it reads.
func (m Message) Text() string {
	var text strings.Builder
	walk(m.args["blocks"], func(o object) {
		switch o["type"] {
		case "rich_text_section", "rich_text_preformatted":
			text.WriteString("\n")
		case "text":
			text.WriteString(stringAt(o, "text"))
		case "date":
			text.WriteString(stringAt(o, "fallback"))
		}
	})
	return text.String()
}

// Markup returns every text of it in which Slack could find a mention or a link.
func (m Message) Markup() string {
	text := stringAt(m.args, "text")
	walk(m.args["blocks"], func(o object) {
		if o["type"] != "text" {
			text += "\n" + stringAt(o, "text") + stringAt(o, "url")
		}
	})
	return text
}

// Buttons returns their labels, with spaces between.
func (m Message) Buttons() string {
	var labels []string
	for _, b := range m.buttons() {
		labels = append(labels, stringAt(b, "text", "text"))
	}
	return strings.Join(labels, " ")
}

func (m Message) buttons() (all []object) {
	walk(m.args["blocks"], func(o object) {
		if o["type"] == "button" {
			all = append(all, o)
		}
	})
	return all
}

// walk visits the objects of some blocks, in reading order.
func walk(value any, visit func(object)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(item, visit)
		}
	case object:
		visit(value)
		for _, key := range []string{"text", "label", "element", "elements"} {
			walk(value[key], visit)
		}
	}
}

// stringAt returns the string at a path, or "".
func stringAt(value any, path ...string) string {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	text, _ := value.(string)
	return text
}

func encode(v any) []byte {
	text, _ := json.Marshal(v)
	return text
}
