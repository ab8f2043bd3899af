package openai_test

import (
	"testing"

	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

func TestFilesInAResult(t *testing.T) {
	req := after(t, hello, modeltest.Calls(model.Call{ProviderID: "a", Name: "f", Args: "{}"}))
	req.Messages[2].Parts[0].Result.Files = []model.File{
		{MediaType: "image/png"},
		{MediaType: "Image/PNG; x=1", Data: []byte("png")},
		{MediaType: "application/pdf", Data: []byte("pdf")},
	}
	const note = `\n[The file \"unnamed\" (image/png, 0 bytes) is left out: it is empty.]\n`
	f := serve(t, 200, either)

	mustAsk(t, f.model(onResponses), req)
	wantJSON(t, f.sent(t)[2:], `[{"type":"function_call_output","call_id":"a","output":[
		{"type":"input_text","text":"`+note+`"},
		{"type":"input_image","detail":"auto","image_url":"data:image/png;base64,cG5n"},
		{"type":"input_file","filename":"document.pdf","file_data":"data:application/pdf;base64,cGRm"}]}]`)

	mustAsk(t, f.model(onChat), req)
	wantJSON(t, f.sent(t)[2:], `[{"role":"tool","tool_call_id":"a","content":"`+note+`\n[This result's files follow in a user message.]"},
		{"role":"user","content":[
		{"type":"text","text":"These files are the output of the tool call a, not from the user:"},
		{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}},
		{"type":"file","file":{"filename":"document.pdf","file_data":"data:application/pdf;base64,cGRm"}}]}]`)
}

func TestFilesInInput(t *testing.T) {
	with := func(file model.File) model.Request {
		return model.Request{Messages: []model.Message{{Role: model.User, Parts: []model.Part{{Text: "Read."}, {File: &file}}}}}
	}
	f := serve(t, 200, either)
	for _, on := range []maker{onChat, onResponses} {
		mustAsk(t, f.model(on), with(model.File{Name: "a.txt", MediaType: "text/plain; charset=utf-8", Data: []byte("a\xff")}))
		wantJSON(t, f.sent(t), `[{"role":"user","content":"Read.\n[Start of the file \"a.txt\" (text/plain, 4 bytes)]\na\ufffd\n[End of the file]\n"}]`)
	}
}
