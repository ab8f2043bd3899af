package once

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

func TestAProcessStopsWritingOnceTheSchemaIsUpgradedUnderIt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db string) {
		ctx, l := t.Context(), open(db)
		defer l.Close()
		paid := 0
		agent := payer(func(context.Context) error { paid++; return nil })
		call, finished := approved(ctx, l, agent), approved(ctx, l, agent)
		must(resume(ctx, l, agent, finished.Run))

		driver := "sqlite"
		if strings.HasPrefix(db, "postgres") {
			driver = "pgx"
		}
		newer := must(sql.Open(driver, db))
		defer newer.Close()
		must(newer.Exec("INSERT INTO signoff_version VALUES (99)"))

		_, resuming := resume(ctx, l, agent, call.Run)
		_, starting := (&signoff.Runner{Ledger: l}).Run(ctx, agent, "pay")
		_, pruning := l.Prune(ctx, time.Now().Add(time.Hour))
		for _, err := range []error{resuming, starting, pruning, l.Cancel(ctx, call.Run, "")} {
			if !errors.Is(err, ledger.ErrNewer) || !strings.Contains(err.Error(), "upgrade signoff") {
				t.Errorf("got %v", err)
			}
		}
		if paid != 1 {
			t.Errorf("%d payments, want only the one before the upgrade", paid)
		}
	})
}
