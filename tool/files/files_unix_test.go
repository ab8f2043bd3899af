//go:build unix

package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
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

func TestPatchKeepsModeAndOwnerAndReplacesWhole(t *testing.T) {
	root := newRoot(t)
	path := filepath.Join(root, "a.txt")
	_ = os.Chown(path, 1234, 1234) // only root may
	must(t, os.Chmod(path, 0o775))
	stat := func(name string) (s syscall.Stat_t) {
		must(t, syscall.Stat(filepath.Join(root, name), &s))
		return s
	}
	before := stat("a.txt")
	script := "diff --git a/run b/run\nnew file mode 100755\n" + creating("b/run")
	call := tooltest.Approved(t, patcher(root)(), diff(greet, script, creating("plain")))
	tooltest.Expect(t, call, ledger.Succeeded)
	if after := stat("a.txt"); after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid || after.Ino == before.Ino {
		t.Errorf("the file was %+v, and is %+v", before, after)
	}
	if stat("run").Mode&0o100 == 0 || stat("plain").Mode&0o111 != 0 || !strings.Contains(call.Preview, "new file mode 100755") {
		t.Errorf("the modes are %o and %o, after the preview\n%s", stat("run").Mode, stat("plain").Mode, call.Preview)
	}
}
