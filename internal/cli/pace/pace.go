// Package pace puts off garbage collection in the process of a coding agent's hook. That starts for
// every call, and would spend a quarter of its short life collecting a few megabytes.
//
// The first collection comes while other packages are initialized. This one imports almost nothing,
// so that its turn comes before theirs.
package pace

import (
	"os"
	"runtime/debug"
)

// Relaxed means that the collector's pace has been set here.
var Relaxed = len(os.Args) > 1 && os.Args[1] == "hook" && os.Getenv("GOGC") == ""

func init() {
	if Relaxed {
		debug.SetGCPercent(600) // so that the first collection comes at 24 MiB
	}
}
