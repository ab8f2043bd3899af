package hook

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// These edits leave the rest of a file byte for byte. Package hujson's own formatting would indent it
// anew, and add trailing commas that the agents refuse.

// parsed takes JSON that this package has written.
func parsed(text []byte) hujson.Value {
	value, _ := hujson.Parse(text)
	return value
}

func arrayAt(v *hujson.Value, pointer string) *hujson.Array {
	found := v.Find(pointer)
	if found == nil {
		return nil
	}
	array, _ := found.Value.(*hujson.Array)
	return array
}

// child returns the member of an object that is at some depth. If there is none, it adds an empty one.
func child[T *hujson.Object | *hujson.Array](parent *hujson.Value, key, empty string, depth int) (*hujson.Value, error) {
	if parent.Find("/"+key) == nil {
		addMember(parent, key, parsed([]byte(empty)), depth)
	}
	found := parent.Find("/" + key)
	if _, fits := found.Value.(T); !fits {
		return nil, fmt.Errorf("%q is not written like %s; mend it first", key, empty)
	}
	return found, nil
}

func newLine(depth int) hujson.Extra { return hujson.Extra("\n" + strings.Repeat("  ", depth)) }

// makeRoom returns what goes before a new last item, given what stood before the closing bracket. A
// comment there stays with the item that it followed.
func makeRoom(closing *hujson.Extra, depth int) hujson.Extra {
	comments := bytes.TrimRight(*closing, " \t\r\n")
	space := (*closing)[len(comments):]
	if *closing = space; !bytes.Contains(space, []byte("\n")) {
		*closing = newLine(depth)
	}
	return slices.Concat(comments, newLine(depth+1))
}

func addMember(parent *hujson.Value, key string, value hujson.Value, depth int) {
	o := parent.Value.(*hujson.Object)
	value.BeforeExtra = hujson.Extra(" ")
	name := hujson.Value{BeforeExtra: makeRoom(&o.AfterExtra, depth), Value: hujson.String(key)}
	o.Members = append(o.Members, hujson.ObjectMember{Name: name, Value: value})
}

func addElement(list *hujson.Array, value hujson.Value, depth int) {
	value.BeforeExtra = makeRoom(&list.AfterExtra, depth)
	list.Elements = append(list.Elements, value)
}

// keepComments moves the comments that stood before a removed item to what follows it.
func keepComments(removed hujson.Extra, next *hujson.Extra) {
	comments := bytes.TrimRight(removed, " \t\r\n")
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")) {
		comments = removed // with the end of its line
	}
	*next = slices.Concat(comments, *next)
}

func removeElement(list *hujson.Array, i int) {
	next := &list.AfterExtra
	if i+1 < len(list.Elements) {
		next = &list.Elements[i+1].BeforeExtra
	}
	keepComments(list.Elements[i].BeforeExtra, next)
	list.Elements = slices.Delete(list.Elements, i, i+1)
	if i > 0 && i == len(list.Elements) {
		dropTrailingComma(&list.Elements[i-1], next)
	}
}

// dropTrailingComma is for an item that has become the last. Package hujson writes a comma after
// that if anything stands between it and its comma.
func dropTrailingComma(last *hujson.Value, closing *hujson.Extra) {
	*closing, last.AfterExtra = slices.Concat(last.AfterExtra, *closing), nil
}

// removeIfEmpty removes a member that holds nothing, not even a comment, and reports whether it did.
func removeIfEmpty(parent *hujson.Value, key string) bool {
	o := parent.Value.(*hujson.Object)
	i := slices.IndexFunc(o.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == key })
	if len(bytes.Trim(o.Members[i].Value.Pack(), "[]{} \t\r\n")) > 0 {
		return false
	}
	next := &o.AfterExtra
	if i+1 < len(o.Members) {
		next = &o.Members[i+1].Name.BeforeExtra
	}
	keepComments(o.Members[i].Name.BeforeExtra, next)
	o.Members = slices.Delete(o.Members, i, i+1)
	if i > 0 && i == len(o.Members) {
		dropTrailingComma(&o.Members[i-1].Value, next)
	}
	return true
}
