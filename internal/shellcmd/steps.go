package shellcmd

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/signoff-go/signoff/internal/lazy"
)

// A Step is one of the commands that a line joins with ";", "&&", "||", "|" or a line break.
type Step struct {
	// Start and End are its place in the line, in bytes.
	Start, End int
	// Text is the step as a line of its own. Where there is a Command, it lacks the redirections.
	Text string
	// Command is nil unless the step is a program and its arguments, with no assignment but of
	// the C locale, and with no redirection that could write a file.
	Command Command
	// Inputs are the files that are redirected into it.
	Inputs []Word
	// Redirected means that it has a redirection of any kind.
	Redirected bool
	// After lists the earlier steps that have succeeded, in the same shell, whenever this one runs.
	After []int

	fixed bool
}

// Plain reports whether the step's words say all that it will be given.
func (s Step) Plain() bool { return s.Command != nil && s.fixed && len(s.Inputs) == 0 }

// A stepReader splits a line into steps.
type stepReader struct {
	source string
	steps  []Step
}

func stepsOf(file *syntax.File, source string) []Step {
	r := stepReader{source: source}
	for _, s := range file.Stmts {
		r.statement(s, nil)
	}
	return r.steps
}

// statement adds the steps of a statement that runs after some have succeeded. It returns those
// that have succeeded if the statement has.
func (r *stepReader) statement(s *syntax.Stmt, after []int) []int {
	joined, ok := s.Cmd.(*syntax.BinaryCmd)
	switch {
	case !ok || !bare(s):
		r.steps = append(r.steps, r.step(s, after))
		return append(slices.Clip(after), len(r.steps)-1)
	case joined.Op == syntax.AndStmt:
		return r.statement(joined.Y, r.statement(joined.X, after))
	}
	r.statement(joined.X, after)
	r.statement(joined.Y, after)
	return after
}

func (r *stepReader) step(s *syntax.Stmt, after []int) Step {
	text := strings.TrimSuffix(written(s, r.source), ";")
	step := Step{Start: int(s.Pos().Offset()), Text: strings.TrimSpace(text), After: after}
	step.End = step.Start + len(step.Text)

	var command Command
	var words []string
	if timed, ok := s.Cmd.(*syntax.TimeClause); ok && timed.Stmt != nil && bare(s) {
		s, command = timed.Stmt, timeCommand(timed)
		words = []string{command.String()}
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || s.Negated || s.Background || len(call.Args) == 0 {
		return step
	}
	for _, assign := range call.Assigns {
		words = append(words, written(assign, r.source))
		if !setsCLocale().MatchString(written(assign, r.source)) {
			return step
		}
	}
	for _, redirect := range s.Redirs {
		target := wordOf(redirect.Word, r.source)
		switch {
		case isHarmless(redirect, target):
		case redirect.Op == syntax.RdrIn && redirect.N == nil:
			step.Inputs = append(step.Inputs, target)
		default:
			return step
		}
	}
	step.fixed, step.Redirected = len(call.Assigns) == 0, len(s.Redirs) > 0
	for _, word := range call.Args {
		command, words = append(command, wordOf(word, r.source)), append(words, written(word, r.source))
		step.fixed = step.fixed && fixed(word.Parts, false)
	}
	step.Command, step.Text = command, strings.Join(words, " ")
	return step
}

var setsCLocale = lazy.Regexp(`^(LANG|LC_ALL|LC_COLLATE|LC_CTYPE)=(C|POSIX)$`)

// isHarmless reports whether a redirection only joins the standard streams, or discards one.
func isHarmless(redirect *syntax.Redirect, target Word) bool {
	standard := redirect.N == nil || slices.Contains([]string{"0", "1", "2"}, redirect.N.Value)
	if !standard || target.Unknown {
		return false
	}
	switch redirect.Op {
	case syntax.DplOut:
		return target.Text == "1" || target.Text == "2"
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.RdrIn:
		return target.Text == "/dev/null"
	}
	return false
}
