package openai

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

const pdf = "application/pdf"

// attachable are the media types that both APIs take as they are.
var attachable = []string{"image/png", "image/jpeg", "image/gif", "image/webp", pdf}

// inlineFiles leaves only attachable files in the turns, and makes text of the
// rest. A user can send another file, but a result is there for good, so one
// that cannot be sent is an error only in the user's input.
func inlineFiles(turns []provider.Turn) error {
	for _, t := range turns {
		for i, p := range t.Parts {
			if p.File != nil && t.Role == model.User && !attaches(*p.File) {
				text, ok := asText(*p.File)
				if !ok {
					return fmt.Errorf("%s cannot be sent; use text, or a PNG, JPEG, GIF, WebP or PDF file that is not empty", describe(*p.File))
				}
				t.Parts[i] = model.Part{Text: text}
			}
			if r := p.Result; r != nil {
				r.Text += attachedText(r.Files)
				r.Files = slices.DeleteFunc(r.Files, func(f model.File) bool { return !attaches(f) })
			}
		}
	}
	return nil
}

func attachedText(files []model.File) string {
	var all strings.Builder
	for _, f := range files {
		if text, ok := asText(f); ok {
			all.WriteString(text)
		} else if !attaches(f) {
			fmt.Fprintf(&all, "\n[Left out, because it cannot be shown to you: %s]\n", describe(f))
		}
	}
	return all.String()
}

func attaches(f model.File) bool { return len(f.Data) > 0 && slices.Contains(attachable, mediaType(f)) }

func asText(f model.File) (string, bool) {
	if kind := mediaType(f); !strings.HasPrefix(kind, "text/") && kind != "application/json" {
		return "", false
	}
	return fmt.Sprintf("\n[Start of %s]\n%s\n[End of the file]\n", describe(f), strings.ToValidUTF8(string(f.Data), "\ufffd")), true
}

func describe(f model.File) string {
	if f.Name == "" {
		return fmt.Sprintf("a file of type %q", mediaType(f))
	}
	return fmt.Sprintf("the file %q of type %q", f.Name, mediaType(f))
}

func mediaType(f model.File) string {
	kind, _, _ := strings.Cut(f.MediaType, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func dataURL(f model.File) string {
	return "data:" + mediaType(f) + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
}

// pdfFields has a name, which OpenAI requires.
func pdfFields(f model.File) provider.Object {
	return provider.Object{"filename": cmp.Or(f.Name, "document.pdf"), "file_data": dataURL(f)}
}

// contentOf returns a string where that will do, since some servers take nothing
// else, and otherwise a list of pieces.
func contentOf(parts []model.Part, piece func(model.Part) provider.Object) any {
	if !slices.ContainsFunc(parts, func(p model.Part) bool { return p.File != nil }) {
		return model.Message{Parts: parts}.Text()
	}
	var pieces []provider.Object
	for _, p := range parts {
		if p.File != nil || p.Text != "" {
			pieces = append(pieces, piece(p))
		}
	}
	return pieces
}

func withFiles(text string, files []model.File) []model.Part {
	parts := textParts(text)
	for _, f := range files {
		parts = append(parts, model.Part{File: &f})
	}
	return parts
}
