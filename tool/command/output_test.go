package command

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestOverlappingSecrets(t *testing.T) {
	s := newSecrets([]string{"abc", "bcde", "xx", "red"})
	if got, want := s.hide("1 abcde 2 xxx 3 ab"), "1 [redacted] 2 [redacted] 3 ab"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSecretAcrossACut(t *testing.T) {
	const secret = "QWZQJZ"
	s := newSecrets([]string{secret})
	for inside := range len(secret) + 1 {
		h, l := &head{secrets: s}, &tail{secrets: s}
		fmt.Fprint(h, strings.Repeat(".", headBytes-inside), secret, "........")
		fmt.Fprint(l, "........", secret, strings.Repeat(".", tailBytes-inside))
		for _, text := range []string{h.String(), l.String()} {
			if strings.ContainsAny(text, secret) {
				t.Errorf("with %d bytes inside the cut, %q is left", inside, strings.ReplaceAll(text, ".", ""))
			}
		}
	}
}

func TestCutIsToldEvenIfRedactingShortensTheText(t *testing.T) {
	h := &head{secrets: newSecrets([]string{"secret"})}
	fmt.Fprint(h, strings.Repeat("secret", headBytes))
	if got, want := h.String(), "[redacted]\n[cut off: the output is too long]"; got != want {
		t.Errorf("got %.100q, want %q", got, want)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	var h head
	var l tail
	chunk := bytes.Repeat([]byte("x"), 32<<10)
	for range 500 {
		_, _ = h.Write(chunk)
		_, _ = l.Write(chunk)
	}
	if held := cap(h.kept) + cap(l.kept); held > 2*headBytes {
		t.Errorf("%d bytes are held", held)
	}
}
