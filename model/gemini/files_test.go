package gemini_test

import (
	"testing"

	"github.com/signoff-go/signoff/model"
)

var (
	picture = model.File{MediaType: "image/png", Data: []byte("png")}
	archive = model.File{Name: "a.zip", MediaType: "application/zip", Data: []byte("zip")}
)

const inlinePicture = `{"inlineData":{"data":"cG5n","mimeType":"image/png"}}`

func showing(f model.File) model.Request {
	return model.Request{Messages: []model.Message{{Role: model.User, Parts: []model.Part{{Text: "look"}, {File: &f}}}}}
}

func TestAUsersFileIsSent(t *testing.T) {
	contains(t, sent(t, current, showing(picture)), `[{"text":"look"},`+inlinePicture+`]`)
	contains(t, sent(t, current, showing(model.File{MediaType: "Application/JSON; charset=utf-8", Data: []byte("1")})), `"mimeType":"text/plain"`)
	contains(t, sent(t, current, showing(model.File{MediaType: "audio/wav", Data: []byte("1")})), `"mimeType":"audio/wav"`)
}

func TestAResultsFileNeverStopsARun(t *testing.T) {
	result := model.Result{Text: "shot", Files: []model.File{archive, picture, {MediaType: "image/png"}}}
	req := model.Request{Messages: answered(calls(model.Call{Name: "snap"}), result)}
	const response = `"response":{"output":"shot\n[The file \"a.zip\" (application/zip, 3 bytes) is left out: its type cannot be shown to you.]\n` +
		`\n[The file \"unnamed\" (image/png, 0 bytes) is left out: it is empty.]\n"}}}],"role":"user"}`
	contains(t, sent(t, current, req), `"parts":[`+inlinePicture+`],`+response+`]`)
	contains(t, sent(t, older, req), response+`,{"parts":[{"text":"Files from result 1 (snap), not from the user:"},`+inlinePicture+`]`)
}

func TestOlderFilesMakeRoomForNewer(t *testing.T) {
	history := answered(calls(model.Call{Name: "a"}, model.Call{Name: "b"}),
		model.Result{Files: []model.File{{Name: "old", MediaType: "image/png", Data: make([]byte, 13_999_999)}}},
		model.Result{Files: []model.File{picture}})
	contains(t, sent(t, current, model.Request{Messages: history}), `(image/png, 13999999 bytes) is left out: newer files have taken its room`, inlinePicture)
}
