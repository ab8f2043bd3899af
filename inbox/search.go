package inbox

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // browsers name their zone, which must be known on every machine
	"unicode/utf8"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// A search selects among the calls that a visitor can see.
type search struct {
	desk.Search
	// words must all be in a call as it is shown, so that no search can probe a secret.
	words string
	// tool, if set, is the exact name of the call's tool.
	tool string
	// decider, if set, is someone who voted on the call, decided, canceled or settled it.
	decider string
	// mine, if set, says which calls wait for the visitor.
	mine func(ledger.Call) bool
	// needsSomeone leaves out the approved calls, but for those that are overdue to be claimed.
	needsSomeone bool
}

const (
	pageSize        = 50
	maxSearchLength = 200
)

// callFlags can stand in place of a state in a list's filters.
var callFlags = []desk.Flag{desk.Confirming, desk.Contradicted, desk.Unsettled}

// search reads a list's filters from the page's address. Without a state among them, it takes these.
func (r *request) search(states []ledger.State) (search, error) {
	query := r.URL.Query()
	s := search{
		Search:  desk.Search{States: states, After: query.Get("after"), Agent: strings.TrimSpace(query.Get("agent"))},
		words:   query.Get("q"),
		tool:    strings.TrimSpace(query.Get("tool")),
		decider: strings.TrimSpace(query.Get("decider")),
	}
	s.Data = desk.TenantFilter(query.Get("tenant"))
	state := query.Get("state")
	if slices.Contains(callFlags, desk.Flag(state)) {
		s.States, s.Flag = nil, desk.Flag(state)
	} else if state != "" {
		s.States = []ledger.State{ledger.State(state)}
	}
	if query.Has("mine") {
		s.mine = r.waitsFor(r.me)
	}
	if utf8.RuneCountInString(s.words) > maxSearchLength {
		return s, errkind.Errorf(ledger.ErrInvalid, "the search is longer than the limit of %d characters", maxSearchLength)
	}
	err := s.readDates(query)
	return s, err
}

func zoneNamed(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, errkind.Errorf(ledger.ErrInvalid, "there is no time zone %.40q; name one like Europe/Paris, or UTC", name)
	}
	return zone, nil
}

// readDates reads the first and the last day of a search, in the zone that it names or else in UTC.
func (s *search) readDates(query url.Values) error {
	from, to, name := query.Get("from"), query.Get("to"), query.Get("zone")
	if from == "" && to == "" {
		return nil
	}
	zone, err := zoneNamed(name)
	if err != nil {
		return err
	}
	s.From, err = midnightAfter(from, 0, zone)
	if err != nil {
		return err
	}
	s.Before, err = midnightAfter(to, 1, zone)
	return err
}

// midnightAfter returns the start of the day that comes some days after a date, or zero for no date.
func midnightAfter(date string, days int, zone *time.Location) (time.Time, error) {
	start, ok := desk.Midnight(date, days, zone)
	if !ok {
		return start, errkind.Errorf(ledger.ErrInvalid, "the date %.40q cannot be read; write it like 2026-12-31", date)
	}
	return start, nil
}

// find returns a page of calls and, if there may be more, the id to go on after.
func (v *visitor) find(ctx context.Context, s search, limit int) (found []desk.Call, next string, err error) {
	now := v.Now()
	return v.Page(ctx, s.Search, limit, func(c *ledger.Call) bool { return s.matches(c, now) })
}

func (s *search) matches(c *ledger.Call, now time.Time) bool {
	switch {
	case s.tool != "" && c.Tool != s.tool:
		return false
	case s.needsSomeone && c.State == ledger.Approved && !awaitsClaim(c, now):
		return false
	case s.mine != nil && !s.mine(*c):
		return false
	case s.decider != "" && !desk.TookPart(*c, s.decider):
		return false
	}
	return hasWords(c, s.words)
}

// awaitsClaim reports whether an approved call's caller is late to pick it up. One that a rule
// allowed gets a minute.
func awaitsClaim(c *ledger.Call, now time.Time) bool {
	return c.Remote && (c.Approved || now.Sub(c.DecidedAt) >= time.Minute)
}

// waitsFor returns a test of whether a call waits for the visitor, who is this person.
func (v *visitor) waitsFor(me ledger.Person) func(ledger.Call) bool {
	return func(c ledger.Call) bool {
		if v.Role == Approver {
			return desk.Awaits(c, me)
		}
		return v.Role == Viewer && desk.AwaitsConfirmation(c, v.Name)
	}
}

func hasWords(c *ledger.Call, words string) bool {
	if words == "" {
		return true
	}
	fields := []string{
		c.ID, c.Run, c.Agent, c.Tool, summarize(*c, args.MaxBytes), c.Reason, c.Rule, string(c.Cost), string(c.State),
		c.Requester, c.RequestNote, c.RequestedBy, c.AgentOwner, c.Result, credits(*c),
	}
	for _, act := range c.Trail {
		fields = append(fields, act.Who(), act.Message, act.Note)
	}
	for key, value := range c.Data {
		fields = append(fields, key+"="+value)
	}
	text := strings.ToLower(strings.Join(fields, "\n"))
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
