// Package signoff makes an AI agent stop and ask before it spends money or
// destroys something. What was approved is what runs, and it runs once.
//
// Give an [Agent] tools made with [NewTool], and start it with [Runner.Run].
// When the model calls a tool that asks, the [Run] comes back waiting, with its
// calls in [Run.Pending]. Decide on them and go on with [Runner.Resume], now or
// in another process a week later.
//
// There are three ways to carry a waiting run to that process:
//
//   - in a ledger ([Runner.Ledger]), by its id: see [Runner.Get];
//   - as JSON, with encoding/json or [Run.Seal];
//   - as its message history, with decisions: see [Request].
//
// Only a ledger can tell two copies of a run apart. Without one, each loaded
// copy can run an approved call, under the same idempotency key.
package signoff
