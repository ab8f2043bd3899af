package provider

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/signoff-go/signoff/model"
)

const (
	maxAttempts = 3
	firstPause  = 500 * time.Millisecond
	// maxRetryAfter bounds a wait that a provider asks for. A longer one is
	// left to the caller, in [model.Error.RetryAfter].
	maxRetryAfter = time.Minute
	// noWait stands for a Retry-After of zero, since zero means that none came.
	noWait = time.Millisecond
	// attemptTimeout bounds an attempt whose context has no deadline.
	attemptTimeout = 10 * time.Minute
)

var errSlow = errors.New("the attempt took too long")

// An Attempt sends a request once, and hands text to say as it arrives. It
// returns soon after ctx ends, with everything that it opened closed.
type Attempt func(ctx context.Context, say func(text string)) (model.Reply, error)

// Generate is the body of [model.Model.Generate]. It retries what may pass. An
// attempt whose text has been handed on is not repeated, nor is one with req.Once.
// Text is handed on only if req.Stream is set.
func Generate(ctx context.Context, req model.Request, attempt Attempt) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		if req.Once {
			ctx = context.WithValue(ctx, onceKey{}, true)
		}
		var said, left, doubtful bool
		say := func(text string) {
			if !req.Stream || text == "" || left {
				return
			}
			if said, left = true, !yield(model.Chunk{Text: text}, nil); left {
				leave()
			}
		}
		for n := 1; ; n++ {
			reply, err := bounded(ctx, attempt, say)
			if failure, ok := errors.AsType[*model.Error](err); ok {
				if doubtful = doubtful || !failure.NoEffect; doubtful {
					failure.NoEffect = false
				}
			}
			switch {
			case left:
			case err == nil:
				yield(model.Chunk{Reply: &reply}, nil)
			case said || req.Once || n == maxAttempts:
				yield(model.Chunk{}, err)
			default:
				if err = waitToRetry(ctx, err, n); err == nil {
					continue
				}
				yield(model.Chunk{}, err)
			}
			return
		}
	}
}

func bounded(ctx context.Context, attempt Attempt, say func(string)) (model.Reply, error) {
	if _, limited := ctx.Deadline(); !limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, attemptTimeout, errSlow)
		defer cancel()
	}
	return attempt(ctx, say)
}

// waitToRetry returns nil once it is time to try again, or else the error to report.
func waitToRetry(ctx context.Context, err error, attempts int) error {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Permanent || failure.RetryAfter > maxRetryAfter {
		return err
	}
	wait := failure.RetryAfter
	if wait <= 0 {
		wait = firstPause << (attempts - 1)
		wait -= rand.N(wait / 4)
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("%w while waiting to retry: %w", ctx.Err(), err)
	case <-time.After(wait):
		return nil
	}
}

// retryAfter returns the wait that a response asks for, or zero if it does not.
func retryAfter(h http.Header) time.Duration {
	const longest = 24 * time.Hour
	var wait float64
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		wait = ms * float64(time.Millisecond)
	} else if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		wait = seconds * float64(time.Second)
	} else if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		wait = float64(time.Until(date))
	} else {
		return 0
	}
	return max(time.Duration(min(wait, float64(longest))), noWait)
}
