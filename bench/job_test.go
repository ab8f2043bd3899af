//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/signoff-go/signoff"
)

// These are for profiling: go test -bench Cycle/0 -cpuprofile cpu.out

func BenchmarkCycle(b *testing.B) {
	for _, n := range []int{0, 100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for j, history := newJob(), earlier(n); b.Loop(); {
				j.cycle(history)
			}
		})
	}
}

func runnerOnSQLite(b *testing.B) *signoff.Runner {
	runner := newRunner(filepath.Join(b.TempDir(), "ledger.db"))
	b.Cleanup(func() { check(runner.Ledger.Close()) })
	b.ReportAllocs()
	return runner
}

func BenchmarkSQLite(b *testing.B) {
	for j, runner := newJob(), runnerOnSQLite(b); b.Loop(); {
		j.cycleOn(runner, nil)
	}
}

func BenchmarkTogether(b *testing.B) {
	var begun atomic.Int64
	cyclesAtOnce(runnerOnSQLite(b), 64, func() bool { return begun.Add(1) <= int64(b.N) })
}

// BenchmarkConversation lengthens its conversation as it goes, so give it a -benchtime such as 200x.
func BenchmarkConversation(b *testing.B) {
	j, runner := newChatJob(), runnerOnSQLite(b)
	for conversation := j.chat(runner, 1000); b.Loop(); {
		j.cycleIn(runner, conversation)
	}
}

func BenchmarkResumed(b *testing.B) {
	for b.Loop() {
		resumedRun(new(signoff.Runner), resumeInHand, 500)
	}
}
