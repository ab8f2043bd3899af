package money

// A Balance is how a budget stands in one period.
type Balance struct {
	Budget string `json:"budget"`
	// Period is a day ("2026-12-25"), a month ("2026-12"), a run's id or "total".
	Period string `json:"period"`
	// Part is the value of the run's data that the budget is split by, if it is.
	Part  string `json:"part,omitempty"`
	Limit Amount `json:"limit"`
	// Deny means that a call which does not fit is rejected, not asked about.
	Deny bool `json:"deny,omitzero"`
	// Spent includes what is reserved for calls that are running or unknown.
	Spent Amount `json:"spent"`
	// Left is never below zero.
	Left Amount `json:"left"`
	// Unpriced counts the calls that a person let run with no known cost, and
	// that Spent therefore lacks.
	Unpriced int `json:"unpriced,omitzero"`
	// Over means, on a call, that it does not fit in Left; elsewhere, that Spent
	// is past Limit.
	Over bool `json:"over,omitzero"`
}
