//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// multiply copies a ledger's thousand runs in SQL, with their events, calls and costs, under new
// ids and to 999 earlier days. A copy's hashes are its original's, so only the originals are decided.
func multiply(address string) {
	db := direct(address)
	defer db.Close()
	if isPostgres(address) {
		must(db.Exec("SET synchronous_commit = off"))
	} else {
		must(db.Exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000"))
	}
	const copies = "WITH RECURSIVE copies (n) AS (SELECT 1001 UNION ALL SELECT n + 1 FROM copies WHERE n < 1999) "
	id := func(column string) string { return fmt.Sprintf("substr(%[1]s, 1, length(%[1]s) - 4) || n", column) }
	const daysBack = " - CAST(n - 1000 AS BIGINT) * 86400000000"
	for _, statement := range []string{
		"INSERT INTO signoff_runs (id, app, agent, owner, status, holder, length, due, body) SELECT " +
			id("id") + ", app, agent, owner, status, holder, length, due, replace(body, id, " + id("id") + ") FROM signoff_runs CROSS JOIN copies",
		"INSERT INTO signoff_calls (id, run, app, agent, owner, state, requested_at, body) SELECT " +
			id("id") + ", " + id("run") + ", app, agent, owner, state, requested_at" + daysBack + ", replace(replace(body, id, " + id("id") + "), run, " + id("run") + ") FROM signoff_calls CROSS JOIN copies",
		"INSERT INTO signoff_run_data (pair, run) SELECT pair, " + id("run") + " FROM signoff_run_data CROSS JOIN copies",
		"INSERT INTO signoff_events (run, seq, body, hash, became, format) SELECT " + id("run") + ", seq, body, hash, became, format FROM signoff_events CROSS JOIN copies",
		"INSERT INTO signoff_costs (run, name, at, body) SELECT " + id("run") + ", name, at" + daysBack + ", body FROM signoff_costs CROSS JOIN copies",
	} {
		must(db.Exec(copies + statement))
	}
	if isPostgres(address) {
		must(db.Exec("ANALYZE"))
		must(db.Exec("CHECKPOINT"))
	}
	expect(number(db, "SELECT count(*) FROM signoff_calls WHERE state = 'pending'") == 1_000_000, "there are not a million calls")
	check(command("sync").Run())
}

// A crowd is a ledger of waiting calls, and its server.
type crowd struct {
	*server
	// calls are a thousand of them, which can be decided.
	calls []ledger.Call
}

// newCrowd returns one whose tenant "large" has a thousand calls, or a million, and "new" the last 50.
func newCrowd(kind string, multiplied bool) *crowd {
	db, j := newDatabase(kind), newJob()
	j.agent.Model = model.WithPrice(j.agent.Model, model.Price{Input: "1", Output: "1"})
	pause := func(tenant string, n int) []ledger.Call {
		runner := newRunner(db)
		defer runner.Ledger.Close()
		j.data = map[string]string{"tenant": tenant}
		return j.pause(runner, n)
	}
	calls := pause("large", 1000)
	if multiplied {
		multiply(db)
	}
	pause("new", 50)
	return &crowd{serve(db), calls}
}

// A reading is a request, and a text that its answer holds some number of times.
type reading struct {
	name, path, text string
	times            int
}

func readings(today string) []reading {
	return []reading{
		{"the inbox's first page", "/", `class="row"`, 50},
		{"50 calls of a tenant that has nearly all", "/v1/calls?state=pending&limit=50&tenant=large", `"tenant":"large"`, 50},
		{"a new tenant's 50 calls", "/v1/calls?state=pending&limit=50&tenant=new", `"tenant":"new"`, 50},
		{"a search with no hit", "/history?q=nowhere", `class="row"`, 0},
		{"the same, within a day", "/history?q=nowhere&from=" + today, "No call matches", 1},
		{"stats for a day", "/v1/stats?from=" + today, `"total":{"calls":1050,`, 1},
		{"spend for a day", "/v1/spend?from=" + today, `"turns":1050,`, 2},
	}
}

// read returns the median time of a reading, in milliseconds.
func (c *crowd) read(r reading) float64 {
	return timed(30, func() {
		answer := c.text("GET", r.path)
		expect(strings.Count(answer, r.text) == r.times, "%s does not hold %s %d times: %.500s", r.path, r.text, r.times, answer)
	}).median() / 1000
}

// decide is likewise for 30 decisions.
func (c *crowd) decide() float64 {
	var times samples
	for _, call := range c.calls[:30] {
		times = append(times, timed(1, func() {
			expect(strings.Contains(c.text("POST", "/v1/calls/"+call.ID+"/reject"), `"state":"rejected"`), "the call was not rejected")
		})...)
		time.Sleep(20 * time.Millisecond) // in which the worker goes on with its run
	}
	c.calls = c.calls[30:]
	return times.median() / 1000
}

func million() {
	heading("ms, by waiting calls", "1,000", "1,000,000", "Ratio")
	today := time.Now().UTC().Format(time.DateOnly)
	for _, kind := range databases {
		few, many := newCrowd(kind, false), newCrowd(kind, true)
		compare := func(name string, measure func(*crowd) float64) {
			var a, b samples
			for range *rounds {
				a, b = append(a, measure(few)), append(b, measure(many))
			}
			row(kind+": "+name, a, b, b.median()/a.median())
		}
		for _, r := range readings(today) {
			compare(r.name, func(c *crowd) float64 { return c.read(r) })
		}
		compare("a decision", (*crowd).decide)
		row(kind+": the server's goroutines", few.metric("go_goroutines"), many.metric("go_goroutines"), "")
		row(kind+": its most memory, MiB", few.mebibytes("VmHWM"), many.mebibytes("VmHWM"), "")
		few.stop()
		many.stop()
	}
}
