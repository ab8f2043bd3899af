package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

func flushInput(console *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(console.Fd()))
}
