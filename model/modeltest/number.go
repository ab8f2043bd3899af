package modeltest

import (
	"encoding/json"
	"math/big"
)

// maxDecimals is how many decimal places are tried to fit between two bounds.
const maxDecimals = 20

// number returns a permitted number near 1, in exact arithmetic.
func number(r rules, whole bool, variant int) (any, bool) {
	steps := r.numbers("multipleOf")
	if whole {
		steps = append(steps, big.NewRat(1, 1))
	}
	if len(steps) > 0 {
		step := steps[0]
		for _, s := range steps {
			if s.Sign() <= 0 {
				return nil, false
			}
			// The least common multiple of step and s.
			factor := new(big.Rat).Quo(step, s).Denom()
			step = new(big.Rat).Mul(step, new(big.Rat).SetInt(factor))
		}
		return multiple(r, step, variant)
	}
	step := big.NewRat(1, 1)
	for range maxDecimals {
		if n, ok := multiple(r, step, variant); ok {
			return n, true
		}
		step.Quo(step, big.NewRat(10, 1))
	}
	return nil, false
}

// multiple returns a multiple of step within the rules' bounds.
func multiple(r rules, step *big.Rat, variant int) (any, bool) {
	low := furthest(r, "minimum", "exclusiveMinimum", new(big.Rat).Neg(step))
	high := furthest(r, "maximum", "exclusiveMaximum", step)
	k, offset := big.NewInt(1), big.NewInt(int64(variant))
	if low != nil && k.Cmp(low.Neg(low)) < 0 {
		k.Set(low)
	}
	if k.Add(k, offset); high != nil && k.Cmp(high) > 0 {
		k.Sub(high, offset)
		if low != nil {
			span := new(big.Int).Sub(high, low)
			if span.Sign() < 0 {
				return nil, false
			}
			k.Add(low, offset.Mod(offset, span.Add(span, big.NewInt(1))))
		}
	}
	n := new(big.Rat).Mul(new(big.Rat).SetInt(k), step)
	decimals, _ := n.FloatPrec()
	return json.Number(n.FloatString(decimals)), true
}

// furthest returns how many times step can be taken from zero without passing
// the bounds that two keywords set, or nil if they set none.
func furthest(r rules, inclusive, exclusive string, step *big.Rat) *big.Int {
	var limit *big.Int
	for _, keyword := range []string{inclusive, exclusive} {
		for _, bound := range r.numbers(keyword) {
			q := new(big.Rat).Quo(bound, step)
			k := new(big.Int).Div(q.Num(), q.Denom())
			if keyword == exclusive && q.IsInt() {
				k.Sub(k, big.NewInt(1))
			}
			if limit == nil || k.Cmp(limit) < 0 {
				limit = k
			}
		}
	}
	return limit
}
