//go:build linux

package codingagents

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkAllowedCall times the whole process of a hook on a local ledger, for a command that a rule
// allows: before the call, and after it. Starting signoff to do nothing is there to compare with.
func BenchmarkAllowedCall(b *testing.B) {
	w := newWorld(b, claude)
	w.signoff("hook", "install", "claude")
	n := 0
	hook := func(event string) *exec.Cmd {
		cmd := w.inOffice("hook", "claude")
		cmd.Stdin = strings.NewReader(encoded(object{
			"hook_event_name": event, "session_id": "s", "cwd": w.project, "tool_use_id": fmt.Sprint("toolu_", n),
			"tool_name": "Bash", "tool_input": object{"command": fmt.Sprint("touch file", n)},
		}))
		return cmd
	}
	before := func() *exec.Cmd { n++; return hook("PreToolUse") }
	b.Run("start", func(b *testing.B) { measure(b, "signoff", func() *exec.Cmd { return w.inOffice("--version") }) })
	b.Run("before", func(b *testing.B) { measure(b, `"allow"`, before) })
	b.Run("after", func(b *testing.B) {
		measure(b, "", func() *exec.Cmd { w.output(before()); return hook("PostToolUse") })
	})
}

// measure reports the median time of a process, and its mean use of the processor, which other load
// on the machine disturbs less.
func measure(b *testing.B, want string, next func() *exec.Cmd) {
	var times []time.Duration
	var processor time.Duration
	for b.Loop() {
		cmd := next()
		start := time.Now()
		out, err := cmd.CombinedOutput()
		times = append(times, time.Since(start))
		if err != nil || !bytes.Contains(out, []byte(want)) {
			b.Fatalf("%v: %s", err, out)
		}
		processor += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(processor.Seconds()*1000/float64(len(times)), "cpu-ms")
}
