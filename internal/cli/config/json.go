package config

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// appendJSON writes a value as JSON, with its keys in order and its numbers
// exact.
func (n *node) appendJSON(out []byte) (_ []byte, err error) {
	switch n.kind {
	case null:
		return append(out, "null"...), nil
	case boolean:
		value, err := n.bool()
		return strconv.AppendBool(out, value), err
	case number:
		digits, err := n.jsonNumber()
		return append(out, digits...), err
	case text:
		return appendString(out, n.text), nil
	}
	brackets := "[]"
	if n.kind == mapping {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == mapping {
			out = append(appendString(out, child.key), ':')
		}
		if out, err = child.appendJSON(out); err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}

func appendString(out []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always encodes
	return append(out, quoted...)
}

var (
	jsonNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	leadingZero = regexp.MustCompile(`^-?0\d`)
)

// jsonNumber respells the numbers that only YAML allows, such as 1_000 and .5.
func (n *node) jsonNumber() (string, error) {
	s := strings.TrimPrefix(strings.ReplaceAll(n.text, "_", ""), "+")
	if jsonNumber.MatchString(s) {
		return s, nil
	}
	if leadingZero.MatchString(s) {
		return "", n.errorf("%s could be octal, decimal or text; drop the leading zero, or put it in quotes", n.text)
	}
	if whole, ok := new(big.Int).SetString(s, 0); ok {
		return whole.String(), nil
	}
	if f, err := strconv.ParseFloat(s, 64); err == nil && jsonNumber.MatchString(strconv.FormatFloat(f, 'g', -1, 64)) {
		return strconv.FormatFloat(f, 'g', -1, 64), nil
	}
	return "", n.errorf("JSON has no number %s; write a finite one, or put it in quotes", n.text)
}
