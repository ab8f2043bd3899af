//go:build linux || darwin

package postgres

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptime returns a monotonic time that goes on while the machine is suspended,
// which Go's own does not on these systems.
func uptime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(uptimeClock, &t) // it fails only for a clock that the system lacks
	return time.Duration(t.Nano())
}
