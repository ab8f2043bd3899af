package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// An answerKind is why a request is told of a call.
type answerKind int

const (
	ownAnswer answerKind = iota // it asked for the call, which had not ended
	joined                      // likewise, but the call needs no approval, so its caller may have meant a second one
	fetched                     // it named the call's id
	replay                      // it asked for the call again, after that ended
	outdated                    // likewise, but so late that the outcome may not be how things stand
)

func textBlock(text string) object { return object{}.with("type", "text").with("text", text) }

// textResult returns a tool's result in the gateway's own words. It has no structured content,
// which clients hold to the tool's schema even in an error.
func textResult(isError bool, format string, a ...any) object {
	return object{}.with("content", []object{textBlock(fmt.Sprintf(format, a...))}).with("isError", isError)
}

// answer returns where a run's call stands. A server's answer comes as it gave it, with any
// word of the gateway's after its content, where programs that read the first block do not meet it.
func (g *Gateway) answer(ctx context.Context, id string, how answerKind) (object, error) {
	c, err := g.desk.OutsideCall(ctx, id)
	if err != nil {
		return nil, err
	}
	if c.Ended {
		g.noteDelivery(ctx, c, c.Asked && how != outdated)
	}
	if how == outdated {
		// An error, since many clients show a model nothing of a success but its first block.
		return withCallMeta(textResult(true, "Nothing ran now. You asked for the same before, as %s, and were never told how that ended, at %s. If you want it done again, make the call again. Its state is %s: %s",
			c.ID, c.UpdatedAt.Format(time.RFC3339), c.State, c.Outcome), c, true), nil
	}
	var remarks []string
	if how == joined {
		remarks = append(remarks, fmt.Sprintf("The same call was already under way, as %s, so it ran once for both requests.", c.ID))
	}
	if how == replay {
		remarks = append(remarks, fmt.Sprintf("This is a replay: you asked for the same before, as %s, and this is its stored outcome. Nothing ran now.", c.ID))
		if c.Begun && c.Asked {
			remarks = append(remarks, fmt.Sprintf("If you want it to run again, call %s with that id.", repeatTool))
		}
	}
	var given struct { // an [mcpclient.Answer]
		Result object         `json:"result"`
		Error  *jsonrpc.Error `json:"error"`
	}
	_ = json.Unmarshal([]byte(c.Answer), &given) // there may be none
	var answer object
	switch {
	case given.Error != nil && (how == ownAnswer || how == joined) && (c.Ended || c.State == ledger.Unknown):
		return nil, given.Error
	case !c.Ended:
		return withCallMeta(textResult(true, "%s", g.describeWait(ctx, c)), c, false), nil
	case given.Result == nil:
		answer = g.describeEnding(c)
	case c.Edited:
		remarks = append(remarks, fmt.Sprintf("The approver changed the arguments to %s.", c.Args))
		fallthrough
	default:
		answer = given.Result
		if len(remarks) == 0 {
			return answer, nil
		}
	}
	if len(remarks) > 0 {
		answer = answer.withBlock(textBlock(strings.Join(remarks, " ")))
	}
	return withCallMeta(answer, c, how == replay), nil
}

// withBlock returns a tool's result with one more block of content.
func (o object) withBlock(block object) object {
	content := bytes.TrimSpace(o["content"])
	if !bytes.HasPrefix(content, []byte("[")) || len(bytes.TrimSpace(content[1:len(content)-1])) == 0 {
		return o.with("content", []object{block})
	}
	// The blocks may be large, so they are not decoded.
	o["content"] = slices.Concat(content[:len(content)-1], []byte(","), block.text(), []byte("]"))
	return o
}

// describeEnding words a call that has ended with no answer from its server.
func (g *Gateway) describeEnding(c desk.OutsideCall) object {
	text := c.Outcome
	switch {
	case c.State == ledger.Canceled:
		text = "This call was withdrawn, and did not run."
	case c.State == ledger.Succeeded && objectOf(g.offerOf(c.Tool).Definition)["outputSchema"] != nil:
		// Clients throw away any other answer that lacks the structured result.
		return textResult(true, "This call SUCCEEDED, so do not make it again. This answer is marked as an error only because the tool's structured result is not to be had. Its result: %s", text)
	}
	return textResult(c.State != ledger.Succeeded, "%s", text)
}

// withCallMeta adds, for programs, what the text says to a model.
func withCallMeta(answer object, c desk.OutsideCall, replayed bool) object {
	return answer.with("_meta", objectOf(answer["_meta"]).with("signoff", object{}.with("call", c.ID).with("state", c.State).with("replay", replayed)))
}

// describeWait words a call that has not ended.
func (g *Gateway) describeWait(ctx context.Context, c desk.OutsideCall) string {
	where := "in signoff's inbox"
	if address, _ := g.Inbox(ctx); address != "" { // the link is a help, and no more
		where = "at " + address + "/calls/" + c.ID
	}
	wait := fmt.Sprintf(`Do not reword it or make it again: for its result, call %s with {"id": %q}.`, waitTool, c.ID)
	needs := "a person's approval"
	if c.Confirming {
		needs = "the confirmation of your owner, " + c.Confirmer
	}
	switch {
	case c.State == ledger.Pending && !c.ExpiresAt.IsZero():
		where += ", until " + c.ExpiresAt.Format(time.RFC3339)
		fallthrough
	case c.State == ledger.Pending:
		return fmt.Sprintf("This call is pending, and has not run: it needs %s, %s. Once approved, it runs once, by itself. %s", needs, where, wait)
	case c.State == ledger.Unknown:
		return fmt.Sprintf("This call may or may not have had its effect: %s. A person has to settle it, %s. %s", cmp.Or(c.Reason, "its outcome is unknown"), where, wait)
	case c.Delayed:
		return "This call is approved, but its server cannot be used just now. It runs once that is back. " + wait
	}
	return "This call is approved, and has not finished yet. " + wait
}
