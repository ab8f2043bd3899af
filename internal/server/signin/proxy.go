package signin

import (
	"errors"
	"net/http"

	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/token"
)

// proxy returns the one that signs people in, or nil.
func (h *handler) proxy() *company.Proxy {
	if h.company == nil {
		return nil
	}
	return h.company.settings.Proxy
}

// namedByProxy returns the person whom the proxy says that a request is from. A proxy has a session
// of its own, so none is kept here.
func (h *handler) namedByProxy(r *http.Request) (token.Token, error) {
	if h.proxy() == nil {
		return token.Token{}, company.ErrNotFromProxy
	}
	id, err := h.proxy().Identify(r)
	if err != nil {
		return token.Token{}, err
	}
	remembered, _ := h.company.names.Load(id.Email)
	name, _ := remembered.(string)
	person, isCurrent := h.company.accounts.Recall(r.Context(), name, id)
	if isCurrent {
		return person, nil
	}
	person, err = h.company.accounts.Admit(r.Context(), id)
	if err == nil {
		h.company.names.Store(id.Email, person.Name)
	}
	h.logIfNoRole(r, id, err)
	return person, err
}

// showProxy answers in place of the form if the proxy has named someone, whom no token typed
// there could replace. It reports whether it did.
func (h *handler) showProxy(w http.ResponseWriter, r *http.Request) bool {
	if h.proxy() == nil {
		return false
	}
	person, err := h.namedByProxy(r)
	switch {
	case errors.Is(err, company.ErrNotFromProxy):
		h.logIgnoredHeader(r, err)
		return false
	case errors.Is(err, company.ErrRefused):
		h.show(w, r, http.StatusForbidden, form{ByProxy: true, Problem: err.Error()})
	case err != nil:
		h.failed(w, r, err)
	case r.FormValue("next") != "":
		h.sendOn(w, r, r.FormValue("next"))
	default:
		h.show(w, r, http.StatusOK, form{ByProxy: true, Name: person.Name})
	}
	return true
}

// logIgnoredHeader tells an operator why a proxy's people are shown the form. It counts as a failed
// attempt, so that a stranger cannot fill the log.
func (h *handler) logIgnoredHeader(r *http.Request, why error) {
	if r.Header.Get(h.proxy().EmailHeader) != "" && !h.failures.fail(r.RemoteAddr) {
		h.logger.WarnContext(r.Context(), "the header "+h.proxy().EmailHeader+" was ignored", "error", why)
	}
}
