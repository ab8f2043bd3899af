package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/ledger"
)

func answers(call ledger.Call) string {
	if call.Confirming {
		return `  y          confirm this call
  n [TEXT]   decline it (the default); the model reads TEXT
  e [JSON]   confirm it with other arguments
  l          leave it for later`
	}
	return `  y          approve this call
  n [TEXT]   reject it (the default); the model reads TEXT
  e [JSON]   approve it with other arguments
  a          approve it, and ` + describeCovered(call) + `;
             never a call that meets another ask rule
  a 5 $10 1h likewise, up to any of: a number of calls, a cost (with its $), a time
  l          leave it for later`
}

// Ask shows a call and reads answers until record accepts one. It returns
// io.EOF at the end of the input.
//
// A person who mistypes is asked again. Piped answers are not read past a bad
// one, since the next line was meant for another call.
func Ask(ctx context.Context, in *Input, screen *Screen, call ledger.Call, record func(ledger.Decision) error) (ledger.Decision, error) {
	screen.Busy("")
	// In this order, since a terminal whose output is held up still takes keys.
	fmt.Fprint(screen, "\n"+screen.Card(call))
	offersAlways := len(call.Quorums) == 0 && call.AlwaysSpans() != "" && call.Confirmer == ""
	if offersAlways && call.Shell {
		fmt.Fprint(screen, screen.alwaysNote(call))
	}
	if err := in.discardTyped(); err != nil {
		return call.Later(), fmt.Errorf("cannot clear the terminal's input: %w", err)
	}
	choices := "l for later"
	switch {
	case offersAlways && call.Priced:
		choices = "a 5 $10 1h for always up to a bound, " + choices
	case offersAlways:
		choices = "a for always, " + choices
	}
	if !call.Hosted {
		choices = "e to edit, " + choices
	}
	verb := "Approve"
	if call.Confirming {
		verb = "Confirm"
	}
	question := fmt.Sprintf("%s %s? [y/N], or %s: ", verb, escape.Line(call.Tool), choices)
	for {
		answer, err := prompt(ctx, in, screen, call, screen.Bold(question))
		if err != nil {
			return call.Later(), err
		}
		decision, err := interpret(ctx, in, screen, call, answer)
		if err == nil {
			err = record(decision)
		}
		if err == nil || !errors.Is(err, ledger.ErrInvalid) && !errors.Is(err, errAnswer) || !in.live {
			return decision, err
		}
		screen.Say("%s", escape.Block(err.Error()))
	}
}

func prompt(ctx context.Context, in *Input, screen *Screen, call ledger.Call, question string) (string, error) {
	fmt.Fprint(screen, question)
	answer, err := in.readLine(ctx)
	if err != nil || !in.live {
		screen.Say("%s", escape.Line(quoteAnswer(call, answer)))
	}
	return answer, err
}

// quoteAnswer returns an answer as it may be printed. On a call that has secret arguments, what
// follows its first word may hold one, old or new.
func quoteAnswer(call ledger.Call, answer string) string {
	if len(call.SecretArgs) == 0 || answer == "" {
		return answer
	}
	word, _, hasMore := strings.Cut(answer, " ")
	switch {
	case !answerWord().MatchString(word):
		return "…"
	case hasMore:
		return word + " …"
	}
	return word
}

var answerWord = lazy.Regexp(`^(?i:y|yes|n|no|e|edit|a|always|l|later)$`)

var errAnswer = errors.New("nothing was decided")

func interpret(ctx context.Context, in *Input, screen *Screen, call ledger.Call, answer string) (ledger.Decision, error) {
	word, rest, _ := strings.Cut(answer, " ")
	word, rest = strings.ToLower(word), strings.TrimSpace(rest)
	is := func(full string) bool { return word == full || word == full[:1] }
	switch {
	case word == "" || is("no"):
		decision := call.Reject(rest)
		decision.Typed = rest != ""
		return decision, nil
	case is("edit"):
		var err error
		if rest == "" {
			rest, err = newArguments(ctx, in, screen, call)
		}
		return call.Edit(rest), err
	case is("always") && !call.Confirming:
		if decision, ok := parseAlways(call, rest); ok {
			return decision, nil
		}
	case rest != "":
	case is("yes"):
		return call.Approve(), nil
	case is("later"):
		return call.Later(), nil
	}
	return call.Later(), fmt.Errorf("%q is not an answer, so %w. The answers are:\n%s", quoteAnswer(call, answer), errAnswer, answers(call))
}

func newArguments(ctx context.Context, in *Input, screen *Screen, call ledger.Call) (string, error) {
	editor := strings.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	canEdit := in.live && len(editor) > 0
	current := jsontext.Value(cmp.Or(string(call.Args), call.RawArgs))
	_ = current.Compact() // unusable arguments stay as they are
	question := "New arguments, as one line of JSON"
	if canEdit {
		question += ", or Enter to open " + escape.Line(editor[0])
	}
	text, err := prompt(ctx, in, screen, call, fmt.Sprintf("Now: %s\n%s: ", escape.Line(string(current)), question))
	switch {
	case err != nil || text != "":
		return text, err
	case !canEdit:
		return "", fmt.Errorf("there are no new arguments, so %w", errAnswer)
	}
	_ = current.Indent(jsontext.WithIndent("  "))
	if text, err = edit(editor, escape.JSON(string(current))+"\n", in.file, screen.file); err != nil {
		return "", fmt.Errorf("%w, so %w", err, errAnswer)
	}
	return text, nil
}

// edit lets a person change text in their editor.
func edit(editor []string, text string, in, out *os.File) (string, error) {
	file, err := os.CreateTemp("", "signoff-*.json")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	cmd := exec.Command(editor[0], append(editor[1:], file.Name())...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("the editor failed (%w)", err)
	}
	edited, err := os.ReadFile(file.Name())
	if err == nil && string(edited) == text {
		err = errors.New("the arguments were not changed")
	}
	value := jsontext.Value(edited)
	_ = value.Compact() // what is not JSON is refused when it is recorded
	return string(value), err
}
