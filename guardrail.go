package signoff

import (
	"context"
	"errors"
	"fmt"
)

// ErrGuardrail is matched by the error of a request or a run whose input or
// output a guardrail refused. So is the guardrail's own error.
var ErrGuardrail = errors.New("a guardrail refused")

// askGuardrail calls a guardrail, if there is one. A panic refuses too.
func askGuardrail[T any](ctx context.Context, guardrail func(context.Context, T) error, what string, value T) error {
	if guardrail == nil {
		return nil
	}
	if _, err := guard(func() (any, error) { return nil, guardrail(ctx, value) }); err != nil {
		return fmt.Errorf("%w the %s: %w", ErrGuardrail, what, err)
	}
	return nil
}
