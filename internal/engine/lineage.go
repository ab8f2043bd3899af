package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
)

// A lineage is what a run hands down to one that goes on from its messages: whose it is, and
// who has had a say in it. Without that, the next turn would leave its tenant's budget and
// inbox, and those who asked for its calls could approve them.
type lineage struct {
	data map[string]string
	// people begins with whoever started the run, unless that was nobody.
	people []string
	// byAgent means that the first of them is no end user.
	byAgent bool
	// owner answers for the program that started it.
	owner string
}

func lineageOf(run *journal.Run) lineage {
	people := run.Prompters()
	if run.StartedBy != journal.Anonymous && run.StartedBy != "" {
		people = slices.Insert(people, 0, run.StartedBy)
	}
	return lineage{run.Data, people, run.EndUser() != run.StartedBy, run.AgentOwner}
}

func (l lineage) isEmpty() bool { return len(l.data)+len(l.people)+len(l.owner) == 0 }

// A run's messages name it by its id, followed by a mark for each part of its lineage, so that
// a process which does not know the run can tell what the caller has to give again.
const (
	hadData   = "+data"
	hadPeople = "+by"
)

// reference returns the [model.Message.Run] of a run with this lineage, or "" if it is empty.
func (l lineage) reference(run string) string {
	if l.isEmpty() {
		return ""
	}
	if len(l.data) > 0 {
		run += hadData
	}
	if len(l.people) > 0 {
		run += hadPeople
	}
	return run
}

// inherit returns the lineage of a new run: the request's own, joined to that of the run which
// its history came from. It trusts only what is stored, since messages may come from a client.
func (d *driver) inherit(ctx context.Context, req Request, from string) (lineage, error) {
	own := lineage{data: journal.CleanMap(req.Data), byAgent: req.ByAgent, owner: req.AgentOwner}
	if d.by != journal.Anonymous {
		own.people = []string{d.by}
	}
	if from == "" {
		return own, nil
	}
	run, _, _ := strings.Cut(from, "+")
	earlier, err := d.lineageAt(ctx, run)
	switch {
	case errors.Is(err, journal.ErrNotFound) || errors.Is(err, journal.ErrPruned):
		losesData := strings.Contains(from, hadData) && req.Data == nil
		losesPeople := strings.Contains(from, hadPeople) && req.By == ""
		if (losesData || losesPeople) && !req.Import {
			return own, errkind.Errorf(journal.ErrInvalid, "the history is from run %.40q, which is not known here; give the Data and the By that it had again", run)
		}
		return own, nil
	case err != nil:
		return own, err
	case contradicts(own.data, earlier.data) && !req.Import:
		return own, errOtherData
	}
	data := map[string]string{}
	maps.Copy(data, earlier.data)
	maps.Copy(data, own.data)
	others := slices.DeleteFunc(slices.Clone(earlier.people), func(name string) bool { return name == d.by })
	keepsAgent := len(own.people) == 0 && len(others) > 0 && earlier.byAgent
	joined := lineage{journal.CleanMap(data), append(own.people, others...), own.byAgent || keepsAgent, own.owner}
	return joined.afterOwnerOf(earlier), nil
}

// afterOwnerOf returns l with the earlier run's owner. They stay the owner only of the same agent,
// but have had a say in either case.
func (l lineage) afterOwnerOf(earlier lineage) lineage {
	starter, _ := l.starter()
	earlierStarter, _ := earlier.starter()
	switch {
	case earlier.owner == "" || earlier.owner == l.owner:
	case l.owner == "" && starter == earlierStarter:
		l.owner = earlier.owner
	case !slices.Contains(l.people, earlier.owner):
		l.people = append(l.people, earlier.owner)
	}
	return l
}

func (d *driver) lineageAt(ctx context.Context, run string) (lineage, error) {
	if d.engine.Journal == nil {
		return d.engine.Recent().lineageAt(run)
	}
	log, err := d.journal.Open(ctx, run)
	return lineageOf(log.Run), err
}

// starter returns who a run with this lineage is put down to, and the other people.
func (l lineage) starter() (name string, others []string) {
	if len(l.people) == 0 {
		return journal.Anonymous, nil
	}
	return l.people[0], l.people[1:]
}

var errOtherData = errkind.Errorf(journal.ErrConflict, "the history is from a run with other Data; give the same values or none or, to change one in a new run, set Request.Import")

// contradicts reports whether a key has different values in the two.
func contradicts(given, stored map[string]string) bool {
	for key, value := range given {
		if old, found := stored[key]; found && old != value {
			return true
		}
	}
	return false
}
