package tooltest

import (
	"os"
	"testing"
)

// NeedSandbox skips the test if there is a reason why no sandbox can be had or, where
// SIGNOFF_REQUIRE_SANDBOX is set, fails it.
func NeedSandbox(t *testing.T, unavailable error) {
	t.Helper()
	switch {
	case unavailable == nil:
	case os.Getenv("SIGNOFF_REQUIRE_SANDBOX") != "":
		t.Fatalf("no sandbox can be had: %v", unavailable)
	default:
		t.Skipf("no sandbox can be had: %v", unavailable)
	}
}
