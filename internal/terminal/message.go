package terminal

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// pasteGap is the longest pause between two lines of one paste.
	pasteGap = 50 * time.Millisecond
	// maxLine is the length at which a terminal drops the rest of a line.
	maxLine = 4095
)

// ReadMessage asks a person for their next message. Lines that are pasted
// together are one message. It returns io.EOF at the end of the input.
func ReadMessage(ctx context.Context, in *Input, screen *Screen) (string, error) {
	for {
		fmt.Fprint(screen, "\n"+screen.Bold("> "))
		var lines []string
		cut := false
		line, err := in.readRaw(ctx)
		if err != nil {
			screen.Say("")
			return "", err
		}
		for err == nil {
			lines, cut = append(lines, line), cut || len(line) >= maxLine
			soon, cancel := context.WithTimeout(ctx, pasteGap)
			line, err = in.readRaw(soon)
			cancel()
		}
		if text := strings.TrimSpace(strings.Join(lines, "\n")); cut {
			screen.Say("A terminal cuts off a line that long, so nothing was sent. Break it up, or use --attach.")
		} else if text != "" {
			return text, nil
		}
	}
}
