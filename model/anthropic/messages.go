package anthropic

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// noInput stands in where the API needs a user to have said something.
const noInput = "(no message)"

type message struct {
	Role    model.Role        `json:"role"`
	Content []provider.Object `json:"content"`
}

// messages returns the conversation, which sofar ends if its turn was paused.
// What it makes of a turn stays the same as the conversation grows, for thinking
// is bound to that.
func messages(history []provider.Turn, sofar native) []message {
	received := make([]native, len(history))
	replayFrom := 0
	for i, t := range history {
		if t.Received != nil && provider.Decode(t.Received, &received[i]) == nil && received[i].AfterRebuild {
			replayFrom = i
		}
	}
	if sofar.AfterRebuild {
		replayFrom = len(history)
	}

	c := conversation{{Role: model.User}}
	for i, t := range history {
		switch {
		case t.Role != model.Assistant:
			c.add(model.User, userBlocks(t.Parts))
		case t.Received != nil && i >= replayFrom:
			c.add(model.Assistant, replayed(received[i].Content, t.ReceivedCalls))
		default:
			c.add(model.Assistant, rebuilt(t.Parts))
		}
	}
	c.add(model.Assistant, replayed(sofar.Content, nil))

	for i, m := range c {
		if len(m.Content) == 0 {
			c[i].Content = textBlocks(noInput)
		}
		results := slices.DeleteFunc(slices.Clone(m.Content), func(b provider.Object) bool { return !isResult(b) })
		c[i].Content = slices.Concat(results, slices.DeleteFunc(c[i].Content, isResult))
	}
	return c
}

// A conversation's roles alternate.
type conversation []message

func (c *conversation) add(role model.Role, blocks []provider.Object) {
	if last := &(*c)[len(*c)-1]; last.Role == role {
		last.Content = append(last.Content, blocks...)
	} else if role == model.User || len(blocks) > 0 {
		*c = append(*c, message{role, blocks})
	}
}

func userBlocks(parts []model.Part) []provider.Object {
	var blocks []provider.Object
	for _, p := range parts {
		switch {
		case p.Result != nil:
			blocks = append(blocks, resultBlocks(*p.Result)...)
		case p.File != nil:
			blocks = append(blocks, fileBlock(*p.File))
		default:
			blocks = append(blocks, textBlocks(p.Text)...)
		}
	}
	return blocks
}

func resultBlocks(r model.Result) []provider.Object {
	result := provider.Object{"type": "tool_result", "tool_use_id": r.CallID}
	content := textBlocks(r.Text)
	var files []provider.Object
	for _, f := range r.Files {
		files = append(files, fileBlock(f))
	}
	if r.Outcome == model.Succeeded {
		if content = append(content, files...); content != nil {
			result["content"] = content
		}
		return []provider.Object{result}
	}
	// An error must have text and nothing else, so its files follow the results.
	if content == nil {
		content = textBlocks("Outcome: " + string(r.Outcome))
	}
	result["is_error"], result["content"] = true, content
	return append([]provider.Object{result}, files...)
}

// replayed returns the blocks of a received turn, less those that the API
// sends but does not take back.
func replayed(content []jsontext.Value, calls []*model.Call) []provider.Object {
	var blocks []provider.Object
	for _, raw := range content {
		var block provider.Object
		_ = provider.Decode(raw, &block) // parts has read it
		switch kind(block) {
		case "text":
			if blank(provider.Member[string](block, "text")) {
				continue
			}
		case "tool_use":
			call := calls[0]
			if calls = calls[1:]; call == nil {
				continue
			}
			setCall(block, call)
		}
		blocks = append(blocks, block)
	}
	for len(blocks) > 0 && isThinking(blocks[len(blocks)-1]) {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

func rebuilt(parts []model.Part) []provider.Object {
	blocks := textBlocks(model.Message{Parts: parts}.Text())
	for _, p := range parts {
		if p.Call != nil {
			block := provider.Object{"type": "tool_use"}
			setCall(block, p.Call)
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func setCall(block provider.Object, call *model.Call) {
	block["id"], block["name"], block["input"] = call.ProviderID, call.Name, provider.Arguments(call.Args)
}

func textBlocks(text string) []provider.Object {
	if blank(text) {
		return nil
	}
	return []provider.Object{{"type": "text", "text": text}}
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// kind returns the type of a block, whether it was built or received.
func kind(block provider.Object) string {
	if built, ok := block["type"].(string); ok {
		return built
	}
	return provider.Member[string](block, "type")
}

func isResult(block provider.Object) bool { return kind(block) == "tool_result" }

func isThinking(block provider.Object) bool {
	return kind(block) == "thinking" || kind(block) == "redacted_thinking"
}
