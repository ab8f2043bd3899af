package command

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/signoff-go/signoff"
)

// costPath returns where a program may write what its call cost. No file is there yet.
func costPath() string { return filepath.Join(os.TempDir(), "signoff-cost-"+rand.Text()) }

// reportCost reports and removes what the program wrote, if anything.
func reportCost(ctx context.Context, path string) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	defer os.Remove(path)
	var text []byte
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, 1<<10))
	}
	if err != nil || signoff.ReportCost(ctx, signoff.Money(strings.TrimSpace(string(text)))) != nil {
		slog.WarnContext(ctx, "SIGNOFF_COST_FILE holds no amount such as 12.50, so the estimate stands", "call", signoff.CallFrom(ctx).ID)
	}
}
