package sume

import (
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"0": 0, "2.5": 2500 * time.Millisecond, "1e30": 365 * 24 * time.Hour,
		"": time.Second, "-1": time.Second, "NaN": time.Second, "soon": time.Second,
		"Thu, 01 Jan 2026 00:00:20 GMT": 20 * time.Second,
		"Wed, 31 Dec 2025 00:00:00 GMT": 0,
	} {
		if got := retryAfter(value, now); got != want {
			t.Errorf("retryAfter(%q) = %v, want %v", value, got, want)
		}
	}
}
