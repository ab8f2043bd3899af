package process

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/redact"
)

func TestOverlappingSecrets(t *testing.T) {
	s := redact.New("abc", "bcde", "", "xx", "red")
	if got, want := s.Hide("1 abcde 2 xxx 3 ab"), "1 [redacted] 2 [redacted] 3 ab"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOutputKeepsBothEndsHoweverItIsWritten(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	for size := range len(alphabet) {
		for chunk := 1; chunk <= size; chunk++ {
			text, o := alphabet[:size], NewOutput(4, 5, redact.New("##"))
			for p := range slices.Chunk([]byte(text), chunk) {
				_, _ = o.Write(p)
			}
			want := fmt.Sprintln(text, 0, "")
			if size > 9 {
				want = fmt.Sprintln(text[:4], size-9, text[size-5:])
			}
			if got := fmt.Sprintln(o.Text()); got != want {
				t.Fatalf("in chunks of %d: got %q, want %q", chunk, got, want)
			}
		}
	}
}

func TestSecretAcrossACut(t *testing.T) {
	const secret = "QWZQJZ"
	for before := range 30 {
		for after := range 30 {
			o := NewOutput(10, 10, redact.New(secret))
			fmt.Fprint(o, strings.Repeat(".", before), secret, strings.Repeat(".", after))
			if start, _, end := o.Text(); strings.ContainsAny(start+end, secret) {
				t.Fatalf("%q and %q are left", start, end)
			}
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	o := NewOutput(1000, 1000, redact.New())
	chunk := bytes.Repeat([]byte("x"), 32<<10)
	for range 500 {
		_, _ = o.Write(chunk)
	}
	if held := cap(o.first) + cap(o.last); held > 8000 {
		t.Errorf("%d bytes are held", held)
	}
}
