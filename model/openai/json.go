package openai

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// asReceived lets whatever a provider wrote pass through undisturbed. Whether
// a call's arguments are sound is for the gate to judge.
var asReceived = json.JoinOptions(
	json.Deterministic(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.PreserveRawStrings(true),
)

func encode(v any) ([]byte, error) { return json.Marshal(v, asReceived) }

func decode(data []byte, v any) error { return json.Unmarshal(data, v, asReceived) }

// An object is a JSON object to send. Members that came from elsewhere stay
// raw, as [jsontext.Value], so numbers keep every digit.
type object map[string]any

// UnmarshalJSON keeps each member raw.
func (o *object) UnmarshalJSON(data []byte) error {
	var members map[string]jsontext.Value
	err := decode(data, &members)
	*o = object{}
	for name, value := range members {
		(*o)[name] = value
	}
	return err
}

// member decodes a raw member that is known to be sound, if it is there.
func member[T any](o object, name string) T {
	var v T
	if raw, ok := o[name].(jsontext.Value); ok {
		_ = decode(raw, &v)
	}
	return v
}

// loose is a string for which some vendors send another kind of value.
type loose string

// UnmarshalJSON reads null as empty and any other non-string as its JSON text.
func (l *loose) UnmarshalJSON(data []byte) error {
	if decode(data, (*string)(l)) != nil {
		*l = loose(data)
	}
	return nil
}
