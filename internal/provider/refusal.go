package provider

import (
	"errors"
	"net/http"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/model"
)

// A refusal is an error with the provider's own account beside it. That account may hold
// a key, so [Generate] hands on only the public error.
type refusal struct {
	public *model.Error
	fault  *Fault
}

func (r *refusal) Error() string { return r.public.Message }

func (r *refusal) Unwrap() error { return r.public }

// A blame is what a refusal suggests about the request's files.
type blame int

const (
	blamesNoFile  blame = iota
	blamesNothing       // it gives no cause, so a file may be one
	blamesContent       // of some file
	blamesKind          // the server takes no file of some kind
	blamesSize          // of the request, or the number of its files
)

// These only choose which files to try without. No file is given up unless the same
// request then succeeds.
var (
	namesImage    = lazy.Regexp(`(?i)image|vision\b|multi-?modal|\b(png|jpe?g|gif|webp)\b`)
	namesDocument = lazy.Regexp(`(?i)pdf|\bdocument(s|_url)?\b|\b(input_)?file(s|_data)?\b`)
	namesMedia    = lazy.Regexp(`(?i)\bmedia|mime|base64|attachment|inline_?data|audio|video`)
	namesKind     = lazy.Regexp(`(?i)unknown variant|content\W* must be a string|not a multi-?modal|` +
		`(not|n't|that) support (image inputs?|images|vision|multi-?modal|pdf input|file (input|content)|documents)|` +
		`(image_url|images|(image|file|pdf|document) inputs?)\W* (is|are) (not|only) supported`)
	namesSize = lazy.Regexp(`(?i)too many (images|files|documents)|(at most|up to|maximum of|more than) \d+ (image|file|document|pdf)|` +
		`(request|payload|body|entity)( size)? (is )?(too large|exceeds)|context (length|window|size)|too long|many-image`)
	// namesBadFile is what it takes under a status that an outage has too.
	namesBadFile    = lazy.Regexp(`(?i)(decod|pars|process|read|load|invalid|unsupported|corrupt|unknown|identify)\w*\W+(\w+\W+)?(image|pdf)|(image|pdf)\W+(\w+\W+){0,2}(invalid|corrupt|too large|unknown format)`)
	namesOtherCause = lazy.Regexp(`(?i)tool|function|schema|temperature|top_[pk]|tokens|thinking|reasoning|signature|\bmodel\b|api.key`)
)

func (r *refusal) words() string { return r.fault.Error() + " " + string(r.fault.Details) }

func (r *refusal) blame() blame {
	words, status := r.words(), r.public.Status
	namesFile := namesImage().MatchString(words) || namesDocument().MatchString(words) || namesMedia().MatchString(words)
	invalid := status == http.StatusBadRequest || status == http.StatusUnsupportedMediaType || status == http.StatusUnprocessableEntity
	// A stream reports its errors under 200. OpenRouter answers 404 when no model behind it
	// takes images, and local servers answer 500.
	mayBeInvalid := status == http.StatusOK || status == http.StatusNotFound || status == http.StatusInternalServerError
	switch {
	case r.fault.outOfCredit():
		return blamesNoFile
	case status == http.StatusRequestEntityTooLarge, r.fault.contentAdvice() == shorten:
		return blamesSize
	case !invalid && (!mayBeInvalid || !namesKind().MatchString(words) && !namesBadFile().MatchString(words)):
		return blamesNoFile
	case namesKind().MatchString(words):
		return blamesKind
	case namesSize().MatchString(words):
		return blamesSize
	case namesFile:
		return blamesContent
	case namesOtherCause().MatchString(words), r.fault.contentAdvice() != "":
		return blamesNoFile
	}
	return blamesNothing
}

// IsUnexplained reports whether err refuses a request as invalid without naming a known cause.
func IsUnexplained(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.blame() == blamesNothing
}
