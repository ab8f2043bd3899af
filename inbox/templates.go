package inbox

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/ids"
)

var (
	//go:embed pages/*.html
	pageFiles embed.FS
	//go:embed static
	staticFiles embed.FS
)

// staticVersion changes with the static files, so that browsers can keep them for good.
var staticVersion = sync.OnceValue(func() string {
	var contents []string
	names, _ := fs.Glob(staticFiles, "static/*")
	for _, name := range names {
		content, _ := staticFiles.ReadFile(name)
		contents = append(contents, string(content))
	}
	return ids.Sum(contents...)[:10]
})

func serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == staticVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, staticFiles, "static/"+r.PathValue("file"))
}

// parseTemplates returns each page, by name, set in the frame. Text from a model, a tool or a user is
// escaped by the template, and goes through line or prose so that none of it is invisible.
func parseTemplates(base string) map[string]*template.Template {
	frame := template.Must(template.New("_frame.html").Funcs(template.FuncMap{
		"link":   func(parts ...string) string { return base + strings.Join(parts, "") },
		"static": func(name string) string { return base + "/static/" + name + "?v=" + staticVersion() },
		"line":   escape.Line, "prose": escape.Block, "brief": escape.Brief, "join": strings.Join,
		"summary": summarize, "tree": argumentTree, "diff": diffLines, "label": stateLabel, "needed": desk.DescribeQuorums,
		"wait": desk.DescribeWait,
		"ago":  ago, "left": timeLeft, "stamp": stamp, "sentence": sentence, "gauge": newGauge,
		"credits": credits, "verdict": verdictWord, "verdictSource": verdictSource, "settlers": settlers, "describeAct": describeAct,
		"chargeName": chargeName, "callLabel": callLabel, "approvers": desk.DescribeApprovers, "confirmedFirstBy": confirmedFirstBy, "capitalize": capitalize, "marked": marked,
		"votes": desk.DescribeVotes, "escalatedTo": desk.EscalatedTo, "escalatesTo": desk.EscalatesTo, "withOwner": desk.WithOwner,
	}).ParseFS(pageFiles, "pages/_*.html"))
	all := map[string]*template.Template{}
	names, _ := fs.Glob(pageFiles, "pages/[a-z]*.html")
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(frame.Clone()).ParseFS(pageFiles, name))
	}
	return all
}
