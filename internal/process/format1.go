package process

// This file is a stored format. Calls in ledgers of format 1 hold the Source that this code
// made, and their approvals stand only while it makes the same bytes. Do not change what it
// returns, and do not use it to decide what is secret.

import (
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/source"
)

var (
	format1SecretName = lazy.Regexp(`(?i)key|token|secret|passw|passphrase|credential|cookie|webhook|connection_?string|_pwd$` +
		`|(^|_)(pass|pat|auth|authorization|jwt|dsn|headers)($|_)|^signoff_`)
	format1SecretValue = lazy.Regexp(`(?is)://[^/@\s]*:[^/@\s]+@|\b(password|pwd)=[^\s;&]*|PRIVATE KEY-----.*`)
	format1PlainWord   = lazy.Regexp(`^[\w@%+=:,./\\-]+$`)
)

// Format1Command returns what format 1 stored in place of [Describe].
func Format1Command(argv []string, dir string, env, secrets []string) string {
	line := func(hidden []string) string {
		var words []string
		for _, arg := range argv {
			words = append(words, format1Quote(source.Format1Hide(arg, hidden)))
		}
		return strings.Join(append(words, "(in "+format1Quote(dir)+")"), " ")
	}
	return source.Mark(line(secrets), line(nil)+format1Settings(env, secrets))
}

// Format1Shell returns what format 1 stored in place of [DescribeShell].
func Format1Shell(root string, env, secrets []string) string {
	return source.Mark(root, root+format1Settings(env, secrets))
}

func format1Settings(env, secrets []string) string {
	bound := source.Binding{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !format1SecretName().MatchString(name) {
			bound[name] = format1SecretValue().ReplaceAllString(source.Format1Hide(value, secrets), "")
		}
	}
	return bound.String()
}

func format1Quote(word string) string {
	if format1PlainWord().MatchString(word) {
		return word
	}
	return strconv.Quote(word)
}
