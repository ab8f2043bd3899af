package conformance

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model"
)

var (
	files = []model.File{
		{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n\x00\xff\xfe")},
		{Name: "bill.pdf", MediaType: "application/pdf", Data: []byte("%PDF-1.7\n\xff")},
		{Name: "rows.csv", MediaType: "text/csv", Data: []byte("café,2")},
	}
	oddFile = model.File{Name: "thing.odd", MediaType: "application/x-odd", Data: []byte{0, 0xff}}
)

func TestFiles(t *testing.T) {
	everywhere(t, map[string]func(*scene){
		"in input": func(s *scene) {
			s.script(turn(call("a", "pay", one)))
			s.do(signoff.Request{History: inputWith(files...)})
			s.approve(1)
			s.wantTold(one)
			s.wantFiles(s.sent().Messages[:1])
		},
		"in a result": func(s *scene) {
			s.script(turn(), turn(call("c", "pay", three)))
			s.do(signoff.Request{History: resultWith(files...)})
			s.approve(1)
			s.wantTold("Attached.", "Sent.", three)
			s.wantFiles(s.sent().Messages[2:])
		},
		"of an odd type in input": func(s *scene) {
			err := s.try(signoff.Request{History: inputWith(oddFile)})
			if e, ok := errors.AsType[*model.Error](err); !ok || !e.Permanent || !strings.Contains(e.Message, oddFile.MediaType) {
				s.Errorf("got %v, want a permanent error that names the type", err)
			}
		},
		"of an odd type in a result": func(s *scene) {
			s.do(signoff.Request{History: resultWith(oddFile)})
			s.wantTold("Attached.", "Sent.")
			if text, sent := contents(s.sent().Messages); sent != nil || !strings.Contains(text, oddFile.MediaType) {
				s.Errorf("sent %q and %v, want a note that names the type", text, sent)
			}
		},
	})
}

func inputWith(files ...model.File) []model.Message {
	m := model.Text(model.User, "Look.")
	for _, f := range files {
		m.Parts = append(m.Parts, model.Part{File: &f})
	}
	return []model.Message{m}
}

// resultWith puts the files in the first of two results, which nothing may part.
func resultWith(files ...model.File) []model.Message {
	return []model.Message{
		model.Text(model.User, "Fetch."),
		turn(call("a", "mail", one), call("b", "mail", two)).Message,
		{Role: model.Tool, Parts: []model.Part{
			{Result: &model.Result{CallID: "a", Text: "Attached.", Files: files}},
			{Result: &model.Result{CallID: "b", Text: "Sent."}},
		}},
	}
}

func contents(messages []model.Message) (text string, files []model.File) {
	for _, m := range messages {
		for _, p := range m.Parts {
			text += p.Text
			if p.File != nil {
				files = append(files, *p.File)
			}
			if p.Result != nil {
				text, files = text+p.Result.Text, append(files, p.Result.Files...)
			}
		}
	}
	return text, files
}

// wantFiles lets a text file arrive as text, or under another text type.
func (s *scene) wantFiles(messages []model.Message) {
	s.Helper()
	text, sent := contents(messages)
	for _, want := range files {
		isText := strings.HasPrefix(want.MediaType, "text/")
		same := func(f model.File) bool {
			return bytes.Equal(f.Data, want.Data) && (isText || f.MediaType == want.MediaType)
		}
		if inline := isText && strings.Contains(text, string(want.Data)); !inline && !slices.ContainsFunc(sent, same) {
			s.Errorf("the %s file is not in %q or %v", want.MediaType, text, sent)
		}
	}
}
