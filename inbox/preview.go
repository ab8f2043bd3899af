package inbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// A diffLine is a run of a preview's lines of one kind: add, cut, hunk or plain.
type diffLine struct{ Kind, Text string }

func diffLines(preview string) (runs []diffLine) {
	isDiff := strings.HasPrefix(preview, "@@") || strings.Contains(preview, "\n@@")
	if !isDiff {
		return []diffLine{{"plain", escapeLines(preview)}}
	}
	lines := slices.Collect(strings.Lines(preview))
	kinds := diffKinds(lines)
	start := 0
	for i, kind := range kinds {
		if i+1 == len(kinds) || kinds[i+1] != kind {
			runs = append(runs, diffLine{kind, escapeLines(strings.Join(lines[start:i+1], ""))})
			start = i + 1
		}
	}
	return runs
}

// hunkCounts matches the head of a hunk, with how many lines it has of the old text and the new.
var hunkCounts = lazy.Regexp(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// diffKinds returns the kind of each line of a diff. A changed line can look just like a file's
// header, as when "++ x" is added, so a header counts only where the hunk before it has had all
// its lines. In doubt, a line is shown as changed.
func diffKinds(lines []string) []string {
	kinds := make([]string, len(lines))
	left := 0 // of the present hunk's old and new lines together, or below 0 if that is not known
	for i := 0; i < len(lines); i++ {
		switch {
		case left == 0 && startsWithFileHeader(lines[i:]):
			kinds[i], kinds[i+1] = "plain", "plain"
			i++
		case strings.HasPrefix(lines[i], "@@"):
			kinds[i], left = "hunk", hunkLength(lines[i])
		case lines[i][0] == '+':
			kinds[i] = "add"
			left--
		case lines[i][0] == '-':
			kinds[i] = "cut"
			left--
		case lines[i][0] == ' ' && left != 0:
			kinds[i] = "plain"
			left -= 2
		default:
			kinds[i] = "plain"
		}
	}
	return kinds
}

func startsWithFileHeader(lines []string) bool {
	return len(lines) >= 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

// hunkLength adds up the two counts in the head of a hunk, or returns -1 if it has none.
func hunkLength(head string) int {
	counts := hunkCounts().FindStringSubmatch(head)
	if counts == nil {
		return -1
	}
	before, _ := strconv.Atoi(cmp.Or(counts[1], "1")) // they are digits
	after, _ := strconv.Atoi(cmp.Or(counts[2], "1"))
	return before + after
}
