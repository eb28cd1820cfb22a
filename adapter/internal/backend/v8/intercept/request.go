package intercept

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// Header is one line of a response's head.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Request is held until it has had an answer. It belongs to one rule at a time.
type Request struct {
	RequestID, NetworkID, FrameID, ResourceType string
	// RedirectedRequestID is set if an earlier request that was held has led to this one.
	RedirectedRequestID string
	Request             struct {
		URL, URLFragment, Method string
		Headers                  map[string]string
	}
	// The fields of the response are set only AtResponse.
	ResponseStatusCode                      int
	ResponseStatusText, ResponseErrorReason string
	ResponseHeaders                         []Header
	// Params is the whole event.
	Params json.RawMessage `json:"-"`

	session *cdp.Session
	// rules holds those that are still to see it.
	rules []*Rule
}

// Next leaves the request to the remaining rules, and after those lets it go on unchanged.
func (r *Request) Next() {
	stage := BeforeSending
	if r.ResponseStatusCode != 0 || r.ResponseErrorReason != "" {
		stage = AtResponse
	}
	for i, rule := range r.rules {
		if rule.Stage == stage {
			r.rules = r.rules[i+1:]
			rule.Handle(r)
			return
		}
	}
	r.session.Send("Fetch.continueRequest", cdp.Params{"requestId": r.RequestID})
}

// Fail ends the request with one of Chrome's reasons, such as "BlockedByClient" or "ConnectionRefused".
func (r *Request) Fail(reason string) *cdp.Reply {
	return r.session.Send("Fetch.failRequest", cdp.Params{"requestId": r.RequestID, "errorReason": reason})
}

// Fulfill answers in the server's place. If Chrome refuses the answer, as for a bad header, the request is still held.
func (r *Request) Fulfill(status int, phrase string, headers []Header, body []byte) *cdp.Reply {
	params := cdp.Params{
		"requestId": r.RequestID, "responseCode": status,
		"responseHeaders": append([]Header{}, headers...), "body": base64.StdEncoding.EncodeToString(body),
	}
	if phrase != "" {
		params["responsePhrase"] = phrase
	}
	return r.session.Send("Fetch.fulfillRequest", params)
}

// Header returns the response's values for a name, joined by commas.
func (r *Request) Header(name string) string {
	var values []string
	for _, header := range r.ResponseHeaders {
		if strings.EqualFold(header.Name, name) {
			values = append(values, header.Value)
		}
	}
	return strings.Join(values, ", ")
}

// Body waits for the whole of the response, and returns it without its compression. The request can still go on unchanged.
func (r *Request) Body(ctx context.Context) ([]byte, error) {
	var reply struct {
		Body          string
		Base64Encoded bool
	}
	err := r.session.Call(ctx, "Fetch.getResponseBody", cdp.Params{"requestId": r.RequestID}, &reply)
	if err != nil || !reply.Base64Encoded {
		return []byte(reply.Body), err
	}
	return base64.StdEncoding.DecodeString(reply.Body)
}
