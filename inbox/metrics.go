package inbox

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
)

// metrics are what one handler counts for itself. The rest is read from the ledger.
type metrics struct {
	decisions *prometheus.CounterVec
	streams   prometheus.Gauge
}

func newMetrics() *metrics {
	return &metrics{
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "signoff_decisions_total", Help: "Decisions that this server has accepted."}, []string{"action"}),
		streams:   prometheus.NewGauge(prometheus.GaugeOpts{Name: "signoff_event_streams", Help: "Event streams that are open on this server."}),
	}
}

func metricsOperation() huma.Operation {
	op := get("metrics", "/metrics", "Read Prometheus metrics")
	op.Responses = map[string]*huma.Response{"200": {Description: "The metrics", Content: map[string]*huma.MediaType{"text/plain": {}}}}
	return op
}

// A scrape is the metrics of one request, which hold only what its visitor can see.
type scrape struct{ *prometheus.Registry }

func (s scrape) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "signoff_" + name, Help: help}, labels)
	s.MustRegister(g)
	return g
}

func (b *inbox) serveMetrics(ctx context.Context, v *visitor, _ *struct{}) (*huma.StreamResponse, error) {
	s := scrape{prometheus.NewRegistry()}
	if !v.confined() && !b.ofAnotherApp(v.User) {
		s.MustRegister(b.metrics.decisions, b.metrics.streams, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	err := errors.Join(
		count(ctx, v, s.gauge("calls", "Calls that have not ended.", "state"), b.store.CountCalls, allStates[:6]...),
		count(ctx, v, s.gauge("runs", "Runs that can go on.", "status"), b.store.CountHeads, "ready", "running", "waiting", "failed"),
		s.longestWait(ctx, v),
		s.budgets(ctx, v, b.runner),
	)
	return &huma.StreamResponse{Body: func(hc huma.Context) {
		r, w := humago.Unwrap(hc)
		promhttp.HandlerFor(s, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	}}, err
}

func count(ctx context.Context, v *visitor, gauge *prometheus.GaugeVec, counter func(context.Context, journal.Query) (int, error), states ...string) error {
	for _, state := range states {
		q := v.scope()
		q.States = []string{state}
		n, err := counter(ctx, q)
		if err != nil {
			return err
		}
		gauge.WithLabelValues(state).Set(float64(n))
	}
	return nil
}

func (s scrape) longestWait(ctx context.Context, v *visitor) error {
	gauge := s.gauge("oldest_pending_seconds", "The age of the oldest call that needs a decision, or 0.").WithLabelValues()
	oldest, _, err := v.find(ctx, search{states: []string{"pending"}}, 1)
	if len(oldest) > 0 {
		gauge.Set(v.Now().Sub(oldest[0].RequestedAt).Seconds())
	}
	return err
}

func (s scrape) budgets(ctx context.Context, v *visitor, runner *signoff.Runner) error {
	limit := s.gauge("budget_limit", "A budget's limit, for each of its parts.", "budget")
	spent := s.gauge("budget_spent", "What is spent or reserved in a budget's present period.", "budget", "part")
	for _, budget := range v.budgets {
		if budget.Per == signoff.PerRun || !v.seesBudget(budget) {
			continue
		}
		totals, err := v.totals(ctx, runner.App, budget, periodsOf(budget, v.Now(), 1)[0])
		if err != nil {
			return err
		}
		limit.WithLabelValues(budget.Name).Set(float64(journal.Micros(budget.Limit)) / 1e6)
		for _, total := range totals {
			spent.WithLabelValues(budget.Name, total.Part).Set(float64(total.Micros) / 1e6)
		}
	}
	return nil
}
