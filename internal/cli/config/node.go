package config

import (
	"fmt"
	"strconv"
	"strings"
)

// A kind is a type of YAML value, as messages name it.
type kind string

const (
	null    kind = "nothing"
	boolean kind = "a boolean"
	number  kind = "a number"
	text    kind = "text"
	list    kind = "a list"
	mapping kind = "a mapping"
)

// A node is one value of the file.
type node struct {
	kind kind
	// key is what the value stands under in a mapping; line is then the key's.
	key  string
	line int
	// text is a scalar as it was written.
	text     string
	children []*node
}

// errorAt returns an error that [Load] completes by putting the path before it.
func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %s", line, fmt.Sprintf(format, args...))
}

func (n *node) errorf(format string, args ...any) error {
	return errorAt(n.line, format, args...)
}

func (n *node) scalar() bool { return n.kind != list && n.kind != mapping }

// get returns a mapping's value at key, or nil.
func (n *node) get(key string) *node {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// wrong reports a value of the wrong kind, without repeating it.
func (n *node) wrong(want kind, wayOut string) error {
	if n.kind == null {
		return n.errorf("%s has no value; %s", n.key, wayOut)
	}
	return n.errorf("%s must be %s, not %s; %s", n.key, want, n.kind, wayOut)
}

func (n *node) string() (string, error) {
	switch n.kind {
	case text:
		return n.text, nil
	case null:
		return "", n.wrong(text, "give it one, or remove it")
	}
	return "", n.wrong(text, "put it in quotes")
}

// word returns text that is not blank.
func (n *node) word() (string, error) {
	s, err := n.string()
	if err == nil && strings.TrimSpace(s) == "" {
		err = n.errorf("%s is empty; give it a value, or remove it", n.key)
	}
	return s, err
}

func (n *node) bool() (bool, error) {
	value, err := strconv.ParseBool(n.text)
	if err != nil || n.kind != boolean {
		return false, n.wrong(boolean, "write true or false, without quotes")
	}
	return value, nil
}

// count returns a positive whole number.
func (n *node) count() (int, error) {
	if n.kind != number {
		return 0, n.wrong(number, "write digits, without quotes")
	}
	value, err := strconv.ParseInt(n.text, 10, 32)
	if err != nil || value < 1 {
		return 0, n.errorf("%s cannot be %s; write a whole number such as 20", n.key, n.text)
	}
	return int(value), nil
}

// scalars returns the items of a list, which is like the example.
func (n *node) scalars(example string) ([]*node, error) {
	if n.kind != list && n.kind != null {
		return nil, n.wrong(list, "write it like "+example)
	}
	for _, item := range n.children {
		if !item.scalar() || item.kind == null && item.text == "" {
			return nil, item.errorf("an item of %s is %s; write it as text, in quotes", n.key, item.kind)
		}
	}
	return n.children, nil
}

// entries returns the values of a mapping, which may be left empty.
func (n *node) entries() ([]*node, error) {
	if n.kind != mapping && n.kind != null {
		return nil, n.wrong(mapping, `write its entries as "key: value", one a line`)
	}
	return n.children, nil
}
