package journal

import (
	"context"
	"maps"
	"time"

	"github.com/signoff-go/signoff/internal/args"
)

// maxTwins bounds the search for a twin with the same data, since a query also finds runs with more.
const maxTwins = 16

// Twin returns the latest other call in view that has c's tool and arguments and may have had
// its effect, or nil.
func (v *View) Twin(ctx context.Context, c *Call) (*Call, error) {
	q := c.Twins(Query{})
	if v.TwinsShareData {
		q.Data, q.NoData, q.Limit = c.Data, len(c.Data) == 0, maxTwins
	}
	return v.First(ctx, q, func(twin *Call) bool {
		return twin.ID != c.ID && (!v.TwinsShareData || maps.Equal(twin.Data, c.Data))
	})
}

// Repeats returns the id of a pending call's [View.Twin], if it has one.
func (v *View) Repeats(ctx context.Context, c *Call) (string, error) {
	if c.State != Pending || c.Damage != nil {
		return "", nil
	}
	twin, err := v.Twin(ctx, c)
	if twin == nil {
		return "", err
	}
	return twin.ID, nil
}

// A call from outside is compared with its caller's last maxRecent calls, within recentWindow.
const (
	maxRecent    = 50
	recentWindow = 15 * time.Minute
)

// Similar returns a recent call that an outside call may be a reworded retry of, or nil.
func (v *View) Similar(ctx context.Context, c *Call) (*Call, error) {
	q := Query{App: &c.App, By: c.RequestedBy, After: c.ID, Newest: true, Limit: maxRecent}
	return v.First(ctx, q, func(o *Call) bool {
		mayHaveEffect := !o.Ended() || o.State == Succeeded || o.State == HandedOver
		return o.Tool == c.Tool && mayHaveEffect && c.RequestedAt.Sub(o.RequestedAt) < recentWindow && args.Resemble(c.Args, o.Args)
	})
}

// First returns the first call that fits, among the first q.Limit that match, or nil.
func (v *View) First(ctx context.Context, q Query, fits func(*Call) bool) (*Call, error) {
	left := q.Limit
	for c, err := range v.Calls(ctx, q) {
		if err != nil || fits(c) {
			return c, err
		}
		left--
		if left == 0 {
			break
		}
	}
	return nil, nil
}
