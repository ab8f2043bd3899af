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

// fileRules hold for both APIs. The files come to 32 MB in base64.
var fileRules = provider.FileRules{
	Types:     []string{provider.PNG, provider.JPEG, provider.GIF, provider.WebP, provider.PDF},
	MaxBytes:  24_000_000,
	MaxImages: 500,
}

// inlineText makes text of the text files, which neither API takes as files.
func inlineText(turns []provider.Turn) {
	for _, t := range turns {
		for i, p := range t.Parts {
			if p.File != nil && t.Role == model.User && provider.IsText(*p.File) {
				t.Parts[i] = model.Part{Text: asText(*p.File)}
			}
			if r := p.Result; r != nil {
				r.Text += asText(r.Files...)
				r.Files = slices.DeleteFunc(r.Files, provider.IsText)
			}
		}
	}
}

// asText skips the files that are not text.
func asText(files ...model.File) string {
	var all strings.Builder
	for _, f := range files {
		if provider.IsText(f) {
			fmt.Fprintf(&all, "\n[Start of the file %s]\n%s\n[End of the file]\n", provider.Describe(f), f.Data)
		}
	}
	return all.String()
}

func dataURL(f model.File) string {
	return "data:" + f.MediaType + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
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
