package cli

import (
	"errors"
	"strings"

	"github.com/signoff-go/signoff/money"
)

// pairs is a flag that gathers KEY=VALUE pairs, each as it was typed.
type pairs map[string]string

func (p *pairs) String() string { return "" }
func (p *pairs) Type() string   { return "KEY=VALUE" }

func (p *pairs) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if _, repeated := (*p)[key]; !ok || key == "" || repeated {
		return errors.New("write KEY=VALUE, with each key once")
	}
	if *p == nil {
		*p = pairs{}
	}
	(*p)[key] = value
	return nil
}

// amountFlag reads the value of a flag, which may be absent.
func amountFlag(name, value string) (money.Amount, error) {
	if _, err := money.Amount(value).Micros(); value != "" && err != nil {
		return "", usage("--%s: %v", name, err)
	}
	return money.Amount(value), nil
}
