package provider

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/model"
)

// FileRules say which files an API takes, besides text.
type FileRules struct {
	// Types may be in a user's message or a result, and UserTypes only in the
	// former. One such as "audio/*" stands for all its subtypes.
	Types, UserTypes []string
	// MaxBytes bounds a request's files together. Base64 makes them a third larger.
	MaxBytes int
	// MaxImage bounds one image, and MaxImages their number, unless zero.
	MaxImage, MaxImages int
}

// fit turns each file that the API would refuse into a note to the model. A file
// stays in its conversation, so an error would stop that for good. The newest
// files get room first.
func (r FileRules) fit(turns []Turn) {
	b := budget{FileRules: r}
	for _, t := range slices.Backward(turns) {
		if t.Role == model.Assistant {
			continue
		}
		for i, p := range slices.Backward(t.Parts) {
			if p.Result != nil {
				b.fitResult(p.Result)
			}
			if p.File != nil {
				if note := b.admit(p.File, slices.Concat(r.Types, r.UserTypes)); note != "" {
					t.Parts[i] = model.Part{Text: p.Text + note}
				}
			}
		}
	}
}

// A budget counts the files that one request has taken.
type budget struct {
	FileRules
	bytes, images int
}

func (b *budget) fitResult(result *model.Result) {
	notes := make([]string, len(result.Files))
	for i := range slices.Backward(result.Files) {
		if notes[i] = b.admit(&result.Files[i], b.Types); notes[i] != "" {
			result.Files = slices.Delete(result.Files, i, i+1)
		}
	}
	result.Text += strings.Join(notes, "")
}

// admit normalizes a file and counts it, or else returns the note to send instead.
func (b *budget) admit(f *model.File, types []string) (note string) {
	*f = normalized(*f)
	kind, _, _ := strings.Cut(f.MediaType, "/")
	size, isText, isImage := weight(*f), IsText(*f), IsImage(*f)
	var why string
	switch {
	case !isText && !slices.Contains(types, f.MediaType) && !slices.Contains(types, kind+"/*"):
		why = "its type cannot be shown to you"
	case size == 0, isText && len(bytes.TrimSpace(f.Data)) == 0:
		why = "it is empty"
	case size > b.MaxBytes, isImage && b.MaxImage > 0 && size > b.MaxImage:
		why = "it is too large"
	case b.bytes+size > b.MaxBytes, isImage && b.MaxImages > 0 && b.images == b.MaxImages:
		why = "newer files have taken its room"
	default:
		if b.bytes += size; isImage {
			b.images++
		}
		return ""
	}
	return fmt.Sprintf("\n[The file %s is left out: %s.]\n", Describe(*f), why)
}

// weight is what a file counts for. Escapes can swell text more than base64 does.
func weight(f model.File) int {
	if !IsText(f) {
		return len(f.Data)
	}
	quoted, _ := jsontext.AppendQuote(nil, f.Data) // it is valid UTF-8
	return max(len(f.Data), len(quoted)/4*3)
}
