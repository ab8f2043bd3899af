package inbox

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/money"
)

// CSV has no types, so a spreadsheet guesses what each cell is, quoted or not. Text is therefore
// written as it is wherever the guess is sure to be "text". Elsewhere it is written as a quoted
// constant, ="007", which shows exactly. Where that cannot be done, it gets an apostrophe.

const csvMediaType = "text/csv; charset=utf-8"

// byteOrderMark starts a CSV file. Without it, Excel does not read UTF-8.
const byteOrderMark = "\uFEFF"

// A cell is a value that a spreadsheet will read rightly. Text from outside goes through [textCell].
type cell string

// A column is one of a table of T.
type column[T any] struct {
	name  string
	value func(T) cell
}

func csvHeader[T any](columns []column[T]) string {
	cells := make([]cell, len(columns))
	for i, col := range columns {
		cells[i] = textCell(col.name)
	}
	return byteOrderMark + csvLine(cells)
}

func writeCSVRow[T any](w io.Writer, columns []column[T], row T) error {
	cells := make([]cell, len(columns))
	for i, col := range columns {
		cells[i] = col.value(row)
	}
	_, err := io.WriteString(w, csvLine(cells))
	return err
}

var needsNoQuotes = lazy.Regexp(`^[\w.:-]*$`)

// csvLine quotes more than encoding/csv does, since LibreOffice divides at semicolons and tabs too.
func csvLine(cells []cell) string {
	fields := make([]string, len(cells))
	for i, c := range cells {
		fields[i] = string(c)
		if !needsNoQuotes().MatchString(fields[i]) {
			fields[i] = `"` + strings.ReplaceAll(fields[i], `"`, `""`) + `"`
		}
	}
	return strings.Join(fields, ",") + "\n"
}

// formulaStart matches what begins a formula at the start of a cell. A space before it makes it
// text, but for "=" in a LibreOffice that is told to trim spaces. The apostrophes in front are
// matched so that text which had some gets one more, and a reader can tell which to remove.
const formulaStart = `'*(?:[ \t"]*[=＝]|[\t"]*[-+@－＋＠])`

var (
	// Where a semicolon divides cells, Excel does not see this file's quotes, so that a cell also
	// starts after each semicolon and line break of a text.
	formula               = lazy.Regexp(`(^|[;\n])(` + formulaStart + `)`)
	formulaAfterSemicolon = lazy.Regexp(`;(` + formulaStart + `)`)
	startsFormula         = lazy.Regexp(`^` + formulaStart)

	// numberLike matches what a spreadsheet may take for a number, a date or a time, if it has a digit.
	numberLike = lazy.Regexp(`(?i)^(?:[\d\p{Zs}\p{Sc}.,:/%()'’+-]|\d[et]|\d ?[ap]m?|` + monthNames + `)+$`)
	// keyword matches the words that Excel takes for a truth value or an error.
	keyword = lazy.Regexp(`(?i)^'* *(?:true|false|#[a-z/0]+[!?]?) *$`)
	// shortInteger matches the numbers that a spreadsheet shows just as they were written.
	shortInteger = lazy.Regexp(`^(?:0|-?[1-9]\d{0,10})$`)
)

const monthNames = `jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|` +
	`sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?`

// maxConstant is the longest text that Excel takes between a formula's quotes.
const maxConstant = 255

func textCell(text string) cell {
	if shortInteger().MatchString(text) {
		return cell(text)
	}
	text = escape.Block(text) // spreadsheets drop control characters, or obey them
	fitsConstant := len(text) <= maxConstant && !strings.ContainsAny(text, ";\n\t")
	if fitsConstant && (isGuessed(text) || startsFormula().MatchString(text)) {
		return cell(`="` + strings.ReplaceAll(text, `"`, `""`) + `"`)
	}
	if formulaAfterSemicolon().MatchString(text) && json.Valid([]byte(text)) {
		// JSON has another way to write a semicolon, which keeps its meaning.
		text = formulaAfterSemicolon().ReplaceAllString(text, `\u003b$1`)
	}
	var mark string
	if isGuessed(text) && !startsFormula().MatchString(text) {
		mark = "'"
	}
	return cell(mark + formula().ReplaceAllString(text, "$1'$2"))
}

// isGuessed reports whether a spreadsheet may turn a text into a value of another type.
func isGuessed(text string) bool {
	return keyword().MatchString(text) || numberLike().MatchString(text) && strings.ContainsAny(text, "0123456789")
}

// jsonCell writes a map or a list, or nothing if that is empty.
func jsonCell(value any) cell {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // of strings and times
	line := strings.TrimSuffix(text.String(), "\n")
	if line == "null" || line == "{}" {
		return ""
	}
	return textCell(line)
}

// exactDigits is how many a spreadsheet keeps of a number.
const exactDigits = 15

// amountCell writes a number that can be added up, unless it would be rounded.
func amountCell(amount money.Amount) cell {
	if len(strings.Replace(string(amount), ".", "", 1)) > exactDigits {
		return textCell(string(amount))
	}
	return cell(amount)
}

func timeCell(t time.Time) cell {
	if t.IsZero() {
		return ""
	}
	return cell(stamp(t).ISO)
}
