package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// A Channel takes notices to one place. It must be safe for concurrent use. If it has a String
// method, logs call it by that.
type Channel interface {
	// ID stands for that place, such as by its address. The channel's queue is kept under a hash
	// of it, so it must be the same after a restart, and in every process. No two of a notifier's
	// channels may have the same, though one channel can have many routes.
	ID() string
	// Send delivers a notice, within ctx's 15 seconds. After an error, which is logged and so must
	// hold no key, the notice is tried again later under the same [Notice.ID]. That also happens if
	// the process dies meanwhile. One call's notices are sent one at a time.
	Send(ctx context.Context, n Notice) error
}

// An Updater is a channel that keeps a message about each call up to date. Once it has one, it hears
// of every change to that call, if only as a notice of the type [Changed].
type Updater interface {
	Channel
	// Update is called in place of Send. Memo is what it last returned for this call, such as its
	// message's id, or "". A memo that is not empty is stored even beside an error.
	Update(ctx context.Context, n Notice, memo string) (string, error)
}

// A Batcher is a channel that sends a burst of notices as one message.
type Batcher interface {
	Channel
	// Gather says how long a pause ends a burst. No notice is held for more than five times that.
	Gather() time.Duration
	// SendBatch is called in place of Send, with up to 200 notices, oldest first. It has a minute.
	SendBatch(ctx context.Context, notices []Notice) error
}

// A Checker is a channel that can find what is wrong with its settings, without sending a notice.
type Checker interface {
	Check(ctx context.Context) error
}

// ErrGone is for a channel to return if its place no longer exists. This process then sends it
// nothing more, and its notices stay in the queue.
var ErrGone = errors.New("it is gone")

// A BusyError is for a channel to return if it is told to slow down. No process sends it anything
// until the wait is over.
type BusyError struct {
	// Wait is 0 if the service named none. It is cut to two hours.
	Wait time.Duration
	Err  error
}

func (e *BusyError) Error() string { return e.Err.Error() }

func (e *BusyError) Unwrap() error { return e.Err }

// ResponseError returns nil for an HTTP response with a 2xx status. Otherwise it returns an error for
// a channel to pass on: a [BusyError] for 429 or a Retry-After, and an [ErrGone] for 410.
func ResponseError(resp *http.Response) error {
	failure := fmt.Errorf("it answered %d", resp.StatusCode)
	wait := retryAfter(resp.Header.Get("Retry-After"))
	switch {
	case resp.StatusCode/100 == 2:
		return nil
	case resp.StatusCode == http.StatusGone:
		return fmt.Errorf("%w: %w", ErrGone, failure)
	case resp.StatusCode == http.StatusTooManyRequests || wait > 0:
		return &BusyError{Wait: wait, Err: failure}
	}
	return failure
}

// retryAfter reads that header, which has seconds or a date.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseFloat(header, 64)
	if seconds > 0 {
		return time.Duration(min(seconds, longestWait.Seconds()) * float64(time.Second))
	}
	return 0
}
