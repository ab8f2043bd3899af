//go:build unix

package manual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/testkit/npm"
)

// givenJS is what the snippets about chat pages take as given.
const givenJS = `import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport } from "ai";
import { useEffect, useState } from "react";
const api = "", id = "";
`

func TestJavaScriptTypeChecks(t *testing.T) {
	eachSnippet(t, "js", func(t *testing.T, page, text string) {
		if strings.HasSuffix(page, "typescript.md") {
			return // .ci/typescript checks these against the client's built package
		}
		dir := npm.Project(t, t.TempDir(), "ai", "@ai-sdk/react", "@types/react")
		check(os.WriteFile(filepath.Join(dir, "snippet.mjs"), []byte(givenJS+text), 0o600))
		npm.Run(t, dir, strings.Fields("tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext snippet.mjs")...)
	})
}
