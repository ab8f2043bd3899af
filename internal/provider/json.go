package provider

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// AsReceived lets whatever a provider wrote pass through undisturbed. Whether
// a call's arguments are sound is for the gate to judge.
var AsReceived = json.JoinOptions(
	json.Deterministic(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.PreserveRawStrings(true),
)

// Encode writes JSON with sorted keys, and raw members as they are.
func Encode(v any) ([]byte, error) { return json.Marshal(v, AsReceived) }

// Decode reads JSON as leniently as [AsReceived] says.
func Decode(data []byte, v any) error { return json.Unmarshal(data, v, AsReceived) }

// An Object is a JSON object to send. Members that came from elsewhere stay
// raw, as [jsontext.Value], so numbers keep every digit.
type Object map[string]any

// UnmarshalJSON keeps each member raw.
func (o *Object) UnmarshalJSON(data []byte) error {
	var members map[string]jsontext.Value
	err := Decode(data, &members)
	*o = Object{}
	for name, value := range members {
		(*o)[name] = value
	}
	return err
}

// Member decodes a raw member that is known to be sound, if it is there.
func Member[T any](o Object, name string) T {
	var v T
	if raw, ok := o[name].(jsontext.Value); ok {
		_ = Decode(raw, &v)
	}
	return v
}

// Loose is a string for which some vendors send another kind of value.
type Loose string

// UnmarshalJSON reads null as empty and any other non-string as its JSON text.
func (l *Loose) UnmarshalJSON(data []byte) error {
	if Decode(data, (*string)(l)) != nil {
		*l = Loose(data)
	}
	return nil
}
