package fakeslack

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// maxBlocksText is not documented. Slack's users report msg_blocks_too_long from about here on.
const maxBlocksText = 11000

// A checker gathers what breaks Slack's limits.
type checker struct{ err error }

func (c *checker) failf(format string, a ...any) {
	c.err = errors.Join(c.err, fmt.Errorf(format, a...))
}

func (c *checker) length(o object, least, most int, path ...string) {
	if n := utf8.RuneCountInString(stringAt(o, path...)); n < least || n > most {
		c.failf("%v of %v has %d characters, and takes %d to %d", path, o["type"], n, least, most)
	}
}

func (c *checker) count(o object, key string, most int) {
	if list, _ := o[key].([]any); len(list) == 0 || len(list) > most {
		c.failf("%s of %v has %d items, and takes 1 to %d", key, o["type"], len(list), most)
	}
}

func checkMessage(args object) error {
	var c checker
	c.length(args, 1, 4000, "text")
	c.count(args, "blocks", 50)
	c.blocks(args["blocks"])
	return c.err
}

func checkModal(view object) error {
	var c checker
	for _, key := range []string{"title", "submit", "close"} {
		c.length(view, 1, 24, key, "text")
	}
	c.length(view, 0, 3000, "private_metadata")
	c.length(view, 0, 255, "callback_id")
	c.count(view, "blocks", 100)
	c.blocks(view["blocks"])
	return c.err
}

func (c *checker) blocks(blocks any) {
	var total int
	var actionIDs []string
	walk(blocks, func(o object) {
		total += utf8.RuneCountInString(stringAt(o, "text"))
		c.length(o, 0, 255, "block_id")
		c.length(o, 0, 255, "action_id")
		if id := stringAt(o, "action_id"); slices.Contains(actionIDs, id) {
			c.failf("the action id %q is used twice", id)
		} else if id != "" {
			actionIDs = append(actionIDs, id)
		}
		c.piece(o)
	})
	if total > maxBlocksText {
		c.failf("the blocks have %d characters", total)
	}
}

// piece checks one block, element or text. It refuses any type whose limits it does not know.
func (c *checker) piece(o object) {
	switch o["type"] {
	case "rich_text", "rich_text_section", "rich_text_preformatted":
		c.count(o, "elements", 1000)
	case "actions":
		c.count(o, "elements", 25)
	case "text", "plain_text":
		c.length(o, 1, 3000, "text")
	case "date":
		c.length(o, 1, 3000, "format")
	case "button":
		c.length(o, 1, 75, "text", "text")
		c.length(o, 0, 2000, "value")
		c.length(o, 0, 3000, "url")
	case "input":
		c.length(o, 1, 2000, "label", "text")
	case "plain_text_input":
		if most, _ := o["max_length"].(float64); most > 3000 {
			c.failf("an input takes up to 3000 characters, not %v", most)
		}
	default:
		c.failf("the type %v is not known", o["type"])
	}
}
