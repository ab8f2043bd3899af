//go:build linux

package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/faulty"
)

// A timing is what each contender's process prints.
type timing struct {
	MedianUs float64 `json:"medianUs"`
	Bytes    int     `json:"bytes"`
	// Commits is how many a cycle makes, and BareUs the time of as many that store 200 bytes each.
	Commits int     `json:"commits,omitempty"`
	BareUs  float64 `json:"bareUs,omitempty"`
}

// settled calls step for two seconds to warm up, and then for two more. It returns the median
// of each of the times that step gave in those.
func settled(step func() []float64) (medians []float64) {
	var all []samples
	for range 2 {
		all = nil
		for end := time.Now().Add(2 * time.Second); time.Now().Before(end); {
			for i, x := range step() {
				if i == len(all) {
					all = append(all, nil)
				}
				all[i] = append(all[i], x)
			}
		}
	}
	for _, s := range all {
		medians = append(medians, s.median())
	}
	return medians
}

func timeCycles(args []string) {
	j, history := newJob(), earlier(must(strconv.Atoi(args[0])))
	j.wrapped = len(args) > 1
	t := timing{Bytes: j.cycle(history)}
	t.MedianUs = settled(func() []float64 { return timed(1, func() { j.cycle(history) }) })[0]
	check(json.NewEncoder(os.Stdout).Encode(t))
}

// bareCommit returns what commits a row of 200 bytes to a new SQLite file, synced as a ledger is.
func bareCommit(dir string) func() {
	db := must(sql.Open("sqlite", filepath.Join(must(os.MkdirTemp(dir, "")), "bare.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"))
	db.SetMaxOpenConns(1)
	must(db.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, body BLOB)"))
	insert, body := must(db.Prepare("INSERT INTO t (body) VALUES (?)")), make([]byte, 200)
	return func() { must(insert.Exec(body)) }
}

func timeSQLite(args []string) {
	j, history, l, bare := newJob(), earlier(must(strconv.Atoi(args[0]))), open(args[1]), bareCommit(filepath.Dir(args[1]))
	var t timing
	j.cycleOn(&signoff.Runner{Ledger: faulty.Wrap(l, func(_ []journal.Change, commit func() error) error {
		t.Commits++
		return commit()
	})}, history)
	runner := &signoff.Runner{Ledger: l}
	medians := settled(func() []float64 {
		return append(timed(1, func() { j.cycleOn(runner, history) }), timed(1, func() { timed(t.Commits, bare) })...)
	})
	t.MedianUs, t.BareUs = medians[0], medians[1]
	check(json.NewEncoder(os.Stdout).Encode(t))
}

var sizes = []string{"0", "100", "1000"}

// onSQLite is the first of the contenders that use a database.
const onSQLite = 8

var contenders = []struct {
	name  string
	start func(size string) *exec.Cmd
}{
	{"signoff", func(n string) *exec.Cmd { return child("cycle", n) }},
	{"signoff, in encoding/json", func(n string) *exec.Cmd { return child("cycle", n, "wrapped") }},
	{"Vercel AI SDK (JS)", func(n string) *exec.Cmd { return node("bench.mjs", "ai", n) }},
	{"OpenAI Agents SDK (JS)", func(n string) *exec.Cmd { return node("bench.mjs", "openai", n) }},
	{"OpenAI Agents SDK (Python)", func(n string) *exec.Cmd { return python("cycle.py", "openai", n) }},
	{"Eino", func(n string) *exec.Cmd { return command(einoPath(), n) }},
	{"LangGraph (JS)", func(n string) *exec.Cmd { return node("bench.mjs", "langgraph", n) }},
	{"LangGraph (Python)", func(n string) *exec.Cmd { return python("cycle.py", "langgraph", n) }},
	{"signoff, SQLite synced", func(n string) *exec.Cmd { return child("sqlite", n, newDatabase("SQLite")) }},
	{"LangGraph (JS), SQLite unsynced", func(n string) *exec.Cmd { return node("bench.mjs", "langgraph+sqlite", n) }},
}

func cycles() {
	times, last := map[[2]string]samples{}, map[[2]string]timing{}
	var bare, overBare samples
	for range *rounds {
		for _, size := range sizes {
			for _, c := range contenders {
				var t timing
				check(json.Unmarshal(must(c.start(size).Output()), &t))
				key := [2]string{c.name, size}
				if times[key], last[key] = append(times[key], t.MedianUs), t; t.Commits > 0 && size == "0" {
					bare, overBare = append(bare, t.BareUs), append(overBare, t.MedianUs/t.BareUs)
				}
			}
		}
	}
	heading("µs a cycle, by earlier messages", "0", "100", "1,000", "Times signoff's", "Bytes saved at 1,000")
	for i, c := range contenders {
		cells, ratios, ours := []any{c.name}, "", contenders[i/onSQLite*onSQLite].name // the first in memory, or on SQLite
		for _, size := range sizes {
			cells = append(cells, times[[2]string{c.name, size}])
			ratios += fmt.Sprintf(" / %.1f", times[[2]string{c.name, size}].median()/times[[2]string{ours, size}].median())
		}
		row(append(cells, ratios[3:], last[[2]string{c.name, "1000"}].Bytes)...)
	}
	own := len(must(json.Marshal(earlier(1000))))
	fmt.Printf("\nSaved at 1,000 messages: %.3f× their own JSON of %d bytes.\n", float64(last[[2]string{"signoff", "1000"}].Bytes)/float64(own), own)
	fmt.Printf("On SQLite, %d commits a cycle. As many bare ones take %v µs, and the cycle %v× that.\n", last[[2]string{contenders[onSQLite].name, "0"}].Commits, bare, overBare)
	if *chart != "" {
		check(os.WriteFile(*chart, drawChart(times), 0o644))
	}
}

const cliConfig = `
agents: {payer: {model: test, tools: [pay]}}
tools: {pay: {command: [cat], parameters: {properties: {to: {type: string}, amount: {type: integer}}, required: [to, amount]}}}
`

// cli returns a command of signoff's on a file with this text, and a ledger.
func cli(config, db string, args ...string) *exec.Cmd {
	path := filepath.Join(scratch, ids.Sum(config)+".yaml")
	check(os.WriteFile(path, []byte("app: bench\n"+config), 0o600))
	return exec.Command(signoffPath(), append(args, "--config", path, "--db", db)...)
}

func startUp() {
	db := newDatabase("SQLite")
	// Each prints when it has paused.
	untilOutput := func(cmd *exec.Cmd, status int) float64 {
		out, began := must(cmd.StdoutPipe()), time.Now()
		check(cmd.Start())
		must(out.Read(make([]byte, 1)))
		took := time.Since(began)
		_ = cmd.Wait()
		expect(cmd.ProcessState.ExitCode() == status, "%s ended with %v", cmd, cmd.ProcessState)
		return micros(took) / 1000
	}
	var ours, eino samples
	for range 1 + 7**rounds {
		ours, eino = append(ours, untilOutput(cli(cliConfig, db, "run", "--json", "Pay."), 3)), append(eino, untilOutput(command(einoPath(), "first"), 0))
	}
	ours, eino = ours[1:], eino[1:] // the first made the ledger
	heading("ms from the start to the first pause", "signoff run, on SQLite", "Eino, in memory", "Ratio")
	row("", ours, eino, ours.median()/eino.median())
}
