package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"github.com/signoff-go/signoff"
)

// Read returns read_file, a read-only tool that returns the text of a regular
// file under root. It refuses content that is not UTF-8 or holds a NUL byte.
// Text past [signoff.MaxResultBytes] is cut off, and the result says so.
func Read[R signoff.Rule[Args]](root string, rule R) *signoff.Tool {
	tool := newTool("read_file", "Read a text file.", "read", root, rule, read)
	tool.ReadOnly = true
	return tool
}

func read(_ context.Context, root *os.Root, path string) (string, error) {
	f, err := open(root, path, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()

	// Without its last character, a full buffer is still past the gate's limit.
	const limit = signoff.MaxResultBytes + utf8.UTFMax + 1
	text, err := io.ReadAll(io.LimitReader(f, limit))
	if err != nil {
		return "", err
	}
	if len(text) == limit {
		last := limit - 1
		for last > limit-utf8.UTFMax && !utf8.RuneStart(text[last]) {
			last--
		}
		text = text[:last]
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return "", errors.New("it is binary, or text that is not UTF-8")
	}
	return string(text), nil
}
