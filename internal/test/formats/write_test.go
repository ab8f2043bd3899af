//go:build unix

package formats_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/pgtest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/postgres"
	"github.com/signoff-go/signoff/ledger/sqlite"
)

var write = flag.String("write", "", "write this version's fixtures to a new `folder` of testdata")

// contents is what the version that wrote a ledger read from it.
type contents struct {
	Calls, Runs, Standing, Balances json.RawMessage
	Served                          served
	// River is the version of the queue's tables, which a dump leaves out.
	River int `json:",omitempty"`
}

func (s *shop) contents(ctx context.Context) contents {
	return contents{
		Calls: encode(must(s.Ledger.Calls(ctx, ledger.Filter{}))), Runs: encode(must(s.Ledger.Runs(ctx, ledger.Filter{}))),
		Standing: encode(must(s.Ledger.Standing(ctx, ""))), Balances: encode(must(s.Balances(ctx, nil))),
	}
}

func encode(v any) []byte { return must(json.Marshal(v)) }

// fill gives a ledger calls in every state, and calls snapshot while one is running.
func fill(t *testing.T, l *ledger.Ledger, snapshot func(main *signoff.Run, c contents)) {
	defer l.Close()
	ctx, s, left := t.Context(), newShop(l), serve(t, l)
	s.Lease = time.Second

	check(l.Cancel(ctx, must(s.Do(ctx, s.buyer, keyed("pruned"))).ID(), "support"))
	must(l.Prune(ctx, time.Now().Add(time.Hour)))
	check(l.Cancel(ctx, must(s.Do(ctx, s.buyer, keyed("canceled"))).ID(), "support"))
	check(l.Decide(ctx, must(s.Do(ctx, s.buyer, keyed("nested"))).Pending()[0].Approve().UpTo(1, "2", 0)))
	check(l.Decide(ctx, must(s.Propose(ctx, s.pay, proposal)).Call.Approve()))

	run := must(s.Do(ctx, s.main, keyed("main")))
	time.Sleep(10 * time.Millisecond) // for the offer to expire
	s.whileRunning = func() {
		c := s.contents(ctx)
		c.Served = left
		snapshot(must(s.Get(ctx, run.ID())), c)
	}
	c := run.Calls()
	must(s.Resume(ctx, s.main, run,
		c[0].Approve().As("finance"), c[2].Reject("no").As("legal"), c[5].Approve(), c[6].Edit(`{"order":9007199254740993}`).With(map[string]string{"ticket": "7"}),
		c[7].Approve(), c[8].Approve(), c[9].Approve(), c[10].Approve(),
	))
}

func TestWrite(t *testing.T) {
	if *write == "" {
		t.Skip("it takes -write")
	}
	ctx, dir := t.Context(), filepath.Join("testdata", *write)
	check(os.MkdirAll("testdata", 0o755))
	check(os.Mkdir(dir, 0o755))
	save := func(name string, data []byte) { check(os.WriteFile(filepath.Join(dir, name), data, 0o644)) }
	for name, shape := range shapes() {
		save(name, filled(shape))
	}

	path := filepath.Join(t.TempDir(), "ledger.db")
	fill(t, must(sqlite.Open(ctx, path)), func(run *signoff.Run, c contents) {
		db := must(sql.Open("sqlite", path))
		defer db.Close()
		must(db.Exec("VACUUM INTO ?", filepath.Join(dir, "ledger.sqlite")))
		save("sqlite.json", encode(c))
		save("run.json", must(run.MarshalJSON()))
		save("run.sealed.json", must(run.Seal(sealingKey)))
		save("run.calls.json", encode(run.Calls()))
	})

	server := pgtest.For(t)
	url := server.Database(t)
	fill(t, must(postgres.Open(ctx, url)), func(_ *signoff.Run, c contents) {
		db := must(sql.Open("pgx", url))
		defer db.Close()
		check(db.QueryRow("SELECT max(version) FROM signoff.river_migration").Scan(&c.River))
		save("postgres.sql", []byte(must(server.Dump(url, "--table", "signoff.signoff_*"))))
		save("postgres.json", encode(c))
	})
}
