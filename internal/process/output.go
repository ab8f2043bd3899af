package process

import (
	"strings"
	"sync"

	"github.com/signoff-go/signoff/internal/redact"
)

// An Output is a writer that keeps the start and the end of what it is given. It
// is safe for concurrent use.
type Output struct {
	head, tail int
	secrets    redact.Redactor
	// margin is kept beyond each cut, to recognize a secret that lies across it.
	margin int

	mu          sync.Mutex
	first, last []byte
	total       int64
}

// NewOutput returns an Output that keeps the first head and the last tail bytes.
func NewOutput(head, tail int, secrets redact.Redactor) *Output {
	return &Output{head: head, tail: tail, secrets: secrets, margin: secrets.Longest()}
}

// Write never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	o.first = append(o.first, p[:min(o.head+o.margin-len(o.first), len(p))]...)
	keep := o.tail + o.margin
	o.last = append(o.last, p[max(0, len(p)-keep):]...)
	// Waiting for twice the size keeps small writes cheap.
	if len(o.last) > 2*keep {
		o.last = append(o.last[:0], o.last[len(o.last)-keep:]...)
	}
	return len(p), nil
}

// Text returns what was kept, without its secrets, and how many bytes between
// start and end were not. If none was omitted, start holds it all.
func (o *Output) Text() (start string, omitted int64, end string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	omitted = o.total - int64(o.head+o.tail)
	if omitted <= 0 {
		rest := int(o.total) - len(o.first)
		return o.secrets.Hide(string(o.first) + string(o.last[len(o.last)-rest:])), 0, ""
	}
	start = o.secrets.Excerpt(string(o.first), 0, o.head)
	end = o.secrets.Excerpt(string(o.last), len(o.last)-o.tail, len(o.last))
	// A cut may fall inside a character.
	return strings.ToValidUTF8(start, "?"), omitted, strings.ToValidUTF8(end, "?")
}
