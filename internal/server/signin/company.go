package signin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/openid"
	"github.com/signoff-go/signoff/internal/server/token"
)

// A Company is one app's company sign-in.
type Company struct {
	settings company.Settings
	accounts token.Accounts
	// provider is nil behind a proxy.
	provider *openid.Client
	// names remembers whose each address was, so that most of a proxy's requests read one item.
	names sync.Map
}

// NewCompany returns the company sign-in of a ring's app. Before it does, it applies the mapping to
// those who have signed in earlier, so that a changed one holds from the first request.
func NewCompany(ctx context.Context, people token.Ring, settings company.Settings) (*Company, error) {
	c := &Company{settings: settings, accounts: people.Accounts(settings)}
	if settings.OIDC != nil {
		c.provider = openid.New(*settings.OIDC)
	}
	return c, c.accounts.ApplyMapping(ctx)
}

// Describe tells an operator how people sign in to an inbox at an address.
func (c *Company) Describe(address string) string {
	if c.provider == nil {
		return "People are signed in by the proxy, which names them in " + c.settings.Proxy.EmailHeader + "."
	}
	return "People sign in at " + c.settings.OIDC.Issuer + ", which must know the redirect address " + RedirectURL(address)
}

// logIfNoRole tells an operator what the company said of someone who was refused for having no role.
// A proxy's people are refused at each request, so only a few are logged in a minute.
func (h *handler) logIfNoRole(r *http.Request, id company.Identity, err error) {
	if !errors.Is(err, company.ErrNoRole) || h.roleless.fail(r.RemoteAddr) {
		return
	}
	facts := []any{"address", id.Email, "groups", id.Groups}
	if id.Claims != nil {
		facts = append(facts, "absent_groups_claim", h.company.settings.OIDC.GroupsClaim, "claims", id.Claims)
	}
	h.logger.WarnContext(r.Context(), "someone was refused, since signin gives them no role", facts...)
}

// maxUpkeepWait is the longest that [Company.Keep] rests.
const maxUpkeepWait = 30 * time.Second

// Keep has the directory follow the company, until ctx ends.
func (c *Company) Keep(ctx context.Context, logger *slog.Logger) {
	warn := func(what string, err error) {
		if err != nil && ctx.Err() == nil {
			logger.WarnContext(ctx, what, "error", err)
		}
	}
	if c.provider != nil {
		warn("company sign-in does not work yet", c.provider.Discover(ctx))
	}
	every(ctx, min(c.settings.Recheck/2, maxUpkeepWait), func() {
		// While servers are being replaced, one with the earlier mapping may have written last.
		warn("the mapping under signin could not be applied", c.accounts.ApplyMapping(ctx))
		if c.provider != nil {
			warn("some people could not be rechecked, and keep their access until it runs out", c.accounts.RecheckDue(ctx, c.provider.Refresh))
		}
	})
}

func every(ctx context.Context, wait time.Duration, do func()) {
	for ctx.Err() == nil {
		do()
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}
