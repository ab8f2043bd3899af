package signoff

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"strings"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// MaxFileBytes bounds the files of one message or one result, together.
const MaxFileBytes = 20 << 20

// A Result is what a tool returns to show the model images or documents.
type Result struct {
	Text string
	// Files that pass [MaxFileBytes], or lack a media type, are left out, and the
	// text says so.
	Files []model.File
}

// resultOf cannot fail: the tool has had its effect, whatever it returned.
func resultOf(out any) Result {
	switch out := out.(type) {
	case string:
		return Result{Text: out}
	case model.File:
		return resultOf(Result{Files: []model.File{out}})
	case *Result:
		if out != nil {
			return resultOf(*out)
		}
	case Result:
		files, err := ownFiles(out.Files)
		if err != nil {
			out.Text = fmt.Sprintf("[The tool's files were left out: %v.]\n%s", err, out.Text)
		}
		return Result{out.Text, files}
	}
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	if _, err := guard(func() (any, error) { return nil, enc.Encode(out) }); err != nil {
		return Result{Text: fmt.Sprintf("The tool succeeded, but its output cannot be shown: %v", err)}
	}
	return Result{Text: strings.TrimSuffix(text.String(), "\n")}
}

// ownFiles returns a checked copy of a caller's files, fit to be stored.
func ownFiles(files []model.File) ([]model.File, error) {
	var owned []model.File
	size := 0
	for _, f := range files {
		if size += len(f.Data); size > MaxFileBytes {
			return nil, errors.New("the files are over the limit of 20 MiB")
		}
		mediaType, _, err := mime.ParseMediaType(f.MediaType)
		if err != nil || !strings.Contains(mediaType, "/") {
			return nil, fmt.Errorf("the file %.80q has the media type %.80q, not one such as image/png", f.Name, f.MediaType)
		}
		if len(f.Data) == 0 {
			return nil, fmt.Errorf("the file %.80q is empty", f.Name)
		}
		owned = append(owned, model.File{Name: journal.Clean(f.Name), MediaType: mediaType, Data: bytes.Clone(f.Data)})
	}
	return owned, nil
}
