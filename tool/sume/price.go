package sume

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/money"
)

// estimate asks Sume for a video's price. It asks once, and a lost request is no
// unknown outcome, since it has no effects.
func (s starter) estimate(ctx context.Context, in Video) (signoff.Money, error) {
	switch {
	case s.err != nil:
		return "", s.err
	case strings.TrimSpace(in.Prompt) == "":
		return "", errNoPrompt
	}
	body, err := json.Marshal(map[string]any{"model": s.model, "input": in})
	if err != nil {
		return "", err
	}
	r, f := s.send(ctx, request{method: http.MethodPost, path: "open/estimate", body: body, open: true})
	if f != nil {
		return "", fmt.Errorf("the estimate failed: %s", f.text)
	}
	return estimated(r.Data.USD, r.Data.USDMicros)
}

// estimated reads an estimate. Given both figures it takes the higher, as one may be
// rounded. Its errors repeat neither, since outside text could hold the API key.
func estimated(usd, micros figure) (signoff.Money, error) {
	if !usd.given && !micros.given {
		return "", errors.New("the estimate from Sume holds no price")
	}
	micros.text += "e-6"
	var highest int64
	for _, f := range []figure{usd, micros} {
		n, err := signoff.Money(f.text).Micros()
		if f.given && err != nil {
			return "", errors.New("the estimate from Sume holds a price that is malformed, negative or too large")
		}
		highest = max(highest, n)
	}
	return money.FromMicros(highest), nil
}

// report tells the gate of a job's charge. One that is missing or malformed is
// refused there, which leaves the estimate standing and must not fail a paid call.
func report(ctx context.Context, charge signoff.Money) { _ = signoff.ReportCost(ctx, charge) }
