package journal

import (
	"context"
	"errors"
	"strconv"
)

// RejoinKey returns the key of a caller's call in a series of identical ones: the latest if that
// has not ended, or else the next. The keys are numbered, so that two callers who race for the
// next make one call between them, and nothing is stored but the calls.
func (j *Journal) RejoinKey(ctx context.Context, app, by, series string) (string, error) {
	key := func(n int) string { return series + " " + strconv.Itoa(n) }
	ended := func(n int) (bool, error) {
		run, _ := OutsideIDs(app, by, key(n))
		head, err := j.store.Head(ctx, run)
		switch {
		case errors.Is(err, ErrPruned):
			return true, nil
		case errors.Is(err, ErrNotFound):
			return false, nil
		}
		return head.Closed(), err
	}
	// Only the last can be open. The search doubles its way past that, and then halves its way back.
	lastEnded, notEnded := 0, 0
	for notEnded != lastEnded+1 {
		n := 2*lastEnded + 1
		if notEnded > 0 {
			n = (lastEnded + notEnded) / 2
		}
		isEnded, err := ended(n)
		switch {
		case err != nil:
			return "", err
		case isEnded:
			lastEnded = n
		default:
			notEnded = n
		}
	}
	return key(notEnded), nil
}
