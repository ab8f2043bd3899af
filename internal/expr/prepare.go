package expr

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
)

var (
	// costly are the functions whose time or output grows with the product of their operands.
	costly = []string{"matches", "indexOf", "lastIndexOf", "replace", "join", "format"}
	// numeric are those that give a number of a fixed type.
	numeric = []string{"size", "int", "uint", "double"}
)

// prepare readies a parsed expression for the type checker. It wraps each number in dyn, so
// that integers and doubles mix, and returns the ids of the arithmetic that is part of more.
func prepare(parsed *ast.AST) (inner map[int64]bool, err error) {
	inner = map[int64]bool{}
	var numbers []ast.Expr
	ast.PreOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		call := e.AsCall()
		name := call.FunctionName()
		switch e.AsLiteral().(type) {
		case types.Int, types.Uint, types.Double:
			numbers = append(numbers, e)
		}
		switch {
		case slices.Contains(numeric, name):
			numbers = append(numbers, e)
		case arithmetic[name] != nil:
			if !inner[e.ID()] {
				numbers = append(numbers, e)
			}
			for _, operand := range call.Args() {
				inner[operand.ID()] = true
			}
		case slices.Contains(costly, name) && !fixedOperands(call):
			err = fmt.Errorf("%s takes only text that is written out, so that a call's arguments cannot make it slow; use contains, startsWith or ==", name)
		}
	}))
	factory, id := ast.NewExprFactory(), ast.MaxID(parsed)
	for _, e := range slices.Backward(numbers) {
		id++
		wrapped := factory.NewUnspecifiedExpr(id)
		wrapped.SetKindCase(e)
		e.SetKindCase(factory.NewCall(e.ID(), overloads.TypeConvertDyn, wrapped))
	}
	return inner, err
}

// fixedOperands reports whether a call's pattern, needle or separator is a literal.
func fixedOperands(call ast.CallExpr) bool {
	operands := call.Args()
	switch {
	case call.FunctionName() == "format":
		operands = []ast.Expr{call.Target()}
	case !call.IsMemberFunction() && len(operands) > 0:
		operands = operands[1:]
	}
	return !slices.ContainsFunc(operands, func(e ast.Expr) bool { return e.Kind() != ast.LiteralKind })
}
