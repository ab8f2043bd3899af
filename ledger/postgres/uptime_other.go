//go:build !linux && !darwin

package postgres

import "time"

var started = time.Now()

// uptime returns Go's monotonic time. On Windows, that goes on while the machine is
// suspended. Where it does not, the clock's next reading makes up for it.
func uptime() time.Duration { return time.Since(started) }
