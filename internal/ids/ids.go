// Package ids makes random ids, and the hashes under which things are stored.
package ids

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
)

var lowerCase = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

// Sum hashes a list of strings, such that no other list has the same sum. It returns 32
// characters (160 bits). Sums are stored, so they must never change.
func Sum(fields ...string) string {
	text := make([]byte, 0, 512)
	for _, field := range fields {
		text = append(binary.BigEndian.AppendUint64(text, uint64(len(field))), field...)
	}
	sum := sha256.Sum256(text)
	return lowerCase.EncodeToString(sum[:20])
}

// Length is that of an id after its kind: 100 bits.
const Length = 20

// New returns a random id such as "run_…".
func New(kind string) string {
	var random [Length*5/8 + 3]byte // whole groups of five bytes, which need no padding
	_, _ = rand.Read(random[:])     // it never fails
	id := lowerCase.AppendEncode(append(append(make([]byte, 0, 64), kind...), '_'), random[:])
	return string(id[:len(kind)+1+Length])
}
