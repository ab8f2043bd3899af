package expr

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// JSON has one kind of number, so here a number's value decides its type, not its
// spelling: 20.0 is an integer. A double stands for the shortest decimal that gives it,
// and arithmetic is on those decimals, so that 0.1 * 3 is 0.3 and 5 / 2 is 2.5.

// valueOf converts what [args.Parse] returns. One number that cannot be held makes the
// whole an error, since a search of a list would pass over it.
func valueOf(v any) ref.Val {
	switch v := v.(type) {
	case json.Number:
		return parseNumber(string(v))
	case []any:
		items := make([]ref.Val, len(v))
		for i, item := range v {
			if items[i] = valueOf(item); types.IsError(items[i]) {
				return items[i]
			}
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case map[string]any:
		fields := make(map[ref.Val]ref.Val, len(v))
		for key, field := range v {
			value := valueOf(field)
			if fields[types.String(key)] = value; types.IsError(value) {
				return value
			}
		}
		return newObject(fields)
	}
	return types.DefaultTypeAdapter.NativeToValue(v)
}

func parseNumber(text string) ref.Val {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	if exact, ok := new(big.Rat).SetString(text); ok {
		if value := nearest(exact); same(value, exact) {
			return value
		}
	}
	return types.NewErr("the number %s has more digits than a rule can hold", text)
}

func nearest(r *big.Rat) ref.Val {
	switch {
	case r.IsInt() && r.Num().IsInt64():
		return types.Int(r.Num().Int64())
	case r.IsInt() && r.Num().IsUint64():
		return types.Uint(r.Num().Uint64())
	}
	f, _ := r.Float64()
	return types.Double(f)
}

func same(v ref.Val, r *big.Rat) bool {
	held := rational(v)
	return held != nil && held.Cmp(r) == 0
}

func decimal(v ref.Val) (string, bool) {
	switch v := v.(type) {
	case types.Int:
		return strconv.FormatInt(int64(v), 10), true
	case types.Uint:
		return strconv.FormatUint(uint64(v), 10), true
	case types.Double:
		return strconv.FormatFloat(float64(v), 'g', -1, 64), !math.IsInf(float64(v), 0) && !math.IsNaN(float64(v))
	}
	return "", false
}

// rational returns the value of a finite number, and otherwise nil.
func rational(v ref.Val) *big.Rat {
	if r, ok := v.(ratio); ok {
		return r.exact
	}
	text, ok := decimal(v)
	if !ok {
		return nil
	}
	r, _ := new(big.Rat).SetString(text)
	return r
}

var arithmetic = map[string]func(z, x, y *big.Rat) *big.Rat{
	operators.Add: (*big.Rat).Add, operators.Subtract: (*big.Rat).Sub,
	operators.Multiply: (*big.Rat).Mul, operators.Divide: (*big.Rat).Quo,
}

// A ratio is a result that only further arithmetic sees, and so is not rounded.
type ratio struct {
	types.Double
	exact *big.Rat
}

// exactArithmetic replaces CEL's. Inner holds the steps whose result goes into another.
func exactArithmetic(inner map[int64]bool) interpreter.InterpretableDecoratorV2 {
	return func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, ok := step.(interpreter.InterpretableCall)
		if !ok || arithmetic[call.Function()] == nil {
			return step, nil
		}
		return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(operands ...ref.Val) ref.Val {
			value := calculate(call.Function(), operands[0], operands[1])
			if r, ok := value.(ratio); ok && !inner[call.ID()] {
				return nearest(r.exact)
			}
			return value
		}), nil
	}
}

func calculate(op string, a, b ref.Val) ref.Val {
	x, y := rational(a), rational(b)
	adder, adds := a.(traits.Adder)
	subtractor, subtracts := a.(traits.Subtractor)
	switch {
	case x != nil && y != nil:
	case x != nil || y != nil:
		return mismatch(a, b)
	case op == operators.Add && adds:
		return adder.Add(b)
	case op == operators.Subtract && subtracts:
		return subtractor.Subtract(b)
	default:
		return mismatch(a, b)
	}
	if op == operators.Divide && y.Sign() == 0 {
		return types.NewErr("division by zero")
	}
	exact := arithmetic[op](new(big.Rat), x, y)
	value := nearest(exact)
	if rational(value) == nil || exact.IsInt() && !same(value, exact) {
		return types.NewErr("the result is too large to be exact")
	}
	return ratio{exact: exact}
}

func mismatch(a, b ref.Val) ref.Val {
	return types.NewErr("arithmetic takes numbers, not %s and %s", a.Type().TypeName(), b.Type().TypeName())
}
