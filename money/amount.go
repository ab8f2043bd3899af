// Package money holds exact amounts, and how a budget stands. It knows no
// currency: use one for all prices and limits.
package money

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// An Amount is a decimal such as "12.50". It is exact to a millionth, and what is
// finer is rounded up. The empty Amount is no amount, and never counts as zero.
type Amount string

// Max is the largest amount.
const Max Amount = "10000000000"

const (
	unit      = 1_000_000
	maxMicros = 10_000_000_000 * unit
)

// The lengths are bounded so that no text makes a huge number.
var decimal = lazy.Regexp(`^-?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,3})?$`)

// FromMicros returns an amount of millionths, with two to six decimals.
func FromMicros(n int64) Amount { return format(big.NewInt(n)) }

func format(micros *big.Int) Amount {
	text := new(big.Rat).SetFrac(micros, big.NewInt(unit)).FloatString(6)
	cents := len(text) - 4
	return Amount(text[:cents] + strings.TrimRight(text[cents:], "0"))
}

// Micros returns the amount in millionths. It is an error if the amount is empty,
// not a decimal, negative or over [Max].
func (a Amount) Micros() (int64, error) {
	n, ok := a.scaled(1)
	switch {
	case !ok:
		return 0, fmt.Errorf("%.40q is not an amount; write digits and a point, such as 12.50", string(a))
	case n.Sign() < 0:
		return 0, fmt.Errorf("the amount %s is negative", a)
	case n.Cmp(big.NewInt(maxMicros)) > 0:
		return 0, fmt.Errorf("the amount %s is over the limit of %s", a, Max)
	}
	return n.Int64(), nil
}

// Times returns the price of n at a each. What is not a decimal stays as it is.
func (a Amount) Times(n int64) Amount {
	if product, ok := a.scaled(n); ok {
		return format(product)
	}
	return a
}

// scaled returns n times the amount in millionths, rounded away from zero.
func (a Amount) scaled(n int64) (*big.Int, bool) {
	if !decimal().MatchString(string(a)) {
		return nil, false
	}
	exact, _ := new(big.Rat).SetString(string(a))
	exact.Mul(exact, big.NewRat(n, 1)).Mul(exact, big.NewRat(unit, 1))
	whole, rest := new(big.Int).QuoRem(exact.Num(), exact.Denom(), new(big.Int))
	return whole.Add(whole, big.NewInt(int64(rest.Sign()))), true
}
