package conformance

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model"
)

var (
	files = []model.File{
		{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n\x00\xff\xfe")},
		{Name: "bill.pdf", MediaType: "application/pdf", Data: []byte("%PDF-1.7\n\xff")},
		{Name: "rows.csv", MediaType: "text/csv", Data: []byte("café,2")},
		{MediaType: "Application/JSON; charset=utf-8", Data: []byte(`{"total":7}`)},
		{MediaType: "application/x-yaml", Data: []byte("total: 8")},
		{MediaType: "image/svg+xml", Data: []byte("<svg/>")},
	}
	gif     = model.File{MediaType: "image/gif", Data: []byte("GIF89a")}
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
		"of any type beside an approval": func(s *scene) {
			s.start(turn(call("a", "pay", one)))
			s.do(signoff.Request{Prompt: "See.", Decisions: s.run.ApproveAll(), Files: []model.File{
				oddFile, gif, {MediaType: "application/zip", Data: []byte("PK")}, {MediaType: "audio/wav", Data: []byte("RIFF")},
			}})
			s.wantRan("pay" + one)
			s.wantTold(one)
			text, sent := contents(s.sent().Messages)
			if !strings.Contains(text, `[The file "thing.odd" (application/x-odd, 2 bytes) is left out`) || strings.Count(text, "is left out") != 3 || len(sent) != 1 {
				s.Errorf("sent %q and %v, want three notes and either the GIF or the sound", text, sent)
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

func TestAFileOutlastsAChangeOfProvider(t *testing.T) {
	for _, from := range adapters {
		for _, to := range adapters {
			t.Run(from.name+" to "+to.name, func(t *testing.T) {
				s := newScene(t, from, false)
				s.script(turn(call("a", "pay", one)))
				s.do(signoff.Request{History: inputWith(gif, model.File{MediaType: "video/mp4", Data: []byte("mp4")})})
				s.use(to)
				s.approve(1)
				s.wantTold(one)
			})
		}
	}
}

func TestOlderFilesGiveWay(t *testing.T) {
	older := model.File{Name: "older.pdf", MediaType: "application/pdf", Data: make([]byte, 13<<20)}
	newer := model.File{Name: "newer.pdf", MediaType: "application/pdf", Data: older.Data}
	eachAdapter(t, func(t *testing.T, a adapter) {
		bodies := make(chan []byte, 1)
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies <- body
			_, _ = io.WriteString(w, a.emptyTurn)
		})
		if _, err := ask(t, a.model(url, "m"), model.Request{Messages: append(inputWith(older), resultWith(newer)...)}); err != nil {
			t.Fatal(err)
		}
		body := <-bodies
		if len(body) < len(newer.Data) || len(body) > a.maxRequest || !bytes.Contains(body, []byte(`[The file \"older.pdf`)) {
			t.Errorf("sent %d bytes, want the newer file and a note on the older", len(body))
		}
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
		isText := utf8.Valid(want.Data)
		same := func(f model.File) bool {
			return bytes.Equal(f.Data, want.Data) && (isText || f.MediaType == want.MediaType)
		}
		if inline := isText && strings.Contains(text, string(want.Data)); !inline && !slices.ContainsFunc(sent, same) {
			s.Errorf("the %s file is not in %q or %v", want.MediaType, text, sent)
		}
	}
}
