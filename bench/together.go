//go:build linux

package main

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff"
)

// cyclesAtOnce keeps this many cycles going until more returns false, and returns how many ended.
func cyclesAtOnce(runner *signoff.Runner, n int, more func() bool) int64 {
	var cycles atomic.Int64
	var group sync.WaitGroup
	for range n {
		group.Go(func() {
			for j := newJob(); more(); cycles.Add(1) {
				j.cycleOn(runner, nil)
			}
		})
	}
	group.Wait()
	return cycles.Load()
}

func cyclesASecond(atOnce int) float64 {
	runner := newRunner(newDatabase("SQLite"))
	defer runner.Ledger.Close()
	began := time.Now()
	cycles := cyclesAtOnce(runner, atOnce, func() bool { return time.Since(began) < 3*time.Second })
	return float64(cycles) / time.Since(began).Seconds()
}

func together() {
	var one, many samples
	for range *rounds {
		one, many = append(one, cyclesASecond(1)), append(many, cyclesASecond(64))
	}
	heading("Whole cycles a second", "One at a time", "64 at once", "Ratio")
	row("SQLite, synced", one, many, many.median()/one.median())
}
