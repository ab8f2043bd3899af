package modeltest

import "github.com/signoff-go/signoff/model"

// Script returns a model that replies with turns[n], where n is the number of
// assistant messages in the request. Asking past the end is a permanent error.
func Script(turns ...model.Message) model.Model {
	return metered(func(req model.Request) (model.Message, error) {
		n := turnsTaken(req)
		if n >= len(turns) {
			return model.Message{}, permanent("the script was asked for turn %d but has only %d: add a turn", n+1, len(turns))
		}
		return turns[n].Clone(), nil
	})
}

// Say returns a turn that holds only text.
func Say(text string) model.Message {
	return model.Text(model.Assistant, text)
}

// Call returns a call with no provider id. args need not be valid JSON.
func Call(name, args string) model.Call {
	return model.Call{Name: name, Args: args}
}

// Calls returns a turn that makes the given calls.
func Calls(calls ...model.Call) model.Message {
	turn := model.Message{Role: model.Assistant}
	for _, call := range calls {
		turn.Parts = append(turn.Parts, model.Part{Call: &call})
	}
	return turn
}

func turnsTaken(req model.Request) int {
	n := 0
	for _, m := range req.Messages {
		if m.Role == model.Assistant {
			n++
		}
	}
	return n
}
