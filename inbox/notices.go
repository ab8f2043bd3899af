package inbox

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

var endOfTime = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)

// banners returns the texts of the live notices of the visitor's apps, each once. They are
// about a whole app, so a confined visitor gets none.
func (v *visitor) banners(ctx context.Context) ([]string, error) {
	if v.confined() {
		return nil, nil
	}
	items, err := v.Store().Items(ctx, journal.Notices, endOfTime, 0)
	var texts []string
	for _, item := range items {
		var notice journal.Notice
		if !item.Due.After(v.Now()) || json.Unmarshal(item.Body, &notice) != nil {
			continue
		}
		seesApp := v.app == nil || *v.app == notice.App
		if seesApp && notice.Text != "" {
			texts = append(texts, notice.Text)
		}
	}
	slices.Sort(texts) // the items change places as they are renewed
	return slices.Compact(texts), err
}
