package files

import (
	"errors"
	"testing"

	"github.com/signoff-go/signoff/internal/patch"
)

func TestFailedWriteSaysWhatChanged(t *testing.T) {
	done := plan{{File: patch.File{Path: "a.txt", Action: patch.Change}}, {File: patch.File{Path: "b", Action: patch.Create}}}
	const want = "the patch was applied only in part: no room\nThis was done, and nothing else:\nChanged a.txt.\nCreated b."
	if got := stopped(done, errors.New("no room")).Error(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
