package expr

import "cel.dev/cel-go/common/ast"

// Arguments returns the names of the arguments that the expression can read. It reports false
// if those cannot be told, as when it goes through all of them, or reads a cost made from them.
func (e *Expr) Arguments() (names []string, known bool) { return e.arguments() }

func (e *Expr) findArguments() (names []string, known bool) {
	if e.Reads("cost") || e.Reads("argv") || e.Reads("reads_only") {
		return nil, false
	}
	for _, mention := range mentions(e.ast.NativeRep(), "args") {
		parent, found := mention.Parent()
		if !found || parent.Kind() != ast.SelectKind {
			return nil, false
		}
		names = append(names, parent.AsSelect().FieldName())
	}
	return names, true
}
