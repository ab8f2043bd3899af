package openid

import (
	"encoding/hex"
	"testing"

	"github.com/signoff-go/signoff/internal/server/company"
)

// Ledgers of format 2 hold refresh tokens that were sealed like this one. Never change it.
func TestAStoredRefreshTokenOpens(t *testing.T) {
	client := New(company.OIDC{Issuer: "https://login.example", ClientID: "signoff", ClientSecret: "a secret for this test alone"})
	sealed, err := hex.DecodeString("c07fcc73db4adec4c557d544d27b13226cec9f1594bc398cf440d16f72c7338cc4c3bd8f4792f138538727117c")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := client.unseal(sealed, "42"); got != "the refresh token" {
		t.Errorf("got %q, %v", got, err)
	}
}
