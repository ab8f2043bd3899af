package gemini

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// maxFiles is how many bytes of files fit, in base64, in a request of 20 MB.
const maxFiles = 14_000_000

var (
	resultTypes = []string{"image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain"}
	inputTypes  = append([]string{"image/heic", "image/heif"}, resultTypes...)
)

// mediaType returns the type to send a file as. Gemini refuses many types of
// text, and reads them all as plain.
func mediaType(f model.File) string {
	name, _, _ := strings.Cut(strings.ToLower(f.MediaType), ";")
	name = strings.TrimSpace(name)
	if strings.HasPrefix(name, "text/") || name == "application/json" {
		return "text/plain"
	}
	return name
}

func inline(f model.File) provider.Object {
	return provider.Object{"inlineData": provider.Object{"mimeType": mediaType(f), "data": f.Data}}
}

func describe(f model.File) string {
	return fmt.Sprintf("%q (%s, %d bytes)", cmp.Or(f.Name, "unnamed"), cmp.Or(f.MediaType, "no type"), len(f.Data))
}

// checkInput refuses a user's file that Gemini would refuse.
func checkInput(f model.File) error {
	name := mediaType(f)
	if !slices.Contains(inputTypes, name) && !strings.HasPrefix(name, "audio/") && !strings.HasPrefix(name, "video/") {
		return fmt.Errorf("the file %s is of a type that Gemini does not take: send PNG, JPEG, WebP, HEIC, PDF, text, audio or video", describe(f))
	}
	if len(f.Data) == 0 {
		return fmt.Errorf("the file %s is empty", describe(f))
	}
	return nil
}

// fitResultFiles turns the files in results that Gemini would refuse into notes.
// A result cannot be taken back, so an error would stop its run for good. The
// user's files get room first, then the newest results'.
func fitResultFiles(turns []provider.Turn) {
	room := maxFiles
	var results []*model.Result
	for _, t := range turns {
		for _, p := range t.Parts {
			if p.File != nil {
				room -= len(p.File.Data)
			}
			if p.Result != nil {
				results = append(results, p.Result)
			}
		}
	}
	for _, result := range slices.Backward(results) {
		var kept []model.File
		var notes strings.Builder
		for _, f := range result.Files {
			var why string
			switch {
			case !slices.Contains(resultTypes, mediaType(f)):
				why = "this model cannot take its type from a tool"
			case len(f.Data) == 0:
				why = "it is empty"
			case len(f.Data) > room:
				why = "the request has no room for it"
			default:
				kept, room = append(kept, f), room-len(f.Data)
				continue
			}
			fmt.Fprintf(&notes, "\n[The file %s is left out: %s.]", describe(f), why)
		}
		result.Files, result.Text = kept, result.Text+notes.String()
	}
}
