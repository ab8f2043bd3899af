package connection

import (
	"fmt"
	"slices"
	"strings"
)

// sampleSize is about how many calls a person will read on a card.
const sampleSize = 10

// Sample returns a few of the calls, in their order: the latest to each tool, since one
// "use" among many reads is the one that matters, and then the latest of the rest.
func Sample(calls []Call) []Call {
	if len(calls) <= sampleSize {
		return calls
	}
	chosen, tools := map[string]bool{}, map[string]bool{}
	for _, c := range slices.Backward(calls) {
		if !tools[c.Tool] && len(chosen) < 3*sampleSize {
			chosen[c.ID], tools[c.Tool] = true, true
		}
	}
	for _, c := range slices.Backward(calls) {
		if len(chosen) < sampleSize {
			chosen[c.ID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return !chosen[c.ID] })
}

// List words the calls for a card.
func List(calls []Call) string {
	var items []string
	for _, c := range Sample(calls) {
		items = append(items, strings.TrimSpace(c.Tool+" "+c.Args))
	}
	if more := len(calls) - len(items); more > 0 {
		items = append(items, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, ", ")
}

// IDs returns the ids of the calls.
func IDs(calls []Call) (ids []string) {
	for _, c := range calls {
		ids = append(ids, c.ID)
	}
	return ids
}
