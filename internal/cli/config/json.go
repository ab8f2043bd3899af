package config

import (
	"encoding/json"
	"math/big"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// toJSON returns a value as JSON, with its keys in order and its numbers exact.
func (n *node) toJSON() (string, error) {
	switch n.kind {
	case null:
		return "null", nil
	case boolean:
		value, err := n.bool()
		return strconv.FormatBool(value), err
	case number:
		return n.jsonNumber()
	case text:
		return jsonString(n.text), nil
	}
	var parts []string
	for _, child := range n.children {
		part, err := child.toJSON()
		if err != nil {
			return "", err
		}
		if n.kind == mapping {
			part = jsonString(child.key) + ":" + part
		}
		parts = append(parts, part)
	}
	if n.kind == mapping {
		return "{" + strings.Join(parts, ",") + "}", nil
	}
	return "[" + strings.Join(parts, ",") + "]", nil
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

var (
	jsonNumber  = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	leadingZero = lazy.Regexp(`^-?0\d`)
)

// jsonNumber respells the numbers that only YAML allows, such as 1_000 and .5.
func (n *node) jsonNumber() (string, error) {
	s := strings.TrimPrefix(strings.ReplaceAll(n.text, "_", ""), "+")
	if jsonNumber().MatchString(s) {
		return s, nil
	}
	if leadingZero().MatchString(s) {
		return "", n.errorf("%s could be octal, decimal or text; drop the leading zero, or put it in quotes", n.text)
	}
	if whole, ok := new(big.Int).SetString(s, 0); ok {
		return whole.String(), nil
	}
	if f, err := strconv.ParseFloat(s, 64); err == nil && jsonNumber().MatchString(strconv.FormatFloat(f, 'g', -1, 64)) {
		return strconv.FormatFloat(f, 'g', -1, 64), nil
	}
	return "", n.errorf("JSON has no number %s; write a finite one, or put it in quotes", n.text)
}
