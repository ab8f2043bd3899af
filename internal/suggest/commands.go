package suggest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/shellcmd"
	"github.com/signoff-go/signoff/internal/shellwords"
	"github.com/signoff-go/signoff/ledger"
)

var (
	// prefixes are the commands that do the same kind of thing whichever of a project's files they are
	// given. Any other is suggested only word for word.
	prefixes = []string{
		"go test", "go build", "go vet", "cargo test", "cargo check", "cargo build", "cargo clippy", "npm test", "pnpm test", "yarn test",
		"pytest", "mypy", "flake8", "pylint", "git add", "git commit", "git status", "git log", "git diff",
	}
	// destroyers are never suggested. What they destroy depends on the folder, which another step of a
	// line can change, and on what it holds by then.
	destroyers = []string{"rm", "rmdir", "unlink", "shred", "truncate", "mv", "git clean", "git reset", "git checkout", "git restore", "git rm"}
	// movers change the folder of the steps after them.
	movers = []string{"cd", "pushd", "popd"}
)

// special matches a word that is an option, or a path that may lead out of the folder.
var special = lazy.Regexp(`^[-+@/~]|(^|/)[.][.](/|$)`)

// A step is one command of a past call's line.
type step struct {
	*example
	text  string
	words []string
	// standsAlone means that its words say all that was approved: they are fixed, run nothing that they
	// do not name, and no earlier step feeds it or moves it to another folder.
	standsAlone bool
}

func (s step) exactly() string { return listOfTexts(s.words) }

// startsWith returns the first of some commands that the step is an instance of, or "".
func (s step) startsWith(commands []string) string {
	for _, command := range commands {
		names := strings.Fields(command)
		if len(s.words) >= len(names) && path.Base(s.words[0]) == names[0] && slices.Equal(s.words[1:len(names)], names[1:]) {
			return command
		}
	}
	return ""
}

// steps returns those of a shell's call that are a program and its arguments.
func (e *example) steps() (steps []step) {
	object, _ := args.Parse(string(e.Args))
	line, _ := object["command"].(string)
	dialect := shellcmd.Sh
	if process.DescribesBash(e.Source) {
		dialect = shellcmd.Bash
	}
	moved, end := false, 0
	for _, read := range shellcmd.Read(line, dialect).Steps {
		piped := strings.Count(line[min(end, read.Start):read.Start], "|")%2 == 1
		end = read.End
		if read.Command == nil {
			continue
		}
		s := step{example: e, text: read.Text}
		for _, word := range read.Command {
			s.words = append(s.words, word.Text)
		}
		moved = moved || s.startsWith(movers) != ""
		alone := shellcmd.Read(read.Text, dialect)
		wraps := alone.Err != nil || len(alone.Commands) != 1
		s.standsAlone = read.Plain() && !piped && !moved && !wraps && !shellwords.IsOpenEnded(read.Text)
		steps = append(steps, s)
	}
	return steps
}

func stepsOf(calls []*example) (steps []step) {
	for _, e := range calls {
		steps = append(steps, e.steps()...)
	}
	return steps
}

func callsOf(steps []step) (calls []*example) {
	for _, s := range steps {
		calls = append(calls, s.example)
	}
	return slices.Compact(calls)
}

// guessCommands proposes rules for a shell: reads_only, then prefixes, then whole commands.
func (t *toolHistory) guessCommands(ctx context.Context, setup Setup, isSecret func(string) bool) (guesses []Suggestion, _ error) {
	t.barSuspectSteps()
	for _, alike := range groupBy(filter(t.approved, (*example).isReadable), (*example).likeness) {
		scope := termsFor(alike[:1])
		add := func(evidence []*example, terms ...string) {
			if decisions(evidence) >= MinDecisions {
				guesses = append(guesses, t.newSuggestion(slices.Concat(scope, terms), evidence))
			}
		}
		if len(alike) < MinDecisions {
			break
		}
		readers, terms, err := t.guessReaders(ctx, setup, scope, alike)
		if err != nil {
			return nil, err
		}
		add(readers, terms...)

		steps := filter(stepsOf(alike), func(s step) bool {
			return s.standsAlone && s.startsWith(destroyers) == "" && len(s.exactly()) <= maxLiteral && !slices.ContainsFunc(s.words, isSecret)
		})
		for _, same := range groupBy(filter(steps, func(s step) bool { return s.prefix() != "" }), step.prefix) {
			if terms := prefixTerms(same); terms != nil {
				add(callsOf(same), terms...)
			}
		}
		for _, same := range groupBy(steps, step.exactly) {
			add(callsOf(same), "argv == "+same[0].exactly())
		}
	}
	return guesses, nil
}

// barSuspectSteps bars by itself each step of a barred line that may be why it was refused. Only one
// that people have often approved in other lines is cleared.
func (t *toolHistory) barSuspectSteps() {
	cleared := map[string]bool{}
	for _, same := range groupBy(stepsOf(t.approved), step.exactly) {
		cleared[same[0].exactly()] = decisions(callsOf(same)) >= minPerValue
	}
	for _, s := range stepsOf(t.barred) {
		object, err := args.Parse(string(s.Args))
		if err != nil || cleared[s.exactly()] || object["command"] == s.text {
			continue
		}
		object["command"] = s.text
		alone := *s.example
		alone.Args, _ = json.Marshal(object) // it came from JSON
		t.barred = append(t.barred, &alone)
	}
}

// guessReaders returns the terms for commands that only read, and the calls that they pass. If people
// have refused some such command, the terms name the programs that they have only approved.
func (t *toolHistory) guessReaders(ctx context.Context, setup Setup, scope []string, approved []*example) (passed []*example, terms []string, _ error) {
	terms = []string{"reads_only"}
	judge, unfit := setup.Only(t.allowWhen(strings.Join(slices.Concat(scope, terms), " && ")))
	if unfit != nil {
		return nil, nil, nil //nolint:nilerr // a guess that would not load is dropped
	}
	passed, err := passedBy(ctx, judge, approved)
	if err != nil {
		return nil, nil, err
	}
	leaked, err := passedBy(ctx, judge, t.barred)
	if err != nil || leaked == nil {
		return passed, terms, err
	}
	program := func(s step) string { return s.words[0] }
	trusted := map[string]bool{}
	for _, same := range groupBy(stepsOf(passed), program) {
		trusted[program(same[0])] = decisions(callsOf(same)) >= minPerValue
	}
	// Single steps come first, so that a line which one of them explains costs no other program.
	slices.SortStableFunc(leaked, func(a, b *example) int { return len(a.steps()) - len(b.steps()) })
	for _, e := range leaked {
		steps := e.steps()
		if slices.ContainsFunc(steps, func(s step) bool { return !trusted[program(s)] }) {
			continue
		}
		for _, s := range steps {
			trusted[program(s)] = false
		}
	}
	programs := filter(slices.Sorted(maps.Keys(trusted)), func(name string) bool { return trusted[name] })
	if programs == nil {
		return nil, nil, nil
	}
	return passed, append(terms, "argv[0] in "+listOfTexts(programs)), nil
}

func passedBy(ctx context.Context, judge Judge, calls []*example) (passed []*example, _ error) {
	for _, e := range calls {
		verdict, err := judge(ctx, e.Call)
		if err != nil {
			return nil, err
		}
		if verdict.State == ledger.Approved {
			passed = append(passed, e)
		}
	}
	return passed, nil
}

// prefix returns the one that the step starts with, as it is written, or "".
func (s step) prefix() string {
	if strings.Contains(s.words[0], "/") {
		return ""
	}
	return s.startsWith(prefixes)
}

// prefixTerms returns the terms for steps that share a prefix, or nil if they were given too few
// different operands to tell that any would do. An option passes only if it was often approved.
func prefixTerms(steps []step) []string {
	names := strings.Fields(steps[0].prefix())
	uses, operands := map[string][]step{}, map[string]bool{}
	for _, s := range steps {
		for _, word := range s.words[len(names):] {
			if special().MatchString(word) {
				uses[word] = append(uses[word], s)
			} else {
				operands[word] = true
			}
		}
	}
	if len(operands) < minForRange {
		return nil
	}
	start := "argv[0] == " + quote(names[0])
	if len(names) > 1 {
		start = fmt.Sprintf("size(argv) > 1 && %s && argv[1] == %s", start, quote(names[1]))
	}
	allowed := "!word.matches(" + quote(special().String()) + ")"
	options := filter(slices.Sorted(maps.Keys(uses)), func(word string) bool { return decisions(callsOf(uses[word])) >= minPerValue })
	if options != nil {
		allowed = "word in " + listOfTexts(options) + " || " + allowed
	}
	return []string{start, "argv.all(word, " + allowed + ")"}
}
