package readonly

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/shellcmd"
)

// settle returns a command's arguments with each pattern that matches no file as the plain word
// that the shell then passes. Those that stay unknown can only become operands.
func (f folder) settle(args shellcmd.Command) (settled shellcmd.Command, ok bool) {
	for _, w := range args {
		names, ok := f.expand(w)
		switch {
		case !ok:
			return nil, false
		case len(names) == 1:
			w = shellcmd.Known(names[0])
		case slices.ContainsFunc(names, mayBeOption):
			return nil, false
		}
		settled = append(settled, w)
	}
	return settled, true
}

func mayBeOption(name string) bool { return strings.IndexAny(name, "-!(") == 0 }

// expand returns the word as it is, and then every file that it may match. It is not ok if the
// word has any other expansion, or if matching it would list a folder outside the root.
func (f folder) expand(w shellcmd.Word) (names []string, ok bool) {
	if !w.Unknown {
		return []string{w.Text}, true
	}
	if w.Glob == "" || strings.Contains(w.Glob, "**") { // which some shells take for any depth
		return nil, false
	}
	prefixes := []string{""}
	for element := range strings.SplitSeq(w.Glob, "/") {
		var longer []string
		for _, prefix := range prefixes {
			matches, ok := f.match(prefix, element)
			if !ok {
				return nil, false
			}
			for _, name := range matches {
				longer = append(longer, prefix+name+"/")
			}
		}
		prefixes = longer
	}
	names = []string{w.Glob}
	for _, prefix := range prefixes {
		names = append(names, strings.TrimSuffix(prefix, "/"))
	}
	return names, true
}

// match returns the names in a folder that one element of a pattern may match. To be sure of every
// shell and locale, it takes "?" for any text, and ignores case.
func (f folder) match(dir, element string) (names []string, ok bool) {
	if !strings.ContainsAny(element, "*?") {
		return []string{element}, true
	}
	resolved, ok := f.resolve(dir)
	if !ok || f.Elsewhere {
		return nil, ok && !strings.HasPrefix(element, ".")
	}
	pattern, err := regexp.Compile("(?is)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".*").Replace(regexp.QuoteMeta(element)) + "$")
	if err != nil {
		return nil, false
	}
	candidates := []string{".", ".."}
	entries, _ := os.ReadDir(path.Clean(resolved)) // the shell could not list it either
	for _, entry := range entries {
		candidates = append(candidates, entry.Name())
	}
	f.lookups += len(candidates)
	return slices.DeleteFunc(candidates, func(name string) bool {
		hidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(element, ".")
		return hidden || !pattern.MatchString(name)
	}), true
}
