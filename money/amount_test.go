package money_test

import (
	"strings"
	"testing"

	"github.com/signoff-go/signoff/money"
)

func TestAmountsAreExactAndRoundUp(t *testing.T) {
	for text, want := range map[money.Amount]money.Amount{
		"40": "40.00", "0": "0.00", "-0": "0.00", "0.1": "0.10", ".5": "0.50", "5.": "5.00", "010": "10.00", "0.125": "0.125",
		"1e3": "1000.00", "25E-3": "0.025", "0.0000001": "0.000001", "1e-999": "0.000001", "9999999999.999999": "9999999999.999999",
	} {
		if n, err := text.Micros(); err != nil || money.FromMicros(n) != want {
			t.Errorf("%s is %s, %v; want %s", text, money.FromMicros(n), err, want)
		}
	}
}

func TestWhatIsNoAmountIsNeverZero(t *testing.T) {
	for text, want := range map[money.Amount]string{
		"": "not an amount", "1,50": "not an amount", "$5": "not an amount", "NaN": "not an amount", "1/2": "not an amount",
		"0x10": "not an amount", "1 0": "not an amount", "1\n": "not an amount", "1e99999999": "not an amount",
		" 1": "not an amount",
		"-1": "negative", "-0.0000001": "negative", "10000000000.01": "over the limit", "1e999": "over the limit",
	} {
		if _, err := text.Micros(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestTimesRoundsOnlyTheProduct(t *testing.T) {
	for got, want := range map[money.Amount]money.Amount{
		money.Amount("0.1").Times(3):        "0.30",
		money.Amount("0.0000004").Times(10): "0.000004",
		money.Amount("2").Times(-1):         "-2.00",
		money.Amount("").Times(2):           "",
		money.Amount("2").Times(1 << 62):    "9223372036854775808.00",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
