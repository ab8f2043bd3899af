package journal

import (
	"bytes"
	stdjson "encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"
)

// fill sets every field of a value, so that a new one is tested without being named here.
func fill(t *testing.T, v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(86400000)
	case reflect.Uint8:
		v.SetUint(255)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), text)
		fill(t, v.Index(1), text)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, key := range []string{"", "a", "a b", "a\n", `a"`, "\uffff", "😀", text} {
			value := reflect.New(v.Type().Elem()).Elem()
			fill(t, value, text)
			v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC)))
			return
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(t, value, text)
			}
		}
	default:
		t.Fatalf("an event holds a %s, which another encoder may not keep", v.Type())
	}
}

// descending writes a decoded JSON value with its keys in the opposite of the usual order.
func descending(value any) []byte {
	var items [][]byte
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Backward(slices.Sorted(maps.Keys(value))) {
			items = append(items, slices.Concat(descending(key), []byte(" : "), descending(value[key])))
		}
		return slices.Concat([]byte("{ "), bytes.Join(items, []byte(",\n")), []byte("}"))
	case []any:
		for _, item := range value {
			items = append(items, descending(item))
		}
		return slices.Concat([]byte("[ "), bytes.Join(items, []byte(",\t")), []byte("]"))
	}
	text, _ := stdjson.Marshal(value)
	return text
}

func FuzzRespellUndoesAnotherEncoder(f *testing.F) {
	for _, text := range []string{"plain", "<é> & \u2028 \x00 \x7f \b 😀 /", `\`, `\",{"null":[`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var e Event
		fill(t, reflect.ValueOf(&e).Elem(), Clean(text))
		want, err := encode(&e)
		if err != nil {
			t.Fatal(err)
		}
		var value any
		if err := stdjson.Unmarshal(want, &value); err != nil {
			t.Fatal(err)
		}
		got, err := respell(descending(value), shapeOf(reflect.TypeFor[Event]()))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("got  %s (%v)\nwant %s", got, err, want)
		}
	})
}
