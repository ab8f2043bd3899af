package signoff

import (
	"maps"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/journal"
)

// A rule that fails may be hiding a deny or a quorum. So an approval stands in for it only if
// the approver was told of the failure, on the very arguments that are to run.

// failures says which rules gave no verdict on a call.
type failures struct {
	// byRule holds the error of each, under a name such as "the policy".
	byRule map[string]string
	// inCode means that one of them is a Go function. Unlike a rule in CEL, it has not
	// named the approvers that it might have asked for.
	inCode bool
}

func (f failures) and(other failures) failures {
	if len(other.byRule) == 0 {
		return f
	}
	both := maps.Clone(other.byRule)
	maps.Copy(both, f.byRule)
	return failures{both, f.inCode || other.inCode}
}

// shownOn reports whether the call's card told of all the failures.
func (f failures) shownOn(c *journal.Call) bool {
	if c.Format == 0 && !c.Edited { // format 1 kept no list of them
		return true
	}
	for rule := range f.byRule {
		if _, shown := c.Failures[rule]; !shown {
			return false
		}
	}
	return c.Unjudged || !f.inCode
}

// The salt of a call ends in a mark of the failures that its card tells of. The salt is all
// that a bare history keeps of a card.
const failureMark = "_failed_"

func markOf(c *journal.Call) string {
	if len(c.Failures) == 0 {
		return ""
	}
	return failureMark + journal.Sum(slices.Sorted(maps.Keys(c.Failures))...)[:8]
}

func markFailures(c *journal.Call) {
	salt, _, _ := strings.Cut(c.Salt, failureMark)
	c.Salt = salt + markOf(c)
}

// showedFailures reports whether the card of a call in a history told of its present failures.
func showedFailures(c *journal.Call) bool { return strings.HasSuffix(c.Salt, markOf(c)) }
