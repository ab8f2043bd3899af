package mcpclient

import (
	"bytes"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// largeResult is the size above which a result is not handed to the SDK.
const largeResult = 1 << 20

// standIn returns a small answer for the SDK to read in place of msg, or nil if it is to
// read msg itself. Once x, which may be nil, has taken a result, the SDK would only make
// several more copies of it for a reading that nobody uses.
func standIn(x *exchange, msg jsonrpc.Message) *jsonrpc.Response {
	res, isAnswer := msg.(*jsonrpc.Response)
	if x == nil || !isAnswer || len(res.Result) <= largeResult {
		return nil
	}
	if x.method != "tools/call" && x.method != "resources/read" && x.method != "prompts/get" {
		return nil
	}
	return &jsonrpc.Response{ID: res.ID, Result: json.RawMessage("{}")}
}

// A lineBuffer gathers a line from its pieces. Unlike a slice that grows, it copies a long
// line only once more, and keeps no room for it afterwards.
type lineBuffer struct {
	pieces [][]byte
	size   int
}

func (b *lineBuffer) add(piece []byte) {
	b.pieces = append(b.pieces, bytes.Clone(piece))
	b.size += len(piece)
}

// take returns the line, which is then the caller's, and empties the buffer.
func (b *lineBuffer) take() []byte {
	pieces := b.pieces
	*b = lineBuffer{}
	if len(pieces) == 1 {
		return pieces[0]
	}
	return bytes.Join(pieces, nil)
}
