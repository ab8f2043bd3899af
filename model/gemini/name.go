package gemini

import (
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/provider"
)

// A modelName becomes part of the URL's path.
type modelName string

var soundName = lazy.Regexp(`^(models/|tunedModels/)?[\w-]+(\.[\w-]+)*$`)

func (n modelName) check() error {
	if !soundName().MatchString(string(n)) {
		return provider.Permanent("%q is not the name of a Gemini model: write it like gemini-2.5-flash", n)
	}
	return nil
}

// resource returns the name with its collection, as a URL has it.
func (n modelName) resource() string {
	if strings.Contains(string(n), "/") {
		return string(n)
	}
	return "models/" + string(n)
}

// beforeGemini3 takes a name that gives no version, such as an alias, for a
// current model.
func (n modelName) beforeGemini3() bool {
	name := strings.TrimPrefix(string(n), "models/")
	return strings.HasPrefix(name, "gemini-1.") || strings.HasPrefix(name, "gemini-2.")
}
