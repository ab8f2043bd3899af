package desk

import (
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/ledger"
)

// Freeable returns the names that a grant on the call can free.
func (c Call) Freeable() []string { return c.stored.Freeable() }

// DescribeBounds words those of a grant, but for its end.
func DescribeBounds(s ledger.Standing) string {
	var bounds []string
	if s.MaxCalls > 0 {
		bounds = append(bounds, fmt.Sprint(s.MaxCalls, " more calls"))
	}
	if s.MaxCost != "" {
		bounds = append(bounds, fmt.Sprint("a cost of ", s.MaxCost, " together"))
	}
	return "up to " + strings.Join(bounds, " or ")
}

// DescribeHistory says what a grant would have made of the calls before its own.
func DescribeHistory(p ledger.GrantPreview) string {
	switch {
	case p.Recent == 0:
		return "No call came before this one."
	case p.Like == 0:
		return fmt.Sprintf("Of the %d before this one, none was like that.", p.Recent)
	}
	text := fmt.Sprintf("Of the %d before this one, %d were like that", p.Recent, p.Like)
	if p.Cost != "0.00" {
		text += fmt.Sprintf(", at a cost of %s", p.Cost)
	}
	if len(p.Refused) > 0 {
		return fmt.Sprintf("%s. A person rejected or edited %d of them.", text, len(p.Refused))
	}
	return text + ". Nobody rejected or edited one."
}
