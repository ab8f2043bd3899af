package fakeslack

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Click has a user press a button of a message, which may since have changed. It returns once the
// app has acknowledged that.
func (s *Server) Click(user string, m Message, label string) {
	s.t.Helper()
	s.deliver(s.ClickPayload(user, m, label))
}

// ClickPayload returns what Slack would send for a click.
func (s *Server) ClickPayload(user string, m Message, label string) map[string]any {
	s.t.Helper()
	buttons := m.buttons()
	at := slices.IndexFunc(buttons, func(b object) bool { return stringAt(b, "text", "text") == label })
	if at < 0 {
		s.t.Fatalf("there is no button %s, only %q, on: %s", label, m.Buttons(), m.Text())
	}
	payload := s.newPayload("block_actions", user)
	payload["container"] = object{"type": "message", "channel_id": m.Channel, "message_ts": m.TS}
	payload["message"] = object{"ts": m.TS, "blocks": m.args["blocks"]}
	payload["actions"] = []object{buttons[at]}
	return payload
}

func (s *Server) newPayload(kind, user string) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := strconv.Itoa(s.next())
	s.triggers[id] = trigger{user, time.Now()}
	return object{"type": kind, "trigger_id": id, "team": object{"id": Team}, "user": object{"id": user, "team_id": s.users[user]["team_id"]}}
}

// HasModal reports whether one is open for a user.
func (s *Server) HasModal(user string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modals[user] != nil
}

// Submit has a user type a text, or nothing, into the input of their open modal, and send that.
func (s *Server) Submit(user, text string) {
	s.t.Helper()
	s.mu.Lock()
	view := s.modals[user]
	delete(s.modals, user)
	s.mu.Unlock()
	if view == nil {
		s.t.Fatalf("%s has no modal open", user)
	}
	typed := object{"type": "plain_text_input", "value": nil}
	if text != "" {
		typed["value"] = text
	}
	values := object{}
	walk(view["blocks"], func(o object) {
		if o["type"] == "input" {
			values[stringAt(o, "block_id")] = object{stringAt(o, "element", "action_id"): typed}
		}
	})
	payload := s.newPayload("view_submission", user)
	payload["view"] = object{"callback_id": view["callback_id"], "private_metadata": view["private_metadata"], "state": object{"values": values}}
	s.deliver(payload)
}

func (s *Server) deliver(payload object) {
	s.t.Helper()
	if s.RequestURL == "" {
		s.sendEnvelope("envelope-"+stringAt(payload, "trigger_id"), payload)
		return
	}
	body := Form(payload)
	if status := s.Post(body, Sign(SigningSecret, time.Now(), body)); status != http.StatusOK {
		s.t.Errorf("a click was answered with %d", status)
	}
}

// Form returns the body of the request that carries a payload.
func Form(payload map[string]any) string {
	return url.Values{"payload": {string(encode(payload))}}.Encode()
}

// Sign returns the headers of a request.
func Sign(secret string, at time.Time, body string) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	return http.Header{
		"Content-Type":              {"application/x-www-form-urlencoded"},
		"X-Slack-Request-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"X-Slack-Signature":         {fmt.Sprintf("v0=%x", mac.Sum(nil))},
	}
}

// Post sends a request to the RequestURL, and returns its status once the whole answer is in.
func (s *Server) Post(body string, header http.Header) int {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.RequestURL, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header = header
	resp, err := (&http.Client{Transport: s.Transport, Timeout: s.Patience}).Do(req)
	if err != nil {
		s.t.Errorf("a click was not acknowledged in time: %v", err)
		return 0
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		s.t.Errorf("an acknowledgement did not end in time: %v", err)
	}
	return resp.StatusCode
}
