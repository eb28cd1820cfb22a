package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

const (
	defaultBodyChars = 4000
	// maxUnaskedBase64 is the longest binary body that is given without a
	// max_chars to match. Base64 is never cut, and a video would flood the client.
	maxUnaskedBase64 = 256 << 10
)

const unknownRequest = "no recent request has that id. get_network_requests lists them"

// RequestBody returns what a request sent. After a redirect, that is the last body that any hop had.
func (ps *Pages) RequestBody(ctx context.Context, args protocol.BodyArgs) (protocol.Body, error) {
	r, known := ps.network.lookUp(args.RequestID)
	switch {
	case !known:
		return noBody(args, unknownRequest), nil
	case !r.hasBody:
		return noBody(args, "the request has no body"), nil
	case r.body != nil && utf8.Valid(r.body):
		return textBody(args, string(r.body)), nil
	case r.body != nil:
		return binaryBody(args, base64.StdEncoding.EncodeToString(r.body)), nil
	}
	return ps.fetchBody(ctx, r, "Network.getRequestPostData", args)
}

// ResponseBody fetches a response's body from the browser.
func (ps *Pages) ResponseBody(ctx context.Context, args protocol.BodyArgs) (protocol.Body, error) {
	r, known := ps.network.lookUp(args.RequestID)
	if !known {
		return noBody(args, unknownRequest), nil
	}
	body, err := ps.fetchBody(ctx, r, "Network.getResponseBody", args)
	switch {
	case body.Body != nil && body.Base64Encoded == nil:
		body.Base64Encoded = new(false)
	case body.Body == nil && r.failure != "":
		body.Error = "the request failed: " + r.failure
	case body.Body == nil && !r.finished:
		body.Error = "the response is not complete: it is still arriving, or the page has not read it"
	}
	return body, err
}

func (ps *Pages) fetchBody(ctx context.Context, r request, method string, args protocol.BodyArgs) (protocol.Body, error) {
	var result struct {
		Body, PostData string
		Base64Encoded  bool
	}
	reply := r.target.Session.Send(method, cdp.Params{"requestId": args.RequestID})
	var err error
	if page, _ := ps.Page(r.target.Session); page != nil {
		err = page.answer(ctx, reply, &result, false)
	} else {
		err = reply.Wait(ctx, &result)
	}
	var refused *backend.Refusal
	switch {
	case errors.Is(err, backend.ErrClosed):
		return noBody(args, "the body went with the page or worker that made the request"), nil
	case errors.As(err, &refused):
		return noBody(args, "the browser does not have the body, which it drops when the page navigates: "+refused.Message), nil
	case err != nil:
		return protocol.Body{}, err
	case result.Base64Encoded:
		return binaryBody(args, result.Body+result.PostData), nil
	}
	return textBody(args, result.Body+result.PostData), nil
}

func noBody(args protocol.BodyArgs, reason string) protocol.Body {
	return protocol.Body{RequestID: args.RequestID, Error: reason}
}

func textBody(args protocol.BodyArgs, text string) protocol.Body {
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

func binaryBody(args protocol.BodyArgs, encoded string) protocol.Body {
	if len(encoded) > max(args.MaxChars, maxUnaskedBase64) {
		return noBody(args, fmt.Sprintf("the body is binary, and too long to give unasked. To get all its base64, call again with max_chars=%d", len(encoded)))
	}
	return protocol.Body{
		RequestID: args.RequestID, Body: &encoded,
		BodyExtent: &protocol.BodyExtent{Base64Encoded: new(true), TotalLength: len(encoded)},
	}
}
