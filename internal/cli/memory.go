package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/signoff-go/signoff/internal/cli/pace"
)

// By default Go lets the heap grow to twice what is in use before it collects. That is right
// for a small heap, but one result of 31 MiB passes through a dozen copies, and the garbage
// then takes a gateway past the 512 MiB that a container commonly has.
const (
	headroom       = 16 << 20
	leastGCPercent = 10
)

// limitHeapGrowth keeps the heap within about the headroom of what is in use, for the life of
// the process, unless the user has tuned the collector.
func limitHeapGrowth() {
	if os.Getenv("GOGC") == "" && !pace.Relaxed {
		tuneGC(struct{}{})
	}
}

// tuneGC sets the collector's pace, and has itself called again after the next collection.
func tuneGC(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * headroom / max(live[0].Value.Uint64(), headroom)
	debug.SetGCPercent(max(int(percent), leastGCPercent))
	runtime.AddCleanup(new(*int), tuneGC, struct{}{})
}
