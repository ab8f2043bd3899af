package cli_test

import (
	"regexp"
	"testing"

	"github.com/signoff-go/signoff/internal/lazy"
)

func TestEveryLazyPatternCompiles(t *testing.T) {
	t.Parallel()
	if len(lazy.Patterns()) == 0 {
		t.Fatal("there is no pattern")
	}
	for _, pattern := range lazy.Patterns() {
		if _, err := regexp.Compile(pattern); err != nil {
			t.Error(err)
		}
	}
}
