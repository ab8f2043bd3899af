package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// A server's tool has two names if its own had to be respelt for a model. As a glob does,
// a test of the variable tool passes if either name passes it. Each test is decided by
// itself, before any negation, so that !tool.endsWith("delete") means neither name.

// Names returns the names by which rules know the tool.
func (t Tool) Names() []string {
	if t.ServerTool == "" {
		return []string{t.Name}
	}
	return []string{t.Name, t.Server + "__" + t.ServerTool}
}

// testsOfTool returns the ids of the smallest conditions that read tool. Those that are
// written with != are apart, since they hold only if they do for both names.
func testsOfTool(checked *ast.AST) (tests, inequalities map[int64]bool) {
	tests, inequalities = map[int64]bool{}, map[int64]bool{}
	for _, mention := range mentions(checked, "tool") {
		e := testAround(mention)
		switch {
		case e == nil:
		case e.AsCall().FunctionName() == operators.NotEquals:
			inequalities[e.ID()] = true
		default:
			tests[e.ID()] = true
		}
	}
	return tests, inequalities
}

// testAround returns nil if e is part of no test.
func testAround(e ast.NavigableExpr) ast.NavigableExpr {
	for !isTest(e) {
		parent, ok := e.Parent()
		if !ok {
			return nil
		}
		e = parent
	}
	return e
}

// isTest leaves out lookups and choices, which CEL does not evaluate as steps of their own.
func isTest(e ast.NavigableExpr) bool {
	if e.Type().Kind() != types.BoolKind {
		return false
	}
	isLookup := slices.Contains([]string{operators.Index, operators.Conditional}, e.AsCall().FunctionName())
	return e.Kind() == ast.ComprehensionKind || e.Kind() == ast.CallKind && !isLookup
}

func mentions(checked *ast.AST, variable string) []ast.NavigableExpr {
	return ast.MatchDescendants(ast.NavigateAST(checked), func(e ast.NavigableExpr) bool {
		return e.Kind() == ast.IdentKind && e.AsIdent() == variable
	})
}

// underEachName evaluates a test until one of the names gives the deciding value.
func underEachName(deciding types.Bool) hook {
	return func(facts *Facts, test func() ref.Val) ref.Val {
		before := facts.variables["tool"]
		defer func() { facts.variables["tool"] = before }()
		var result ref.Val = !deciding
		for _, name := range facts.names {
			facts.variables["tool"] = name
			value := test()
			if value == deciding {
				return value
			}
			if value != !deciding {
				result = value // an error
			}
		}
		return result
	}
}
