package anthropic

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/internal/sse"
)

var errUnfinished = errors.New("the stream ended before the reply did")

type event struct {
	Type    string          `json:"type"`
	Message response        `json:"message"`
	Index   int             `json:"index"`
	Block   provider.Object `json:"content_block"`
	Delta   jsontext.Value  `json:"delta"`
	Usage   usage           `json:"usage"`
}

// A stream gathers a response from its events.
type stream struct {
	response
	drafts []*draft
	say    func(string)
}

func readStream(events *sse.Reader, say func(string)) (response, error) {
	s := stream{say: say}
	for {
		next, err := events.Next()
		if errors.Is(err, io.EOF) {
			return response{}, errUnfinished
		}
		if err != nil {
			return response{}, readError{err}
		}
		data := next.Data
		if next.Type == "ping" || len(bytes.TrimSpace(data)) == 0 {
			continue
		}
		var e event
		err = provider.Decode(data, &e)
		e.Type = cmp.Or(e.Type, next.Type)
		switch {
		case e.Type == "error":
			return response{}, cmp.Or(provider.FindFault(0, data), provider.ReadFault(data), &provider.Fault{})
		case err != nil:
			return response{}, fmt.Errorf("an event of the stream is malformed: %w", err)
		case e.Type == "message_stop":
			return s.finish()
		}
		if err := s.apply(e); err != nil {
			return response{}, fmt.Errorf("the stream's %s is malformed: %w", e.Type, err)
		}
	}
}

func (s *stream) apply(e event) error {
	switch e.Type {
	case "message_start":
		if s.drafts != nil {
			return errors.New("it comes in the middle of a message")
		}
		s.Usage = e.Message.Usage
	case "message_delta":
		// The counts are totals so far, and those that did not change may be null.
		s.Usage.Input = cmp.Or(e.Usage.Input, s.Usage.Input)
		s.Usage.CacheWrite = cmp.Or(e.Usage.CacheWrite, s.Usage.CacheWrite)
		s.Usage.CacheRead = cmp.Or(e.Usage.CacheRead, s.Usage.CacheRead)
		s.Usage.Output = cmp.Or(e.Usage.Output, s.Usage.Output)
		var end response
		err := provider.Decode(e.Delta, &end)
		s.StopReason, s.StopDetails = cmp.Or(end.StopReason, s.StopReason), cmp.Or(end.StopDetails, s.StopDetails)
		return err
	case "content_block_start":
		if e.Index != len(s.drafts) || e.Block == nil {
			return fmt.Errorf("block %d was due", len(s.drafts))
		}
		s.drafts = append(s.drafts, &draft{block: e.Block, texts: map[string][]byte{}})
		if kind(e.Block) == "text" {
			s.say(provider.Member[string](e.Block, "text"))
		}
	case "content_block_delta", "content_block_stop":
		if e.Index < 0 || e.Index >= len(s.drafts) {
			return fmt.Errorf("block %d has not started", e.Index)
		}
		if e.Type == "content_block_delta" {
			return s.drafts[e.Index].extend(e.Delta, s.say)
		}
		s.drafts[e.Index].closed = true
	}
	return nil
}

func (s *stream) finish() (response, error) {
	for i, d := range s.drafts {
		if s.modelStopped() && !d.closed {
			return response{}, errUnfinished
		}
		block, err := d.encode(d.closed && (s.modelStopped() || i < len(s.drafts)-1))
		if err != nil {
			return response{}, err
		}
		s.Content = append(s.Content, block)
	}
	err := s.check()
	return s.response, err
}

// A draft is a block whose pieces are arriving.
type draft struct {
	block     provider.Object
	texts     map[string][]byte // by member
	input     []byte
	citations []jsontext.Value
	closed    bool
}

func (d *draft) extend(data []byte, say func(string)) error {
	var delta map[string]jsontext.Value
	if err := provider.Decode(data, &delta); err != nil {
		return err
	}
	for name, value := range delta {
		var piece string
		switch {
		case name == "type", value.Kind() == 'n':
		case name == "citation":
			d.citations = append(d.citations, value)
		case provider.Decode(value, &piece) != nil:
			d.block[name] = value
		case name == "partial_json":
			d.input = append(d.input, piece...)
		default:
			// Text, thinking and signatures all extend the member of their name.
			d.texts[name] = append(d.texts[name], piece...)
			if name == "text" && kind(d.block) == "text" {
				say(piece)
			}
		}
	}
	return nil
}

// encode returns the block. An input that is not an object becomes a string,
// which [parts] reads as the text that the model wrote.
func (d *draft) encode(whole bool) (jsontext.Value, error) {
	for name, text := range d.texts {
		d.block[name] = provider.Member[string](d.block, name) + string(text)
	}
	if d.citations != nil {
		d.block["citations"] = append(provider.Member[[]jsontext.Value](d.block, "citations"), d.citations...)
	}
	// A call starts with {} for its input, which stands only if the call is whole.
	if len(d.input) == 0 && (whole || d.block["input"] == nil) {
		return provider.Encode(d.block)
	}
	if input := jsontext.Value(d.input); input.Kind() != '{' || !input.IsValid(provider.AsReceived) {
		d.block["input"] = string(d.input)
		return provider.Encode(d.block)
	}
	// The encoder would respace the input.
	delete(d.block, "input")
	rest, err := provider.Encode(d.block)
	return fmt.Appendf(nil, `%s,"input":%s}`, bytes.TrimSuffix(rest, []byte("}")), d.input), err
}
