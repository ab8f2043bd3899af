// Package journal is signoff's engine. A run is an append-only list of events,
// and its state is their pure fold ([Run]). Every change is a compare-and-append
// on the run's length ([Store.Commit]), so of two writers that saw the same run
// only one succeeds. That alone makes a call run at most once.
//
// A lease says which process is advancing a run. Taking it is an event; only
// its deadline, which heartbeats move, lives outside the fold. A lapsed lease
// lets another process take over, but never lets it repeat a call unasked.
package journal
