package terminal

import (
	"context"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/lazy"
)

const (
	pasteStart, pasteEnd = ansi.BracketedPasteStart, ansi.BracketedPasteEnd
	// pasteGap is the longest pause within a paste that the terminal does not
	// mark, and markedGap within one that it does.
	pasteGap, markedGap = 50 * time.Millisecond, 2 * time.Second
	// maxKeys is more bytes than anyone types in one burst.
	maxKeys = 512
)

// readWithin returns what arrives within wait, if anything. An error is dropped, since
// a terminal that is gone gives it again.
func (in *Input) readWithin(ctx context.Context, wait time.Duration) string {
	if runtime.GOOS == "windows" && wait == pasteGap {
		return "" // a read left over would stay raw there, and hide a key at the next card
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return in.next(ctx).text
}

var (
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	marks        = strings.NewReplacer(pasteStart, "", pasteEnd, "")
	homeAndEnd   = strings.NewReplacer("\x1b[1~", "\x1b[H", "\x1b[4~", "\x1b[F", "\x1bO", "\x1b[")
	escapeKey    = lazy.Regexp(`\x1b(\[[0-9;]{0,16}[A-Za-z~])?`)
	unfinishedAt = lazy.Regexp(`(\x1b[\[O]?[0-9;]*|\x{fffd})$`)
)

// restOfBurst adds to text what arrives with it, if it may be the start of a
// paste or of a key. Lines end in "\n".
func (in *Input) restOfBurst(ctx context.Context, text string) string {
	var burst strings.Builder
	for text != "" {
		burst.WriteString(text)
		all := burst.String()
		switch {
		case strings.Contains(all, pasteStart) && !strings.Contains(all, pasteEnd):
			text = in.readWithin(ctx, markedGap)
		case len(all) > maxKeys || strings.ContainsAny(all, "\r\n") || unfinishedAt().MatchString(all):
			text = in.readWithin(ctx, pasteGap)
		default:
			text = ""
		}
	}
	return lineEnds.Replace(burst.String())
}

// keysOf returns a burst as the editor is to get it. Only its last byte can be
// Enter, and nothing that was pasted is a command.
func keysOf(burst string) string {
	body := strings.TrimSuffix(burst, "\n")
	start, end := strings.Index(body, pasteStart), strings.LastIndex(body, pasteEnd)
	switch {
	case start >= 0 && end > start:
		return typed(body[:start]) + pasted(body[start:end]) + typed(body[end+len(pasteEnd):]) + burst[len(body):]
	case start >= 0 || len(body) > maxKeys || strings.Contains(body, "\n"):
		return pasted(burst)
	}
	return typed(body) + burst[len(body):]
}

func pasted(text string) string {
	return pasteStart + strings.Map(toPlaceholder, marks.Replace(text)) + pasteEnd
}

func typed(keys string) string {
	keys = escapeKey().ReplaceAllStringFunc(homeAndEnd.Replace(marks.Replace(keys)), func(key string) string {
		return strings.TrimSuffix(key, "\x1b") // Esc alone would swallow the keys after it
	})
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && r != '\t' && r != '\n' {
			return r
		}
		return toPlaceholder(r)
	}, keys)
}

// While a message is edited, each character that the editor or the terminal would
// obey or drop is moved to this plane, which Unicode leaves unassigned.
const placeholderBase = 0xd0000

func toPlaceholder(r rune) rune {
	if escape.Obeyed(r) || r == utf8.RuneError {
		return placeholderBase + r
	}
	return r
}

func fromPlaceholder(r rune) rune {
	if r >= placeholderBase && toPlaceholder(r-placeholderBase) == r {
		return r - placeholderBase
	}
	return r
}

// glyphFor returns the one-column symbol that shows a placeholder.
func glyphFor(r rune) rune {
	was := fromPlaceholder(r)
	switch {
	case was == r:
		return r
	case was == '\n':
		return '↵'
	case was < ' ':
		return '␀' + was
	}
	return utf8.RuneError
}
