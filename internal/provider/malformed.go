package provider

import (
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/model"
)

// botchedCall matches the finish reasons, across vendors, of a call that the model got wrong.
var botchedCall = lazy.Regexp(`(?i)malformed_(function_call|tool_use|response|model_output)|unexpected_tool_call`)

// MissingCall is the account of a turn that ended for the sake of a call, and holds none.
const MissingCall = "the turn ended with a call that the provider could not read"

// IsBotchedCall reports whether a finish reason belongs in [model.Reply.Malformed].
func IsBotchedCall(finish string) bool { return botchedCall().MatchString(finish) }

// Malformed returns what is left of a reply with a botched call: its text and its tokens.
func Malformed(reply model.Reply, account string) model.Reply {
	message := model.Message{Role: model.Assistant}
	if text := reply.Message.Text(); text != "" {
		message = model.Text(model.Assistant, text)
	}
	return model.Reply{Message: message, Usage: reply.Usage, Malformed: account}
}
