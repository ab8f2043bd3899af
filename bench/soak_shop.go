//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A refund is what a customer asks for in one message. It is the message's text, as JSON, and
// then the arguments of the call.
type refund struct {
	Order  string `json:"order"`
	Amount int    `json:"amount"`
	// WordBytes is the length of each word that the model says before the call.
	WordBytes int `json:"wordBytes"`
}

// confirmLimit is the most that customers confirm themselves. Staff decide on more.
const confirmLimit = 50

func (r refund) needsStaff() bool { return r.Amount > confirmLimit }

// words returns what the model says in one of its turns about the refund. No two turns are alike.
func (r refund) words(turn int) (words []string) {
	for i := range 20 {
		word := fmt.Sprintf("%s.%d.%d", r.Order, turn, i)
		if turn == 0 {
			word += strings.Repeat("-", max(r.WordBytes-len(word), 0))
		}
		words = append(words, word+" ")
	}
	return words
}

func (r refund) text(turn int) string { return strings.Join(r.words(turn), "") }

// A shop is what the soak's chats talk to: a scripted model, and a tool that logs each refund.
type shop struct {
	model       *httptest.Server
	config, log string
}

// The agent payer is there for the worker to finish the soak's other runs.
const shopConfig = `
agents:
  payer: {model: test, tools: [pay]}
  shop: {model: "openai-chat:scripted", base_url: %q, tools: [refund]}
tools:
  pay: {command: [cat], parameters: {properties: {to: {type: string}, amount: {type: integer}}, required: [to, amount]}}
  refund:
    command: [tee, -a, %q]
    parameters: {properties: {order: {type: string}, amount: {type: integer}, wordBytes: {type: integer}}}
rules:
  - {tool: refund, when: "args.amount <= %d", then: confirm, reason: "Shall I refund this?"}
`

func newShop() *shop {
	s := &shop{model: httptest.NewServer(http.HandlerFunc(answerAsModel)), log: filepath.Join(must(os.MkdirTemp(scratch, "")), "refunds")}
	s.config = fmt.Sprintf(shopConfig, s.model.URL, s.log, confirmLimit)
	check(os.WriteFile(s.log, nil, 0o600))
	return s
}

// answerAsModel streams a turn of Chat Completions, a word every 10 ms. The first turn after a
// customer's message ends in the call.
func answerAsModel(w http.ResponseWriter, req *http.Request) {
	var body struct {
		Messages []struct{ Role, Content string }
	}
	check(json.NewDecoder(req.Body).Decode(&body))
	var asked refund
	turn := 0
	for _, m := range body.Messages {
		if m.Role == "user" && json.Unmarshal([]byte(m.Content), &asked) == nil {
			turn = 0
		}
		if m.Role == "assistant" {
			turn++
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice object) {
		fmt.Fprintf(w, "data: %s\n\n", must(json.Marshal(object{"choices": []object{choice}})))
		_ = http.NewResponseController(w).Flush() // the customer's checks find a turn that is cut short
	}
	for _, word := range asked.words(turn) {
		send(object{"delta": object{"content": word}})
		time.Sleep(10 * time.Millisecond)
	}
	reason := "stop"
	if turn == 0 {
		reason = "tool_calls"
		function := object{"name": "refund", "arguments": string(must(json.Marshal(asked)))}
		send(object{"delta": object{"tool_calls": []object{{"index": 0, "id": asked.Order, "type": "function", "function": function}}}})
	}
	send(object{"delta": object{}, "finish_reason": reason})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// checkRefunds checks that the tool ran once for each of these, and for nothing else.
func (s *shop) checkRefunds(approved []refund) {
	log := must(os.Open(s.log))
	defer log.Close()
	ran := map[refund]int{}
	for lines := json.NewDecoder(log); ; {
		var r refund
		err := lines.Decode(&r)
		if errors.Is(err, io.EOF) {
			break
		}
		check(err)
		expect(slices.Contains(approved, r), "%v ran without approval", r)
		ran[r]++
	}
	for _, r := range approved {
		expect(ran[r] == 1, "%v was approved, and ran %d times", r, ran[r])
	}
}
