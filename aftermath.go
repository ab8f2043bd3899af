package signoff

import "sync"

// An aftermath holds, by attempt, what tools want done once their outcome has been
// recorded: see [traits.AfterRecording].
type aftermath struct {
	mu      sync.Mutex
	waiting map[string][]func(settled bool)
}

func (a *aftermath) adder(attempt string) func(func(settled bool)) {
	return func(f func(settled bool)) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.waiting == nil {
			a.waiting = map[string][]func(bool){}
		}
		a.waiting[attempt] = append(a.waiting[attempt], f)
	}
}

func (a *aftermath) finish(attempt string, settled bool) {
	a.mu.Lock()
	waiting := a.waiting[attempt]
	delete(a.waiting, attempt)
	a.mu.Unlock()
	for _, f := range waiting {
		f(settled)
	}
}
