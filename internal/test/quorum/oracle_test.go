package quorum_test

import (
	"slices"
	"strings"
)

// An oracle knows what people did, and nothing of what the ledger made of it.
type oracle struct {
	groups map[string][]string
	// coveredBy holds the delegate of each person who has one.
	coveredBy map[string]string
	// barred are the call's requester and its agent's owner.
	barred []string
	// claims are all the ways in which someone who has tried to vote could have counted.
	claims []claim
}

// A claim is a person voting as themself, or as one for whom they covered at that moment.
type claim struct{ person, as string }

func (o *oracle) noteAttempt(person string) {
	o.claims = append(o.claims, o.claimsOf(person)...)
}

func (o *oracle) claimsOf(person string) []claim {
	claims := []claim{{person, person}}
	for giver, delegate := range o.coveredBy {
		if delegate == person {
			claims = append(claims, claim{person, giver})
		}
	}
	return slices.DeleteFunc(claims, func(c claim) bool { return slices.Contains(o.barred, c.person) || slices.Contains(o.barred, c.as) })
}

func (o *oracle) isListed(person string, listed []string) bool {
	for _, entry := range listed {
		group, isGroup := strings.CutPrefix(entry, "group:")
		if isGroup && slices.Contains(o.groups[person], group) || entry == person {
			return true
		}
	}
	return len(listed) == 0
}

// most returns the size of the largest set of listed claims in which nobody appears twice, by
// trying every set.
func (o *oracle) most(claims []claim, listed []string, used ...string) (best int) {
	for i, c := range claims {
		isFree := !slices.Contains(used, c.person) && !slices.Contains(used, c.as)
		if isFree && o.isListed(c.as, listed) {
			best = max(best, 1+o.most(claims[i+1:], listed, append(slices.Clip(used), c.person, c.as)...))
		}
	}
	return best
}
