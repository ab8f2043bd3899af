package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that a zone is known on every machine
	"unicode"

	"github.com/signoff-go/signoff"
)

// A budget is one item of budgets.
type budget struct {
	signoff.Budget
	at       *node
	patterns []*node
}

func (l *loader) readBudget(n *node) error {
	b := &budget{Budget: signoff.Budget{Per: signoff.InTotal}, at: n}
	var over string
	err := n.read(keys{
		"name":     into(&b.Name, (*node).word),
		"tools":    into(&b.patterns, toolGlobs),
		"limit":    into(&b.Limit, amount),
		"per":      into(&b.Per, period),
		"over":     into(&over, oneOf("ask", "deny")),
		"split_by": into(&b.SplitBy, dataKey),
		"timezone": into(&b.Zone, zone),
	})
	switch {
	case err != nil:
		return err
	case b.Name == "" || strings.ContainsFunc(b.Name, unicode.IsControl):
		return n.errorf("this budget needs a name, which its spending is stored under; add one, such as name: refunds")
	case b.Limit == "":
		return n.errorf("budget %q has no limit; add one, such as limit: 100", b.Name)
	case slices.ContainsFunc(l.file.budgets, func(o *budget) bool { return o.Name == b.Name }):
		return n.get("name").errorf("two budgets are named %q; rename one", b.Name)
	}
	b.Tools, b.Deny = texts(b.patterns), over == "deny"
	l.file.budgets = append(l.file.budgets, b)
	if b.Per == signoff.PerRun || b.Per == signoff.InTotal {
		return n.without("a budget that is not per day or per month", "timezone")
	}
	return nil
}

func period(n *node) (signoff.Period, error) {
	per, err := oneOf(signoff.PerRun, signoff.PerDay, signoff.PerMonth, signoff.InTotal)(n)
	if err != nil {
		err = fmt.Errorf("%w; for a limit for each tenant or user, add split_by", err)
	}
	return per, err
}

func dataKey(n *node) (string, error) {
	key, err := n.word()
	if bare, ok := strings.CutPrefix(key, "data."); ok {
		err = n.errorf("%s takes a key of the run's data, not an expression; write %s", n.key, bare)
	}
	return key, err
}

func zone(n *node) (*time.Location, error) {
	name, err := n.word()
	if err != nil {
		return nil, err
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, n.errorf("timezone cannot be %q; write UTC, or a name such as America/New_York", name)
	}
	return location, nil
}

func (f *File) checkBudget(b *budget) error {
	if b.patterns == nil {
		if f.serverPrices() != nil || slices.ContainsFunc(f.known(), func(t coveredTool) bool { return t.priced }) {
			return nil
		}
		return b.at.errorf("budget %q covers nothing, since no tool has a cost; give one a cost", b.Name)
	}
	found, err := f.covered(b.patterns)
	found = slices.DeleteFunc(found, func(t coveredTool) bool { return t.isAgent })
	switch i := slices.IndexFunc(found, func(t coveredTool) bool { return !t.priced }); {
	case err != nil:
		return err
	case len(found) == 0:
		return b.at.get("tools").errorf("an agent has no cost of its own; list the tools that it calls")
	case i >= 0:
		return b.at.get("tools").errorf("budget %q covers %s, which has no cost; give it one (cost: 0 if it is free), or leave it out", b.Name, found[i].name)
	}
	return nil
}
