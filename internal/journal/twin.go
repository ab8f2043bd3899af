package journal

import (
	"context"
	"maps"
)

const mostTwins = 16

// Shown returns a call's view for whoever is to decide on it. If it is pending, that names
// its latest twin among the runs with the same data.
func (j *Journal) Shown(ctx context.Context, c *Call) (CallView, error) {
	view := c.View()
	if c.State != Pending || c.Damage != nil {
		return view, nil
	}
	q := c.Twins(Query{Data: c.Data, NoData: len(c.Data) == 0})
	q.Limit = mostTwins // a query also finds runs with more data
	twins, err := j.store.Calls(ctx, q)
	for _, twin := range twins {
		if twin.ID != c.ID && maps.Equal(twin.Data, c.Data) {
			view.Repeats = twin.ID
			break
		}
	}
	return view, err
}
