package sdks

import (
	"os"
	"strings"
	"testing"
)

func TestTheMainModuleRequiresNoSDK(t *testing.T) {
	t.Parallel()
	goMod, err := os.ReadFile("../../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	for _, sdk := range []string{"github.com/openai/openai-go", "github.com/anthropics/anthropic-sdk-go", "google.golang.org/genai"} {
		if strings.Contains(string(goMod), sdk) {
			t.Errorf("signoff's go.mod requires %s, which only this module may", sdk)
		}
	}
}
