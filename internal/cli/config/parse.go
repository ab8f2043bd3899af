package config

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/signoff-go/signoff/internal/lazy"
)

// Limits on a file. All but the first apply with its aliases expanded.
const (
	maxFileBytes = 1 << 20
	maxDepth     = 64
	maxValues    = 100_000
	maxTextBytes = 4 << 20
)

// parseYAML is [parse] for a file that is not JSON.
func parseYAML(data []byte) (*node, error) {
	documents, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth))))
	if err != nil {
		return nil, err
	}
	root, bangs := &node{kind: null}, findBangs(data)
	for {
		var document yaml.Node
		err := documents.Load(&document)
		if errors.Is(err, io.EOF) {
			root.key = "the file"
			return root, nil
		}
		if err != nil {
			return nil, syntaxError(data, err)
		}
		next, err := (&expander{bangs: bangs}).expand(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case root.kind == null:
			root = next
		case next.kind != null:
			return nil, errorAt(document.Line, "a second YAML document starts here; remove the --- and join the two")
		}
	}
}

// syntaxAdvice rewords the parser's messages, each found by a part of it.
var syntaxAdvice = []struct{ part, advice string }{
	{"tab character", "a tab is used for indentation; indent with spaces"},
	{"cannot start any token", "a tab is used for indentation, or a value starts with @, ` or %; indent with spaces, and put such a value in quotes"},
	{"max depth", tooDeep},
	{"mapping values are not allowed", "a colon is out of place; check the indentation, and put text that holds \": \" in quotes"},
	{"expected key", "this line does not fit those above it; check its indentation and quotes"},
	{"Unicode character escape", `a \u escape is not a whole character; write the character itself`},
	{"escape", "a backslash in double quotes starts no valid escape; double it, or use single quotes"},
}

func syntaxError(data []byte, err error) error {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return errorAt(1, "%v; check the YAML syntax", err)
	}
	if e.Stage == yaml.ReaderStage {
		line := 1 + bytes.Count(data[:min(e.Mark.Index, len(data))], []byte("\n"))
		return errorAt(line, "the file is not UTF-8 text: %s; save it as UTF-8", e.Message)
	}
	line := max(e.Mark.Line, 1)
	if strings.Contains(e.Message, "expected ':'") { // the parser may have read far past the key
		line = max(e.ContextMark.Line, 1)
	}
	if err := strayCharacter(data, line); err != nil {
		return err
	}
	for _, known := range syntaxAdvice {
		if strings.Contains(e.Message, known.part) {
			return errorAt(line, "%s", known.advice)
		}
	}
	switch {
	case strings.Contains(e.Message, "unknown anchor"), strings.Contains(e.ContextMsg, "alias"):
		return errorAt(line, "* starts an alias, and no anchor above has this name; put a glob in quotes, or define the anchor first")
	case strings.Contains(e.ContextMsg, "quoted scalar"):
		return errorAt(e.ContextMark.Line, "a quote opens here and never closes; close it")
	case strings.Contains(e.Message, "expected ','"):
		return errorAt(line, "%s for the bracket on line %d; close it, and put values such as \"${VAR}\" in quotes", e.Message, e.ContextMark.Line)
	}
	return errorAt(line, "%s; check the YAML syntax", e.Message)
}

// quoted matches text in quotes, and a YAML comment.
var quoted = lazy.Regexp(`"(\\.|[^"\\])*"|'[^']*'|(^|\s)#.*`)

// strayCharacter blames what pasting leaves behind, if it is on the line where
// the parser gave up or on the one before.
func strayCharacter(data []byte, failed int) error {
	line := 0
	for content := range strings.Lines(string(data)) {
		line++
		switch {
		case line < failed-1 || line > failed:
		case strings.HasPrefix(content, "```"):
			return errorAt(line, "this line is a Markdown code fence; remove it")
		case commentInLine().MatchString(quoted().ReplaceAllString(content, `""`)):
			return errorAt(line, commentInYAML)
		case line > 1 && strings.TrimRight(content, " \t\r\n") == "{":
			return errorAt(line, `a whole JSON file is pasted here; remove its outer braces, so that "mcpServers" starts a line`)
		case strings.TrimRight(content, " \t\r\n") == "},":
			return errorAt(line, "a comma follows the pasted block; remove it")
		case strings.Contains(content, ":\u00a0"):
			return errorAt(line, "a no-break space follows the colon; type a plain space")
		}
	}
	return nil
}
