//go:build unix

package files_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/tool/files"
)

func TestPipeIsRefused(t *testing.T) {
	root := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(root, "fifo"), 0o600))
	for _, tool := range all(root) {
		tooltest.Expect(t, tooltest.Approved(t, tool, at("fifo")), ledger.Failed, "a pipe")
	}
}

func TestListQuotesOddNames(t *testing.T) {
	root := t.TempDir()
	write(t, root, "a\nb", "")
	write(t, root, "café au lait", "")
	if got, want := tooltest.Approved(t, files.List(root, signoff.NeverAsk), at(".")).Result, `"a\nb"`+"\ncafé au lait"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
