package inbox

import (
	"cmp"
	"errors"
	"html/template"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// spendingInput is what the page, its CSV and the API all ask of spending.
type spendingInput struct {
	By     []string `query:"by" doc:"Keys to break it down by, joined by commas: app, agent, tool, model, day, month, or a key of the runs' data, such as tenant."`
	From   string   `query:"from" example:"2026-12-01" doc:"The first day."`
	To     string   `query:"to" example:"2026-12-31" doc:"The last day."`
	Zone   string   `query:"zone" example:"Europe/Paris" doc:"Where days and months begin. The default is UTC."`
	Agent  string   `query:"agent"`
	Tool   string   `query:"tool"`
	Model  string   `query:"model"`
	Tenant string   `query:"tenant" doc:"A tenant's name, or KEY=VALUE for another pair of the run's data."`
}

func (in *spendingInput) query() (ledger.SpendingQuery, error) {
	q := ledger.SpendingQuery{Agent: in.Agent, Tool: in.Tool, Model: in.Model, Data: desk.TenantFilter(in.Tenant)}
	for _, key := range in.By {
		key = strings.TrimSpace(key)
		if key != "" && !slices.Contains(q.By, key) {
			q.By = append(q.By, key)
		}
	}
	var err error
	q.From, q.Before, q.Zone, err = readPeriod(in.From, in.To, in.Zone)
	return q, err
}

// readPeriod returns the bounds of a report from its first and last day, either of which may be empty.
func readPeriod(firstDay, lastDay, zoneName string) (from, before time.Time, zone *time.Location, err error) {
	zone, err = zoneNamed(zoneName)
	if err != nil {
		return from, before, nil, err
	}
	from, err = midnightAfter(firstDay, 0, zone)
	if err != nil {
		return from, before, nil, err
	}
	before, err = midnightAfter(lastDay, 1, zone)
	if err == nil && lastDay != "" && !from.Before(before) {
		err = errkind.Errorf(ledger.ErrInvalid, "the period ends before it begins; swap its dates")
	}
	return from, before, zone, err
}

// spendingInput reads the page's form.
func (r *request) spendingInput() spendingInput {
	field := func(name string) string { return strings.TrimSpace(r.Form.Get(name)) }
	return spendingInput{
		By: strings.Split(strings.Join(r.Form["by"], ","), ","), From: field("from"), To: field("to"), Zone: cmp.Or(field("zone"), "UTC"),
		Agent: field("agent"), Tool: field("tool"), Model: field("model"), Tenant: field("tenant"),
	}
}

// address returns a query with the period and the filters, and with some parameters more.
func (in *spendingInput) address(more url.Values) template.URL {
	query := url.Values{
		"from": {in.From}, "to": {in.To}, "zone": {in.Zone}, "agent": {in.Agent}, "tool": {in.Tool}, "model": {in.Model}, "tenant": {in.Tenant},
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	maps.Copy(query, more)
	return template.URL("?" + query.Encode())
}

// A spendingView is a page of the breakdown, under the form that asks for it.
type spendingView struct {
	spendingInput
	// Offered are the keys that have a box to tick.
	Offered []string
	// Refused means that the form is shown again with no figures.
	Refused bool
	Rows    []spendingRow
	Total   spendingRow
	Pager   pager
}

// OtherKeys returns the chosen keys that have no box.
func (v *spendingView) OtherKeys() string {
	others := slices.DeleteFunc(slices.Clone(v.By), func(key string) bool { return slices.Contains(v.Offered, key) })
	return strings.Join(others, ",")
}

func (v *spendingView) IsBy(key string) bool { return slices.Contains(v.By, key) }

type spendingRow struct {
	ledger.SpendingGroup
	// Costs and UnsettledCosts are the queries of the lists behind it, or empty for none.
	Costs, UnsettledCosts template.URL
}

func (in *spendingInput) row(group ledger.SpendingGroup) spendingRow {
	row := spendingRow{SpendingGroup: group}
	if group.Pruned {
		return row
	}
	query := url.Values{}
	for key, value := range group.By {
		query.Set(groupPrefix+key, value)
	}
	row.Costs = in.address(query)
	if micros(group.Unsettled) > 0 {
		query.Set("state", string(ledger.ChargeUnsettled))
		row.UnsettledCosts = in.address(query)
	}
	return row
}

const tablePageSize = 100

func (r *request) spending() error {
	if r.URL.RawQuery == "" {
		r.Form = url.Values{"by": {"tool", "model"}, "from": {r.Now().UTC().Format("2006-01") + "-01"}}
		r.URL.RawQuery = r.Form.Encode() // which the links to further pages start from
	}
	view := &spendingView{spendingInput: r.spendingInput(), Offered: []string{"day", "month", ledger.TenantKey, "agent", "tool", "model"}}
	if r.inbox.AllApps {
		view.Offered = append(view.Offered, "app")
	}
	err := r.fillSpending(view)
	if errors.Is(err, ledger.ErrInvalid) {
		r.status, r.Problem = r.inbox.statusOf(r.Context(), err)
		view.Refused = true
	} else if err != nil {
		return err
	}
	return r.show("spending", "Spending", view)
}

func (r *request) fillSpending(view *spendingView) error {
	report, err := r.readSpending(&view.spendingInput)
	if err != nil {
		return err
	}
	page, err := r.pageNumber()
	if err != nil {
		return err
	}
	var groups []ledger.SpendingGroup
	groups, view.Pager = pageOf(report.Groups, page, tablePageSize)
	for _, group := range groups {
		view.Rows = append(view.Rows, view.row(group))
	}
	view.Total = view.row(ledger.SpendingGroup{Sums: report.Total})
	return nil
}

// readSpending adds up what the form asks for, in the order that it asks for. It tidies in.By.
func (r *request) readSpending(in *spendingInput) (ledger.Spending, error) {
	q, err := in.query()
	in.By = q.By
	if err != nil {
		return ledger.Spending{}, err
	}
	report, err := r.Spending(r.Context(), q)
	if r.Form.Get("order") == "highest" {
		slices.SortStableFunc(report.Groups, func(a, b ledger.SpendingGroup) int { return cmp.Compare(micros(b.Spent), micros(a.Spent)) })
	}
	return report, err
}

// exportSpending sends every group. It has no row for the total, so that a column can be added up.
func (r *request) exportSpending() error {
	in := r.spendingInput()
	report, err := r.readSpending(&in)
	if err != nil {
		return err
	}
	columns := spendingColumns(in.By)
	r.w.Header().Set("Content-Type", csvMediaType)
	r.w.Header().Set("Content-Disposition", "attachment; filename=signoff-spending.csv")
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err = io.WriteString(r.w, csvHeader(columns))
	for i := 0; i < len(report.Groups) && err == nil; i++ {
		err = writeCSVRow(r.w, columns, &report.Groups[i])
	}
	if err != nil {
		panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
	}
	return nil
}

func spendingColumns(keys []string) []column[*ledger.SpendingGroup] {
	type group = *ledger.SpendingGroup
	var columns []column[group]
	for _, key := range keys {
		value := func(g group) cell { return textCell(g.By[key]) }
		if key == "day" || key == "month" { // which are dates
			value = func(g group) cell { return cell(g.By[key]) }
		}
		columns = append(columns, column[group]{key, value})
	}
	return append(columns, []column[group]{
		{"spent", func(g group) cell { return amountCell(g.Spent) }},
		{"reserved", func(g group) cell { return amountCell(g.Reserved) }},
		{"unsettled", func(g group) cell { return amountCell(g.Unsettled) }},
		{"charges", func(g group) cell { return cell(strconv.Itoa(g.Charges)) }},
		{"unpriced", func(g group) cell { return cell(strconv.Itoa(g.Unpriced)) }},
		{"turns", func(g group) cell { return cell(strconv.Itoa(g.Turns)) }},
		{"input_tokens", func(g group) cell { return cell(strconv.Itoa(g.Usage.InputTokens)) }},
		{"output_tokens", func(g group) cell { return cell(strconv.Itoa(g.Usage.OutputTokens)) }},
		{"pruned", func(g group) cell { return cell(strconv.FormatBool(g.Pruned)) }},
	}...)
}
