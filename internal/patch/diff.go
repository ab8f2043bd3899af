package patch

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Diff returns, for a person to read, the unified diff of the file's two texts.
// It leaves out the carriage returns and the byte order mark that the file keeps.
func (f File) Diff(before, after string) string {
	from, to := "a/"+f.Path, "b/"+f.Path
	switch f.Action {
	case Create:
		from = noFile
	case Delete:
		to = noFile
	}
	header := fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	if f.Action == Create && f.Executable {
		header = fmt.Sprintf("%sa/%s %s\nnew file mode 100755\n%s", gitHeader, f.Path, to, header)
	}
	if strings.HasPrefix(before, bom) {
		before, after = before[len(bom):], strings.TrimPrefix(after, bom)
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("", []byte(before), "", []byte(after))), "\n+++ \n")
	if strings.Contains(before, "\r\n") {
		hunks = strings.ReplaceAll(hunks, "\r\n", "\n")
	}
	return header + hunks
}
