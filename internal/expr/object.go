package expr

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/signoff-go/signoff/internal/args"
)

// An object is one of a call's arguments, or all of them. Looking for a field that it spells
// in another case is an error: the field would seem absent, and yet a tool that ignores case
// would read it.
type object struct {
	traits.Mapper
	// spellings holds its keys, by their folded form.
	spellings map[string][]string
}

func newObject(fields map[ref.Val]ref.Val) *object {
	o := &object{Mapper: types.NewRefValMap(types.DefaultTypeAdapter, fields), spellings: map[string][]string{}}
	for key := range fields {
		name := string(key.(types.String))
		folded := args.Fold(name)
		o.spellings[folded] = append(o.spellings[folded], name)
	}
	return o
}

// misspelt returns an error, or nil if the object has the key in no other case.
func (o *object) misspelt(key ref.Val) ref.Val {
	name, ok := key.(types.String)
	if !ok {
		return nil
	}
	for _, spelling := range o.spellings[args.Fold(string(name))] {
		if spelling != string(name) {
			return types.NewErr("the arguments spell %.60q as %.60q, which the tool may take for it", string(name), spelling)
		}
	}
	return nil
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	if err := o.misspelt(key); err != nil {
		return err, false
	}
	return o.Mapper.Find(key)
}

func (o *object) Get(key ref.Val) ref.Val {
	if err := o.misspelt(key); err != nil {
		return err
	}
	return o.Mapper.Get(key)
}

func (o *object) Contains(key ref.Val) ref.Val {
	if err := o.misspelt(key); err != nil {
		return err
	}
	return o.Mapper.Contains(key)
}
