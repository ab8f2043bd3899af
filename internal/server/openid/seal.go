package openid

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
)

// ErrSealed means that a refresh token was sealed for another issuer, client or secret.
var ErrSealed = errors.New("the refresh token was kept under another client secret, so the person has to sign in again")

// cipher has a key that follows from the client's secret. Whoever has that and the ledger could
// use a refresh token, and whoever has only the ledger cannot read one.
func (c *Client) cipher() cipher.AEAD {
	// None of these can fail with a key of this length.
	key, _ := hkdf.Key(sha256.New, []byte(c.settings.ClientSecret), []byte(c.settings.Issuer), "signoff refresh tokens of "+c.settings.ClientID, 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func (c *Client) seal(refreshToken, subject string) []byte {
	return c.cipher().Seal(nil, nil, []byte(refreshToken), []byte(subject))
}

func (c *Client) unseal(sealed []byte, subject string) (string, error) {
	plain, err := c.cipher().Open(nil, nil, sealed, []byte(subject))
	if err != nil {
		return "", ErrSealed
	}
	return string(plain), nil
}
