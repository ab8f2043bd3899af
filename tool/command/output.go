package command

import (
	"strings"

	"github.com/signoff-go/signoff"
)

const (
	// headBytes is past the gate's limit even without a final newline.
	headBytes = signoff.MaxResultBytes + 2
	tailBytes = 4 << 10
)

// A head is a writer that keeps the start of what it is given, with enough
// beyond to recognize a secret that lies across the cut.
type head struct {
	secrets secrets
	kept    []byte
}

func (h *head) Write(p []byte) (int, error) {
	room := headBytes + 1 + h.secrets.longest - len(h.kept)
	h.kept = append(h.kept, p[:min(room, len(p))]...)
	return len(p), nil
}

func (h *head) String() string {
	text := h.secrets.excerpt(string(h.kept), 0, min(headBytes, len(h.kept)))
	if len(h.kept) > headBytes {
		// The gate's own notice replaces this one, unless redacting or
		// repairing UTF-8 has brought the text back under its limit.
		text += "\n[cut off: the output is too long]"
	}
	return text
}

// A tail is like a head, but keeps the end.
type tail struct {
	secrets secrets
	kept    []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - (tailBytes + 1 + t.secrets.longest); extra > 0 {
		t.kept = append(t.kept[:0], t.kept[extra:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	from := max(0, len(t.kept)-tailBytes)
	text := t.secrets.excerpt(string(t.kept), from, len(t.kept))
	if from > 0 {
		text = strings.ToValidUTF8("…"+text, "")
	}
	return text
}
