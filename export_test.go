package signoff

// Remembers reports whether a runner without a ledger still holds a run. Unlike a resume, it
// does not make that run the most recent.
func Remembers(r *Runner, run string) bool { return r.recent().byID[run] != nil }
