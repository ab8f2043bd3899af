package shellcmd

import (
	"slices"
	"strings"
)

// An optionList names a program's options, with spaces between them. One that takes a
// value ends in "=". One whose value is optional, and so must be attached, ends in "?".
type optionList string

func (l optionList) has(option string) bool {
	return !strings.Contains(option, " ") && strings.Contains(" "+string(l)+" ", " "+option+" ")
}

// An option is one that was given, with its value if it has one.
type option struct {
	name  string
	value Word
}

type options []option

// last returns the value of the last option that has one of the names.
func (all options) last(names ...string) (Word, bool) {
	for _, o := range slices.Backward(all) {
		if slices.Contains(names, o.name) {
			return o.value, true
		}
	}
	return Word{}, false
}

func (all options) has(names ...string) bool {
	_, ok := all.last(names...)
	return ok
}

// options reads the options at the start of args as getopt does, and returns the rest. It
// is not ok if one is not in the list, since the next word may or may not be its value.
func (r reader) options(program string, list optionList, args []Word) (given options, rest []Word, ok bool) {
	for len(args) > 0 && isOption(args[0]) {
		if args[0].Text == "--" {
			return given, args[1:], true
		}
		var found options
		found, args, ok = r.option(program, list, args)
		if !ok {
			return nil, nil, false
		}
		given = append(given, found...)
	}
	if len(args) > 0 && args[0].Unknown && args[0].prefix == "" {
		r.unreadable("%.100q may be an option of %s", args[0].Text, program)
	}
	return given, args, true
}

func isOption(w Word) bool { return strings.HasPrefix(w.value, "-") && w.value != "-" }

// option reads the first of args, which is a long option or a run of short ones.
func (r reader) option(program string, list optionList, args []Word) (found options, rest []Word, ok bool) {
	word, rest := args[0], args[1:]
	if word.Unknown {
		r.unreadable("the line does not show all of the option %.100q of %s", word.Text, program)
	}
	for text := word.value; text != "-"; {
		name, value, attached := text[:2], text[2:], len(text) > 2
		long := strings.HasPrefix(word.value, "--")
		if long {
			name, value, attached = strings.Cut(text, "=")
		}
		takesValue, mayTakeValue := list.has(name+"="), list.has(name+"?")
		switch {
		case takesValue && !attached && len(rest) > 0:
			r.single(program, rest[0])
			return append(found, option{name, rest[0]}), rest[1:], true
		case takesValue, mayTakeValue, long && list.has(name):
			return append(found, option{name, known(value)}), rest, true
		case !list.has(name):
			r.unreadable("signoff does not know the option %.100q of %s", name, program)
			return nil, nil, false
		}
		found, text = append(found, option{name: name}), "-"+value
	}
	return found, rest, true
}

// An Option is one that a command was given.
type Option struct {
	Name, Value string
	// Detached means that its value was a word of its own.
	Detached bool
}

// ReadOption reads the first of args, which is a long option or a run of short ones, and returns the
// rest. The list names those that are known, with "=" after one that takes a value, and "?" after one
// that may have a value attached.
func ReadOption(list string, args Command) (found []Option, rest Command, ok bool) {
	r := reader{line: new(Line)}
	options, rest, ok := r.option("", optionList(list), args)
	for _, o := range options {
		found = append(found, Option{Name: o.name, Value: o.value.Text})
		ok = ok && !o.value.Unknown
	}
	if ok && len(rest) == len(args)-2 {
		found[len(found)-1].Detached = true
	}
	return found, rest, ok && r.line.Err == nil
}

// Known returns a word that is the text, whenever the line runs.
func Known(text string) Word { return known(text) }

// single notes a word before a wrapper's command that may shift where that starts.
func (r reader) single(program string, w Word) {
	if w.Splits {
		r.unreadable("%.100q may be any number of arguments of %s", w.Text, program)
	}
}
