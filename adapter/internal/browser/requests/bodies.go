package requests

import (
	"context"
	"errors"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/traffic"
	"stepgate/adapter/protocol"
)

const unknownRequest = "no recent request has that id. get_network_requests lists them"

// Waiter waits for a session's reply, and gives up where none can come.
type Waiter func(ctx context.Context, session *cdp.Session, reply *cdp.Reply, result any) error

// RequestBody returns what a request sent. After a redirect, that is the last body that any hop had.
func (f *Follower) RequestBody(ctx context.Context, args protocol.BodyArgs, wait Waiter) (protocol.Body, error) {
	r, known := f.lookUp(args.RequestID)
	switch {
	case !known:
		return traffic.NoBody(args, unknownRequest), nil
	case r.kind == webSocket:
		return traffic.NoBody(args, "get_response_body gives a WebSocket's messages, the sent ones too"), nil
	case !r.hasBody:
		return traffic.NoBody(args, "the request has no body"), nil
	case r.body != nil:
		return traffic.Body(args, r.body), nil
	}
	return r.fetchBody(ctx, "Network.getRequestPostData", args, wait)
}

// ResponseBody fetches a response's body from the browser. That of a WebSocket or an EventSource is its messages.
func (f *Follower) ResponseBody(ctx context.Context, args protocol.BodyArgs, wait Waiter) (body protocol.Body, err error) {
	r, known := f.lookUp(args.RequestID)
	switch {
	case !known:
		return traffic.NoBody(args, unknownRequest), nil
	case r.messages > 0 || r.endless() && r.failure == "":
		body = traffic.TextBody(args, f.messages.Transcript(args.RequestID, r.messages))
	case r.streams && !r.finished:
		body, err = r.fetchBody(ctx, "Network.streamResourceContent", args, wait)
	default:
		body, err = r.fetchBody(ctx, "Network.getResponseBody", args, wait)
	}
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

func (r *request) fetchBody(ctx context.Context, method string, args protocol.BodyArgs, wait Waiter) (protocol.Body, error) {
	var result struct {
		Body, PostData string
		Base64Encoded  bool
		BufferedData   []byte
	}
	session := r.source.Session
	err := wait(ctx, session, session.Send(method, cdp.Params{"requestId": args.RequestID}), &result)
	var refused *backend.Refusal
	switch {
	case errors.Is(err, backend.ErrClosed):
		return traffic.NoBody(args, "the body went with the page or worker that made the request"), nil
	case errors.As(err, &refused):
		return traffic.NoBody(args, "the browser does not have the body, which it drops when the page navigates: "+refused.Message), nil
	case err != nil:
		return protocol.Body{}, err
	case result.BufferedData != nil:
		return traffic.TextBody(args, string(result.BufferedData)), nil
	case result.Base64Encoded:
		return traffic.BinaryBody(args, result.Body+result.PostData), nil
	}
	return traffic.TextBody(args, result.Body+result.PostData), nil
}
