package hooktool

import "strings"

// Package patch reads a patch as signoff would apply it. Here another program applies it, so
// every line that it might take for a header counts as one, however the rest is written.

const (
	addFile    = "*** Add File:"
	deleteFile = "*** Delete File:"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
)

// A header is a line of a "*** Begin Patch" that names a file.
type header struct{ marker, path string }

func headerOf(line string) (header, bool) {
	for _, marker := range []string{addFile, deleteFile, updateFile, moveTo} {
		if path, found := strings.CutPrefix(strings.TrimSpace(line), marker); found {
			return header{marker, strings.TrimSpace(path)}, true
		}
	}
	return header{}, false
}

func headersOf(patch string) (headers []header) {
	for line := range strings.Lines(patch) {
		if h, found := headerOf(line); found {
			headers = append(headers, h)
		}
	}
	return headers
}

// RenameInPatch returns a patch with each of its files under the name that rename gives.
func RenameInPatch(patch string, rename func(path string) string) string {
	var renamed strings.Builder
	for line := range strings.Lines(patch) {
		if h, found := headerOf(line); found {
			indent, _, _ := strings.Cut(line, h.marker)
			line = indent + h.marker + " " + rename(h.path) + "\n"
		}
		renamed.WriteString(line)
	}
	return renamed.String()
}
