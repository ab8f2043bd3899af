package notify

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/signoff-go/signoff/ledger"
)

// Notifiers may lead different routes to one channel, as one for each tenant would, or two versions
// of a file during an upgrade. Each set of routes keeps its own place in the feed, so that it misses
// nothing, and leaves out what another has queued, so that nothing is sent twice.

// A stretch is the part of the feed that has been queued for some routes: after From, up to To.
type stretch struct {
	Routes []Route       `json:"routes"`
	From   ledger.Cursor `json:"from"`
	To     ledger.Cursor `json:"to"`
}

// progress is the body of a channel's cursor.
type progress []stretch

// maxStretches bounds how many sets of routes are remembered. The furthest behind is forgotten first.
const maxStretches = 256

// UnmarshalJSON also reads format 1, which had no routes, and stored one position.
func (p *progress) UnmarshalJSON(data []byte) error {
	var at ledger.Cursor
	if json.Unmarshal(data, &at) == nil {
		*p = progress{{From: at, To: at}}
		return nil
	}
	return json.Unmarshal(data, (*[]stretch)(p))
}

// take returns the stretch of some routes, and the others. New routes start where the furthest has got to.
func (p progress) take(routes []Route) (own stretch, others progress) {
	limits := func(routes []Route) string {
		text, _ := json.Marshal(routes) // they hold only text
		return string(text)
	}
	own.Routes = routes
	for _, s := range p {
		own.From = max(own.From, s.To)
	}
	own.To = own.From
	for _, s := range p {
		if limits(s.Routes) == limits(routes) {
			own.From, own.To = s.From, s.To
		} else {
			others = append(others, s)
		}
	}
	return own, others
}

func (p progress) with(own stretch) progress {
	slices.SortStableFunc(p, func(a, b stretch) int { return cmp.Compare(b.To, a.To) })
	return append(p[:min(len(p), maxStretches-1)], own)
}

// past returns the routes for which an event has been queued.
func (p progress) past(event ledger.Cursor) (routes []Route) {
	for _, s := range p {
		if s.From < event && event <= s.To {
			routes = append(routes, s.Routes...)
		}
	}
	return routes
}
