package provider

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// Merge puts the members of extra, a JSON object, into body. Where both hold an
// object, those are merged in turn; null removes a member, and any other value
// replaces it. Objects inside body are copied, not changed. Extra's tools are the
// provider's own, and join the agent's.
func Merge(body Object, extra []byte) error {
	if len(bytes.TrimSpace(extra)) == 0 {
		return nil
	}
	declared, err := Encode(body["tools"])
	if err != nil {
		return err
	}
	delete(body, "tools")
	if err := merge(body, extra); err != nil {
		return err
	}
	var own []jsontext.Value
	if Decode(declared, &own) == nil && len(own) > 0 {
		body["tools"] = append(own, Member[[]jsontext.Value](body, "tools")...)
	}
	return nil
}

func merge(body Object, extra []byte) error {
	var members map[string]jsontext.Value
	if Decode(extra, &members) != nil {
		// The decoder's error could quote a secret.
		return errors.New("the extra settings are not a JSON object")
	}
	for name, value := range members {
		switch value.Kind() {
		case 'n':
			delete(body, name)
		case '{':
			own, err := Encode(body[name])
			if err != nil {
				return err
			}
			var inner Object
			if jsontext.Value(own).Kind() != '{' || Decode(own, &inner) != nil {
				body[name] = value
				continue
			}
			if err := merge(inner, value); err != nil {
				return err
			}
			body[name] = inner
		default:
			body[name] = value
		}
	}
	return nil
}
