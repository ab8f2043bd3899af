package journal

import (
	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/shellwords"
)

// CommandPattern describes the commands that an "always" on a shell's call covers. It is empty for
// any other tool's.
func CommandPattern(shell bool, arguments string) string {
	if !shell {
		return ""
	}
	return shellwords.Like(CommandLine(shell, arguments))
}

// CommandLine returns what a shell's call would run, and "" for any other call.
func CommandLine(shell bool, arguments string) string {
	if !shell {
		return ""
	}
	object, _ := args.Parse(arguments) // unusable arguments have no command
	line, _ := object["command"].(string)
	return line
}
