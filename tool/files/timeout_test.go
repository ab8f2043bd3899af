package files

import (
	"context"
	"strings"
	"testing"
)

func TestAPreviewThatRanOutOfTimeStillHasItsStamp(t *testing.T) {
	dir, in := newFolder(t.TempDir()), PatchArgs{Patch: "--- /dev/null\n+++ a\n@@\n+x\n"}
	whole, _ := dir.previewPatch(t.Context(), in)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	late, err := dir.previewPatch(ctx, in)
	if err != nil || late.Stamp != whole.Stamp || !strings.HasPrefix(late.Text, "There is no preview") {
		t.Errorf("got %+v, %v, want the stamp %s", late, err, whole.Stamp)
	}
}
