package args

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CheckHas reports a property, at any depth, that a Go type's schema has and s lacks. Case
// does not count, as in encoding/json. Where s lists no properties, it may have any.
func (s *Schema) CheckHas(goType *Schema) error {
	return checkHas(schemas{s.root}, schemas{goType.root}, "")
}

func checkHas(offered, wanted schemas, path string) error {
	has, wants := propertiesOf(throughLists(offered)), propertiesOf(throughLists(wanted))
	if len(has) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(wants)) {
		var found schemas
		for name, property := range has {
			if strings.EqualFold(name, key) {
				found = append(found, property...)
			}
		}
		if found == nil {
			return fmt.Errorf("%q is none of the arguments (%s)", join(path, key), strings.Join(slices.Sorted(maps.Keys(has)), ", "))
		}
		if err := checkHas(found, wants[key], join(path, key)); err != nil {
			return err
		}
	}
	return nil
}
