package dapconn

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

const (
	// A failure's text of more than longFailureBytes is cut to maxFailureChars, which
	// keeps it below the size of an answer whatever its characters.
	longFailureBytes = 8000
	maxFailureChars  = 5000
)

func (c *Conn) respond(to Message, body any, err error) {
	var encoded json.RawMessage
	if err == nil {
		if encoded, err = wire.Encode(body); err == nil && len(encoded) > wire.MaxFrameBytes-letterBytes {
			err = protocol.Errorf(protocol.CodeLimitExceeded, "the answer is larger than the limit of %d MB; ask for a part of it", wire.MaxFrameBytes>>20)
		}
	}
	response := message{Type: "response", Command: to.Command, Outcome: &wire.Outcome{RequestSeq: to.Seq, Success: err == nil}, Body: optional(encoded)}
	if err != nil {
		response.Reason, response.Body = describeFailure(err, c.handler.Order(to.Command)&OpensSession != 0)
	}
	c.outbox.send(letter{message: response, bytes: len(encoded)})
}

// standardReasons holds the protocol's fixed words, which clients act on.
var standardReasons = map[protocol.Code]string{protocol.CodeCancelled: "cancelled", protocol.CodeNotPaused: "notStopped"}

// literally keeps a client from filling in what only looks like one of a format's variables.
var literally = strings.NewReplacer("{code}", "{_}code}", "{_}", "{_}_}")

// describeFailure returns the message and the body of a failed response.
func describeFailure(err error, showUser bool) (string, dap.ErrorResponseBody) {
	code, text := cmp.Or(errcode.Of(err), protocol.CodeInternal), errcode.Message(err)
	if len(text) > longFailureBytes {
		text = values.Truncate(text, maxFailureChars)
	}
	failure := &dap.ErrorMessage{
		// Each kind of failure is to have a number of its own, which stays the same from release to release.
		Id:     int(crc32.ChecksumIEEE([]byte(code)) >> 1),
		Format: literally.Replace(text), Variables: map[string]string{"code": string(code)}, ShowUser: showUser,
	}
	if failure.Format != text {
		failure.Variables["_"] = "{"
	}
	return cmp.Or(standardReasons[code], text), dap.ErrorResponseBody{Error: failure}
}
