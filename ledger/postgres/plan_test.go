//go:build unix

package postgres_test

import (
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/pgtest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

// A plan that was kept for a tenant with nearly all the calls would read the whole table for any other.
func TestAListByTenantKeepsNoPlan(t *testing.T) {
	t.Parallel()
	url := pgtest.For(t).Database(t)
	l := open(t, url+"&pool_max_conns=1")
	// Prepared statements belong to a session, and a trigger runs in the one that writes.
	count(t, url, "CREATE TABLE public.kept (statement TEXT)",
		`CREATE FUNCTION public.spy() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN INSERT INTO public.kept SELECT statement FROM pg_prepared_statements; RETURN NULL; END'`,
		"CREATE TRIGGER spy AFTER INSERT ON signoff.signoff_runs EXECUTE FUNCTION public.spy()", "SELECT 0")

	must(l.Calls(t.Context(), ledger.Filter{}))
	must(l.Calls(t.Context(), ledger.Filter{Data: map[string]string{"tenant": "new"}}))
	must(l.Runs(t.Context(), ledger.Filter{Data: map[string]string{"tenant": "new"}}))
	must((&signoff.Runner{Ledger: l}).Submit(t.Context(), &signoff.Agent{Model: modeltest.New()}, signoff.Request{Prompt: "hello"}))

	if count(t, url, "SELECT count(*) FROM public.kept WHERE statement LIKE 'SELECT %signoff_calls%'") == 0 {
		t.Error("the plain list was not seen among the prepared statements")
	}
	if n := count(t, url, "SELECT count(*) FROM public.kept WHERE statement LIKE '%pair = %'"); n > 0 {
		t.Errorf("%d statements that select by data were kept", n)
	}
}
