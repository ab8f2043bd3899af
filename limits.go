package signoff

import (
	"errors"

	"github.com/signoff-go/signoff/internal/journal"
)

// ErrLimit is matched by the error of a run that reached one of its agent's
// limits on turns, calls or tokens.
var ErrLimit = errors.New("a limit is reached")

func (a *Agent) limits() journal.Limits {
	return journal.Limits{Turns: a.MaxTurns, Calls: a.MaxCalls, Tokens: a.MaxTokens}
}

// turnLimit says why the model may not be asked again, if that is so. A turn's
// size is not known beforehand, so the last one may overshoot the tokens.
func turnLimit(r *journal.Run) error {
	switch tokens := r.Usage.InputTokens + r.Usage.OutputTokens; {
	case r.Turns >= r.Limits.Turns:
		return journal.Errorf(ErrLimit, "the run has reached its turn limit of %d; resume it with a higher one", r.Limits.Turns)
	case r.Limits.Tokens > 0 && tokens >= r.Limits.Tokens:
		return journal.Errorf(ErrLimit, "the run has used %d tokens, and its token limit is %d; resume it with a higher one", tokens, r.Limits.Tokens)
	}
	return nil
}

// callLimit says why the open turn's new calls may not meet the gate, if that is
// so. They go in all together or not at all.
func callLimit(r *journal.Run) error {
	if more := len(r.Unjudged()); r.Limits.Calls > 0 && more > 0 && len(r.Calls)+more > r.Limits.Calls {
		return journal.Errorf(ErrLimit, "the model's turn would bring the run to %d calls, and its call limit is %d, so none of them ran; resume it with a higher one",
			len(r.Calls)+more, r.Limits.Calls)
	}
	return nil
}
