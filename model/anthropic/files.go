package anthropic

import (
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// The most bytes of a tool's file that are sent. In base64 they stay within the
// 5 MiB that an image may take, and the 32 MB that a request may.
const (
	maxImage    = 5 << 20 / 4 * 3
	maxDocument = 16 << 20
)

var imageTypes = []string{"image/jpeg", "image/png", "image/gif", "image/webp"}

func fileBlock(f model.File) (provider.Object, error) {
	mediaType, _, _ := mime.ParseMediaType(f.MediaType)
	isImage, isText := slices.Contains(imageTypes, mediaType), strings.HasPrefix(mediaType, "text/")
	// The API refuses an image of another type than it is said to have.
	if actual := http.DetectContentType(f.Data); strings.HasPrefix(mediaType, "image/") && slices.Contains(imageTypes, actual) {
		mediaType, isImage = actual, true
	}
	switch {
	case !isImage && !isText && mediaType != "application/pdf":
		return nil, fmt.Errorf("%s cannot be sent: the API takes only JPEG, PNG, GIF and WebP images, PDFs and text", describe(f))
	case len(f.Data) == 0, isText && blank(string(f.Data)):
		return note(describe(f) + " is empty"), nil
	}
	block := provider.Object{"type": "document"}
	if isText {
		block["source"] = provider.Object{"type": "text", "media_type": "text/plain", "data": string(f.Data)}
	} else {
		block["source"] = provider.Object{"type": "base64", "media_type": mediaType, "data": base64.StdEncoding.EncodeToString(f.Data)}
	}
	if isImage {
		block["type"] = "image"
	} else if !blank(f.Name) {
		block["title"] = fmt.Sprintf("%.500s", f.Name)
	}
	return block, nil
}

// resultFileBlock never fails: the tool has run, and its result is in every
// later request.
func resultFileBlock(f model.File) provider.Object {
	block, err := fileBlock(f)
	switch {
	case err != nil:
		return note(err.Error())
	case len(f.Data) > maxDocument, len(f.Data) > maxImage && kind(block) == "image":
		return note(describe(f) + " is too large to be sent")
	}
	return block
}

func describe(f model.File) string {
	if f.Name == "" {
		return fmt.Sprintf("a file (%s, %d bytes)", f.MediaType, len(f.Data))
	}
	return fmt.Sprintf("the file %q (%s, %d bytes)", f.Name, f.MediaType, len(f.Data))
}

func note(text string) provider.Object { return textBlocks("[" + text + "]")[0] }
