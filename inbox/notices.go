package inbox

import (
	"context"
	"slices"
)

// banners returns the texts of the live notices of the visitor's apps, each once. They are
// about a whole app, so a confined visitor gets none.
func (v *visitor) banners(ctx context.Context) ([]string, error) {
	if v.confined() {
		return nil, nil
	}
	notices, err := v.LiveNotices(ctx)
	var texts []string
	for _, notice := range notices {
		seesApp := v.app == nil || *v.app == notice.App
		if seesApp && notice.Text != "" {
			texts = append(texts, notice.Text)
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts), err
}
