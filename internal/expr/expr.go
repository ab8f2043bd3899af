// Package expr compiles, checks and evaluates CEL expressions about a call.
package expr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/money"
)

// Limits of one expression. Work is in CEL's units: about one for each step, or for ten
// characters that are searched.
const (
	maxLength  = 4096
	maxNesting = 32
	maxWork    = 1_000_000
	maxTime    = time.Second
)

var variables = map[string]*cel.Type{
	"args": cel.MapType(cel.StringType, cel.DynType), "argv": cel.ListType(cel.StringType),
	"tool": cel.StringType, "server": cel.StringType, "agent": cel.StringType, "requester": cel.StringType,
	"reads_only": cel.BoolType, "cost": cel.DynType, "priced": cel.BoolType, "data": cel.MapType(cel.StringType, cel.StringType),
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		ext.Strings(), cel.CrossTypeNumericComparisons(true),
		cel.ParserExpressionSizeLimit(maxLength), cel.ParserRecursionLimit(maxNesting),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	}
	for name, t := range variables {
		options = append(options, cel.Variable(name, t))
	}
	return cel.NewEnv(options...)
})

// An Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	ast     *cel.Ast
	program cel.Program
	// gives holds the types that its value may have, and want words them.
	gives shapes
	want  string
	// arguments is findArguments, called once.
	arguments func() ([]string, bool)
}

// Condition compiles an expression that is true or false.
func Condition(text string) (*Expr, error) {
	return compile(text, "true or false; write a comparison, such as args.amount <= 20", "boolean")
}

// Amount compiles an expression that gives a cost: a number, or one as text.
func Amount(text string) (*Expr, error) {
	e, err := compile(text, "an amount; write one such as args.seconds * 0.25", "number", "string")
	if err == nil && slices.ContainsFunc([]string{"cost", "priced", "argv", "reads_only"}, e.Reads) {
		return nil, errors.New("a price cannot depend on cost, priced, argv or reads_only; use args, tool, server, agent or data")
	}
	return e, err
}

func compile(text, want string, kinds ...any) (*Expr, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil, explain(issues.Errors()[0])
	}
	inner, err := prepare(parsed.NativeRep())
	if err != nil {
		return nil, err
	}
	e := &Expr{gives: shapes{{"type": kinds}}, want: want}
	e.arguments = sync.OnceValues(e.findArguments)
	if e.ast, issues = env.Check(parsed); issues.Err() != nil {
		return nil, explain(issues.Errors()[0])
	}
	if err := e.Check([]Tool{{Shell: true}}); err != nil {
		return nil, err
	}
	tests, inequalities := testsOfTool(e.ast.NativeRep())
	size, whole := usesOfArgv(e.ast.NativeRep())
	e.program, err = env.Program(e.ast,
		cel.CustomDecoratorV2(exactArithmetic(inner)),
		cel.CustomDecoratorV2(hooked(tests, underEachName(true))),
		cel.CustomDecoratorV2(hooked(inequalities, underEachName(false))),
		cel.CustomDecoratorV2(hooked(size, consulting(splits))),
		cel.CustomDecoratorV2(hooked(whole, consulting(unknown))),
		cel.CostLimit(maxWork), cel.InterruptCheckFrequency(16),
	)
	return e, err
}

var (
	undeclared = lazy.Regexp(`^undeclared reference to '(\w+)'`)
	overLimit  = lazy.Regexp(`^(expression (code point size|recursion limit)|max recursion depth) exceed`)
	foreign    = lazy.Regexp(`(?i)error at: '[=&|]|input '(and|or|not)'`)
)

func explain(e *cel.Error) error {
	const all = "args, argv, reads_only, tool, server, agent, requester, cost, priced and data"
	if m := undeclared().FindStringSubmatch(e.Message); m != nil {
		guess := spelling.Guess(m[1], slices.Sorted(maps.Keys(variables)))
		return fmt.Errorf("%q is no variable or function; %sthe variables are %s, and text goes in quotes", m[1], guess, all)
	}
	if foreign().MatchString(e.Message) {
		return fmt.Errorf("at character %d: write == for equality, && for and, || for or, and ! for not", e.Location.Column()+1)
	}
	if overLimit().MatchString(e.Message) {
		return fmt.Errorf("it is over the limit of %d characters or %d levels; shorten it, or split it", maxLength, maxNesting)
	}
	if e.Location.Column() < 0 {
		return fmt.Errorf("%.200s", e.Message)
	}
	return fmt.Errorf("at character %d: %.200s", e.Location.Column()+1, e.Message)
}

// Reads reports whether the expression names a variable.
func (e *Expr) Reads(variable string) bool {
	for _, reference := range e.ast.NativeRep().ReferenceMap() {
		if reference.Name == variable {
			return true
		}
	}
	return false
}

func (e *Expr) eval(ctx context.Context, facts *Facts) (ref.Val, error) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	value, _, err := e.program.ContextEval(ctx, facts.variables)
	if err != nil {
		return nil, fmt.Errorf("%.200s", err.Error())
	}
	return value, nil
}

// Holds evaluates a condition.
func (e *Expr) Holds(ctx context.Context, facts *Facts) (bool, error) {
	value, err := e.eval(ctx, facts)
	holds, ok := value.(types.Bool)
	if err == nil && !ok {
		err = fmt.Errorf("it gives %s, not true or false", value.Type().TypeName())
	}
	return bool(holds), err
}

// Cost evaluates an amount.
func (e *Expr) Cost(ctx context.Context, facts *Facts) (money.Amount, error) {
	value, err := e.eval(ctx, facts)
	if err != nil {
		return "", err
	}
	text, ok := decimal(value)
	if s, isText := value.(types.String); isText {
		text, ok = string(s), true
	}
	if !ok {
		return "", fmt.Errorf("it gives %s, not an amount", value.Type().TypeName())
	}
	_, err = money.Amount(text).Micros()
	return money.Amount(text), err
}
