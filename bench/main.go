//go:build linux

// Command bench measures signoff, beside its peers where they do the same job.
//
//	go run .                # everything, in about 30 minutes
//	go run . cycle start    # only these
//
// It needs Linux, Node 22 or later, a C++ compiler for LangGraph's SQLite, micromamba, PostgreSQL,
// and 15 GB of room in the temporary folder. Every timed result is checked, and a wrong one is a panic.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/signoff-go/signoff/internal/testkit/pgtest"
)

var measures = []struct {
	name string
	run  func()
}{
	{"faults", faults}, {"cycle", cycles}, {"start", startUp}, {"turns", longRuns}, {"latency", latency},
	{"length", lengths}, {"together", together},
	{"workers", workers}, {"gateway", gatewayCost}, {"million", million}, {"soak", soak},
}

// children are the parts that run in processes of their own.
var children = map[string]func(args []string){
	"cycle": timeCycles, "sqlite": timeSQLite, "worker": work, "mcp": serveMCP, "resume": resumeInChild,
}

var (
	rounds = flag.Int("rounds", 3, "how often to repeat each measure, in turn with the others that it is compared to")
	chart  = flag.String("chart", "", "write the cycles' chart to this SVG `file`")
	// scratch is deleted at the end.
	scratch string
)

func readFlags(args []string) error {
	if err := flag.CommandLine.Parse(args); err != nil {
		return err
	}
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	if *rounds < 1 || *rounds > 30 || slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) }) {
		return fmt.Errorf("give any flags first, from 1 to 30 rounds, and then any of: %s", strings.Join(names, ", "))
	}
	return nil
}

func main() {
	if len(os.Args) > 2 && os.Args[1] == "child" {
		children[os.Args[2]](os.Args[3:])
		return
	}
	if err := readFlags(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	scratch = must(os.MkdirTemp("", "signoff-bench-"))
	defer os.RemoveAll(scratch)
	defer func() {
		if postgres != nil {
			postgres.Close()
		}
	}()
	_, cpu, _ := strings.Cut(string(must(os.ReadFile("/proc/cpuinfo"))), "model name\t: ")
	fmt.Printf("%d × %s, %s\n", runtime.NumCPU(), cpu[:max(strings.Index(cpu, "\n"), 0)], runtime.Version())
	for _, m := range measures {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), m.name) {
			fmt.Printf("\n## %s (load %.4s)\n\n", m.name, must(os.ReadFile("/proc/loadavg")))
			m.run()
		}
	}
}

func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

func child(args ...string) *exec.Cmd {
	return command(must(os.Executable()), append([]string{"child"}, args...)...)
}

// built returns what builds a program, once, and gives its path.
func built(dir, pkg string) func() string {
	return sync.OnceValue(func() string {
		path := filepath.Join(scratch, filepath.Base(pkg))
		check(command("go", "build", "-C", dir, "-o", path, pkg).Run())
		return path
	})
}

var signoffPath, einoPath = built("..", "./cmd/signoff"), built(".", "./eino")

var installPeers = sync.OnceFunc(func() {
	if _, err := os.Stat("js/node_modules"); err != nil {
		check(command("npm", "install", "--prefix", "js", "--ignore-scripts", "--no-package-lock").Run())
		check(command("npm", "rebuild", "--prefix", "js", "better-sqlite3").Run())
	}
})

func node(script string, args ...string) *exec.Cmd {
	installPeers()
	return command("node", append([]string{filepath.Join("js", script)}, args...)...)
}

var postgres *pgtest.Server

var databases = []string{"SQLite", "PostgreSQL"}

// newDatabase returns the address of an empty one.
func newDatabase(kind string) string {
	if kind == "SQLite" {
		return filepath.Join(must(os.MkdirTemp(scratch, "")), "ledger.db")
	}
	if postgres == nil {
		postgres = must(pgtest.Start())
	}
	return must(postgres.NewDatabase())
}
