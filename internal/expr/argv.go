package expr

import (
	"context"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/signoff-go/signoff/internal/shellcmd"
)

// HoldsFor evaluates a condition with a command's words as argv. An unknown word, such as
// $F, stands as it is written. If the condition is false and looked at one, that is an
// error, since it may be true of what the word becomes.
func (e *Expr) HoldsFor(ctx context.Context, facts *Facts, command shellcmd.Command) (bool, error) {
	holds, guessed, err := e.withArgv(ctx, facts, command)
	if !holds && guessed != nil {
		return false, fmt.Errorf("it depends on %.100q, which is not known until the command runs", guessed.Text)
	}
	return holds, err
}

// SurelyHoldsFor is for a rule that allows. It is false if the condition looked at an unknown word.
func (e *Expr) SurelyHoldsFor(ctx context.Context, facts *Facts, command shellcmd.Command) (bool, error) {
	holds, guessed, err := e.withArgv(ctx, facts, command)
	return holds && guessed == nil, err
}

func (e *Expr) withArgv(ctx context.Context, facts *Facts, command shellcmd.Command) (holds bool, guessed *shellcmd.Word, err error) {
	texts := make([]string, len(command))
	for i, word := range command {
		texts[i] = word.Text
	}
	list := &argv{Lister: types.NewStringList(types.DefaultTypeAdapter, texts), words: command}
	facts.argv, facts.variables["argv"] = list, list
	holds, err = e.Holds(ctx, facts)
	return holds, list.consulted, err
}

// An argv is a list of words that notes when an answer depends on an unknown one.
type argv struct {
	traits.Lister
	words     shellcmd.Command
	consulted *shellcmd.Word
}

// consult notes the first of the words that the answer depends on.
func (a *argv) consult(words []shellcmd.Word, matters func(shellcmd.Word) bool) {
	if i := slices.IndexFunc(words, matters); i >= 0 {
		a.consulted = &words[i]
	}
}

func unknown(w shellcmd.Word) bool { return w.Unknown }
func splits(w shellcmd.Word) bool  { return w.Splits }

func (a *argv) Get(index ref.Val) ref.Val {
	i, err := types.GetOrError(index)
	if err == nil && i >= 0 && i < len(a.words) {
		a.consult(a.words[:i], splits)
		a.consult(a.words[i:i+1], unknown)
	}
	return a.Lister.Get(index)
}

func (a *argv) Contains(value ref.Val) ref.Val {
	found := a.Lister.Contains(value)
	if text, ok := value.(types.String); ok && found != types.True {
		a.consult(a.words, func(w shellcmd.Word) bool { return w.MayBe(string(text)) })
	}
	return found
}

// usesOfArgv returns the ids of the mentions of argv that take its size, and of those that
// take all its words. The rest are indexes and searches, which the list notes itself.
func usesOfArgv(checked *ast.AST) (size, whole map[int64]bool) {
	size, whole = map[int64]bool{}, map[int64]bool{}
	for _, e := range mentions(checked, "argv") {
		parent, ok := e.Parent()
		if !ok {
			continue
		}
		call := parent.AsCall()
		switch call.FunctionName() {
		case operators.Index:
		case overloads.Size:
			size[e.ID()] = true
		case operators.In:
			whole[e.ID()] = call.Args()[0].ID() == e.ID()
		default:
			whole[e.ID()] = true
		}
	}
	return size, whole
}

// consulting notes that a step depends on those of argv's words that matter.
func consulting(matters func(shellcmd.Word) bool) hook {
	return func(facts *Facts, next func() ref.Val) ref.Val {
		if facts.argv != nil {
			facts.argv.consult(facts.argv.words, matters)
		}
		return next()
	}
}
