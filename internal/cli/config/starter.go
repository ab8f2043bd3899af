package config

import (
	"cmp"
	"crypto/rand"
	_ "embed" // for Starter
	"path/filepath"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// Starter is the commented file that `signoff init` writes, but for its app's name. It runs
// as it is, with no key and no other file.
//
//go:embed starter.yaml
var Starter string

var notInName = lazy.Regexp(`[^\p{L}\p{N}]+`)

// StarterIn returns the [Starter] for a folder. Its app has the folder's name and a random
// ending, since projects that share a ledger may be in folders of one name.
func StarterIn(folder string) string {
	name := strings.Trim(notInName().ReplaceAllString(filepath.Base(folder), "-"), "-")
	app := strings.ToLower(cmp.Or(name, "app") + "-" + rand.Text()[:6])
	return strings.Replace(Starter, "app: my-project", `app: "`+app+`"`, 1)
}
