package journal

import "context"

// Shown returns a call's view for whoever is to decide on it. If it is pending, that names
// its latest twin among the runs with its data.
func (j *Journal) Shown(ctx context.Context, c *Call) (CallView, error) {
	view := c.View()
	if c.State != Pending || c.Damage != nil {
		return view, nil
	}
	twins, err := j.store.Calls(ctx, c.Twins(Query{Data: c.Data, NoData: len(c.Data) == 0}))
	for _, twin := range twins {
		if twin.ID != c.ID {
			view.Repeats = twin.ID
			break
		}
	}
	return view, err
}
