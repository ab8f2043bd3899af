//go:build unix

package manual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/testkit/npm"
)

// The blocks of plain JavaScript use the TypeScript client, so .ci/typescript checks them against its built package.
func TestJavaScriptIsOnlyOnThePageThatTheClientChecks(t *testing.T) {
	eachSnippet(t, "js", func(t *testing.T, page, _ string) {
		if filepath.Base(page) != "python-typescript.md" {
			t.Error("nothing checks this block")
		}
	})
}

func TestTheChatPageTypeChecks(t *testing.T) {
	eachSnippet(t, "jsx", func(t *testing.T, _, text string) {
		dir := npm.Project(t, t.TempDir(), "ai", "@ai-sdk/react", "@types/react", "@types/react-dom")
		check(os.WriteFile(filepath.Join(dir, "snippet.jsx"), []byte(text), 0o600))
		npm.Run(t, dir, strings.Fields("tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --module preserve --jsx react-jsx snippet.jsx")...)
	})
}
