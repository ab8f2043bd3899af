package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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
		return "", usageErrorf("--%s: %v", name, err)
	}
	return money.Amount(value), nil
}

// checkChoices refuses a flag's value that is not among its choices.
func checkChoices(what string, given, choices []string) error {
	for _, value := range given {
		if !slices.Contains(choices, value) {
			return usageErrorf("there is no %s %q; use %s", what, value, strings.Join(choices, ", "))
		}
	}
	return nil
}

// refuseEmptyFlags keeps a shell variable that is not set from turning a
// safeguard off, or from choosing another file.
func refuseEmptyFlags(cmd *cobra.Command) error {
	names := []string{
		"config", "db", "key", "digest", "agent", "app", "continue", "max-cost", "for", "cost", "listen", "public-url",
		"tenant", "tool", "model", "decider", "run", "since", "until", "timezone", "corrects", "url",
	}
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return usageErrorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

// wantArgs checks the number of arguments; most < 0 means any.
func wantArgs(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("%s takes %s, and got %d arguments", cmd.Name(), what, len(args))
		}
		return nil
	}
}

var noArgs = wantArgs(0, 0, "only flags")
