package process_test

import (
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/process"
)

func TestADescriptionBindsSettingsButNotCredentials(t *testing.T) {
	describe := func(env string) string {
		return process.Describe([]string{"pay"}, "/srv", strings.Split(env, "|"), process.Secrets{"hunter2", "hunter3"})
	}
	for _, tc := range []struct {
		before, after string
		same          bool
	}{
		{"MODE=test", "MODE=live", false},
		{"MODE=test", "MODE=test|MODE=live", false},
		{"DB=postgres://me:pw@test/shop", "DB=postgres://me:pw@live/shop", false},
		{"A=1|B=2", "B=2|A=1", true},
		{"SHOP_TOKEN=old", "SHOP_TOKEN=new", true},
		{"LOGIN=hunter2", "LOGIN=hunter3", true},
		{"DB=postgres://me:old@live/shop", "DB=postgres://me:new@live/shop", true},
		{"DB=password=old host=live", "DB=password=new host=live", true},
	} {
		if before, after := describe(tc.before), describe(tc.after); (before == after) != tc.same {
			t.Errorf("%s gives %s, and %s gives %s", tc.before, before, tc.after, after)
		}
	}
}
