package fakeslack

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A method is one of the Web API's. Its function runs under the server's lock.
type method struct {
	token, scope string
	takesJSON    bool
	answer       func(s *Server, args object) object
}

var methods = map[string]method{
	"auth.test":             {BotToken, "", true, func(*Server, object) object { return object{"team_id": Team} }},
	"apps.connections.open": {AppToken, "", true, (*Server).openConnection},
	"chat.postMessage":      {BotToken, "chat:write", true, (*Server).postMessage},
	"chat.update":           {BotToken, "chat:write", true, (*Server).update},
	"chat.postEphemeral":    {BotToken, "chat:write", true, (*Server).postEphemeral},
	"views.open":            {BotToken, "", true, (*Server).openView},
	"users.info":            {BotToken, "users:read", false, (*Server).userInfo},
	"conversations.info":    {BotToken, "", false, (*Server).channelInfo},
}

func refuse(code string) object { return object{"error": code} }

// fault refuses what no program should have sent.
func (s *Server) fault(code string, why any) object {
	s.t.Errorf("Slack would answer %s: %v", code, why)
	return refuse(code)
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("method")
	args := s.readArgs(r, methods[name].takesJSON)
	s.mu.Lock()
	s.requests = append(s.requests, Request{name, args, time.Now()})
	if upsets := s.upsets[name]; len(upsets) > 0 {
		s.upsets[name] = upsets[1:]
		s.mu.Unlock()
		upsets[0](w, r)
		return
	}
	answer := s.answer(name, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), args)
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.Scopes, ","))
	s.mu.Unlock()
	answer["ok"] = answer["error"] == nil
	_, _ = w.Write(encode(answer))
}

func (s *Server) readArgs(r *http.Request, takesJSON bool) object {
	args := object{}
	if takesJSON && r.Header.Get("Content-Type") == "application/json; charset=utf-8" {
		if err := json.NewDecoder(r.Body).Decode(&args); err != nil {
			s.fault("invalid_json", err)
		}
		return args
	}
	_ = r.ParseForm()
	for key := range r.PostForm {
		args[key] = r.PostForm.Get(key)
	}
	return args
}

func (s *Server) answer(name, token string, args object) object {
	m, exists := methods[name]
	switch {
	case !exists:
		return s.fault("unknown_method", name)
	case token != BotToken && token != AppToken:
		return refuse("invalid_auth")
	case token != m.token:
		return s.fault("not_allowed_token_type", name)
	case m.scope != "" && !s.uses(m.scope):
		return object{"error": "missing_scope", "needed": m.scope}
	}
	return m.answer(s, args)
}

// uses notes that a scope is needed, and reports whether the token has it.
func (s *Server) uses(scope string) bool {
	if !slices.Contains(s.usedScopes, scope) {
		s.usedScopes = append(s.usedScopes, scope)
	}
	return slices.Contains(s.Scopes, scope)
}

func (s *Server) next() int {
	s.serial++
	return s.serial
}

// destination returns the conversation that a message is for, or else a refusal.
func (s *Server) destination(args object) (string, object) {
	if err := checkMessage(args); err != nil {
		return "", s.fault("invalid_blocks", err)
	}
	id := stringAt(args, "channel")
	switch {
	case s.users[id] != nil:
		return "D" + id, nil
	case id == Channel, id == PrivateChannel, s.users[strings.TrimPrefix(id, "D")] != nil:
		return id, nil
	case id == UnjoinedChannel:
		return "", refuse("not_in_channel")
	case id == ArchivedChannel:
		return "", refuse("is_archived")
	}
	return "", refuse("channel_not_found")
}

func (s *Server) find(channel, ts string) int {
	return slices.IndexFunc(s.messages, func(m Message) bool { return m.Channel == channel && m.TS == ts })
}

func (s *Server) postMessage(args object) object {
	channel, refusal := s.destination(args)
	thread := stringAt(args, "thread_ts")
	switch {
	case refusal != nil:
		return refusal
	case thread != "" && s.find(channel, thread) < 0:
		return s.fault("thread_not_found", thread)
	case args["unfurl_links"] != false || args["unfurl_media"] != false:
		s.t.Error("Slack would fetch the addresses in a message")
	}
	m := Message{Channel: channel, TS: fmt.Sprintf("1700000000.%06d", s.next()), args: args}
	s.messages = append(s.messages, m)
	return object{"channel": m.Channel, "ts": m.TS}
}

func (s *Server) update(args object) object {
	channel, refusal := s.destination(args)
	at := s.find(channel, stringAt(args, "ts"))
	switch {
	case refusal != nil:
		return refusal
	case channel != args["channel"]:
		return s.fault("channel_not_found", "an update takes a conversation's id, and no user's")
	case at < 0:
		return refuse("message_not_found")
	}
	s.messages[at].args = args
	return object{"channel": channel, "ts": args["ts"]}
}

func (s *Server) postEphemeral(args object) object {
	channel, refusal := s.destination(args)
	user := stringAt(args, "user")
	switch {
	case refusal != nil:
		return refusal
	case s.users[user] == nil:
		return refuse("user_not_in_channel")
	}
	s.ephemerals[user] = append(s.ephemerals[user], Message{Channel: channel, args: args})
	return object{}
}

// A trigger lets the app open one modal, for the user who clicked.
type trigger struct {
	user string
	at   time.Time
}

func (s *Server) openView(args object) object {
	id := stringAt(args, "trigger_id")
	given, exists := s.triggers[id]
	delete(s.triggers, id)
	view, _ := args["view"].(object)
	switch err := checkModal(view); {
	case err != nil:
		return s.fault("invalid_arguments", err)
	case !exists:
		return refuse("exchanged_trigger_id")
	case time.Since(given.at) > s.Patience:
		return refuse("expired_trigger_id")
	}
	s.modals[given.user] = view
	return object{}
}

func (s *Server) userInfo(args object) object {
	user := maps.Clone(s.users[stringAt(args, "user")])
	if user == nil {
		return refuse("user_not_found")
	}
	if !s.uses("users:read.email") {
		user["profile"] = object{}
	}
	return object{"user": user}
}

func (s *Server) channelInfo(args object) object {
	id, scope := stringAt(args, "channel"), "channels:read"
	if id == PrivateChannel {
		scope = "groups:read"
	}
	switch {
	case !slices.Contains([]string{Channel, PrivateChannel, UnjoinedChannel, ArchivedChannel}, id):
		return refuse("channel_not_found")
	case !s.uses(scope):
		return object{"error": "missing_scope", "needed": scope}
	}
	return object{"channel": object{"id": id, "is_member": id != UnjoinedChannel, "is_archived": id == ArchivedChannel}}
}

func (s *Server) openConnection(object) object {
	return object{"url": "ws" + strings.TrimPrefix(strings.TrimSuffix(s.URL, "/api"), "http") + "/link?ticket=" + Ticket}
}
