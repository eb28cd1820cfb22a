// Package traffic words a program's requests for a client, whichever runtime made them:
// their bodies, headers and messages, and a list without a dev server's scripts.
package traffic

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"stepgate/adapter/protocol"
)

const (
	defaultBodyChars = 4000
	// maxUnaskedBase64 is the longest binary body that is given without a
	// max_chars to match. Base64 is never cut, and a video would flood the client.
	maxUnaskedBase64 = 256 << 10
)

// Body gives bytes as text if they are UTF-8, and else in base64.
func Body(args protocol.BodyArgs, data []byte) protocol.Body {
	if utf8.Valid(data) {
		return TextBody(args, string(data))
	}
	return BinaryBody(args, base64.StdEncoding.EncodeToString(data))
}

// NoBody gives the reason that there is no body.
func NoBody(args protocol.BodyArgs, reason string) protocol.Body {
	return protocol.Body{RequestID: args.RequestID, Error: reason}
}

// TextBody gives the part of a text that was asked for.
func TextBody(args protocol.BodyArgs, text string) protocol.Body {
	extent := &protocol.BodyExtent{TotalLength: utf8.RuneCountInString(text)}
	text = text[bytesOf(text, args.Offset):]
	limit := cmp.Or(args.MaxChars, defaultBodyChars)
	if left := extent.TotalLength - args.Offset - limit; left > 0 {
		extent.TruncatedAt = new(args.Offset + limit)
		text = fmt.Sprintf("%s…(+%d chars)", text[:bytesOf(text, limit)], left)
	}
	return protocol.Body{RequestID: args.RequestID, Body: &text, BodyExtent: extent}
}

// bytesOf returns the size of the first characters of a text.
func bytesOf(text string, chars int) int {
	for offset := range text {
		if chars--; chars < 0 {
			return offset
		}
	}
	return len(text)
}

// BinaryBody gives all of a body in base64, or none.
func BinaryBody(args protocol.BodyArgs, encoded string) protocol.Body {
	if len(encoded) > max(args.MaxChars, maxUnaskedBase64) {
		return NoBody(args, fmt.Sprintf("the body is binary, and too long to give unasked. To get all its base64, call again with max_chars=%d", len(encoded)))
	}
	return protocol.Body{
		RequestID: args.RequestID, Body: &encoded,
		BodyExtent: &protocol.BodyExtent{Base64Encoded: new(true), TotalLength: len(encoded)},
	}
}
