//go:build unix

package formats_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/pgtest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/postgres"
	"github.com/signoff-go/signoff/ledger/sqlite"
)

var write = flag.String("write", "", "write this version's fixtures to a `folder` of testdata, in place of any that it holds")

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
	if !regexp.MustCompile(`^v\d+$`).MatchString(*write) {
		t.Fatalf("%q is not like v2", *write)
	}
	target := filepath.Join("testdata", *write)
	if strings.Contains(string(read("../../../.ci/released", "formats.sha256")), target+"/") {
		t.Fatalf("%s has been released; name a new folder in doc.go", target)
	}
	// The folder is replaced only once all is written.
	to := fixtures(t.TempDir())
	for name, shape := range shapes() {
		to.save(name, filled(shape))
	}
	to.writeSQLite(t)
	to.writePostgres(t)
	to.writeHome(t)
	check(os.RemoveAll(target))
	check(os.CopyFS(target, os.DirFS(string(to))))
}

// fixtures is a folder that is being written.
type fixtures string

func (to fixtures) path(name string) string { return filepath.Join(string(to), name) }

func (to fixtures) save(name string, data []byte) { check(os.WriteFile(to.path(name), data, 0o644)) }

func (to fixtures) saveSQLite(name, path string) {
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	must(db.Exec("VACUUM INTO ?", to.path(name)))
}

// savePostgres returns the version of River's tables.
func (to fixtures) savePostgres(name string, server *pgtest.Server, url string) (river int) {
	db := must(sql.Open("pgx", url))
	defer db.Close()
	check(db.QueryRow("SELECT max(version) FROM signoff.river_migration").Scan(&river))
	to.save(name, []byte(must(server.Dump(url, "--table", "signoff.signoff_*"))))
	return river
}

func (to fixtures) writeSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	fill(t, must(sqlite.Open(t.Context(), path)), func(run *signoff.Run, c contents) {
		to.saveSQLite("ledger.sqlite", path)
		to.save("sqlite.json", encode(c))
		to.save("run.json", must(run.MarshalJSON()))
		to.save("run.sealed.json", must(run.Seal(sealingKey)))
		to.save("run.calls.json", encode(run.Calls()))
	})

	path = filepath.Join(t.TempDir(), "office.db")
	l := must(sqlite.Open(t.Context(), path))
	defer l.Close()
	leaveAppNote(t, l, path)
	to.save("office.sqlite.json", encode(fillOffice(t, l)))
	to.saveSQLite("office.sqlite", path)
}

func (to fixtures) writePostgres(t *testing.T) {
	t.Setenv("SIGNOFF_REQUIRE_POSTGRES", "1") // a skip would look like success
	server := pgtest.For(t)
	url := server.Database(t)
	fill(t, must(postgres.Open(t.Context(), url)), func(_ *signoff.Run, c contents) {
		c.River = to.savePostgres("postgres.sql", server, url)
		to.save("postgres.json", encode(c))
	})

	url = server.Database(t)
	l := must(postgres.Open(t.Context(), url))
	defer l.Close()
	o := fillOffice(t, l)
	o.River = to.savePostgres("office.sql", server, url)
	to.save("office.postgres.json", encode(o))
}
