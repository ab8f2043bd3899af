package gemini

import (
	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// fileRules keep a request within 20 MB, in base64.
var fileRules = provider.FileRules{
	Types:     []string{provider.PNG, provider.JPEG, provider.WebP, provider.PDF},
	UserTypes: []string{"image/heic", "image/heif", "audio/*", "video/*"},
	MaxBytes:  14_000_000,
}

func inline(f model.File) provider.Object {
	// Gemini refuses many types of text, and reads them all as plain.
	if provider.IsText(f) {
		f.MediaType = "text/plain"
	}
	return provider.Object{"inlineData": provider.Object{"mimeType": f.MediaType, "data": f.Data}}
}
