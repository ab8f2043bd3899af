// Package hook holds functions that package ledger stores as it is initialized, so that
// package bridge can reach what ledger does not export. Their types name ledger's own, and so
// cannot be written here. Only those two packages import it.
package hook

// Each is the function of the same name in package bridge.
var (
	Journal  any
	Ledger   any
	Call     any
	Shown    any
	Event    any
	Decision any
	Quorum   any
	Quorums  any
	Bounds   any
	Mask     any
	Masker   any
)
