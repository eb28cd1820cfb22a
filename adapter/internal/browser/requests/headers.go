package requests

import (
	"stepgate/adapter/internal/traffic"
	"stepgate/adapter/protocol"
)

// exchange is all that has one request id. Chrome's network process reports the headers that crossed
// the wire, hop by hop. Its events come in order, but at any time before or after those of the page.
type exchange struct {
	hops           []*request
	sent, received []head
	// mockedURL is that of the last hop that a mock answered.
	mockedURL string
}

// head is the start of a request or a response as it crossed the wire.
type head struct {
	headers map[string]string
	status  int
}

// latest returns nil until the page has announced the request. x may be nil.
func (x *exchange) latest() *request {
	if x == nil || len(x.hops) == 0 {
		return nil
	}
	return x.hops[len(x.hops)-1]
}

// crossed records the head of the next request that was sent, or else of the next response.
func (x *exchange) crossed(sent bool, e *event) {
	if crossing := (head{traffic.KeptHeaders(e.Headers), e.StatusCode}); sent {
		x.sent = append(x.sent, crossing)
	} else {
		x.received = append(x.received, crossing)
	}
	x.showHeaders()
}

// showHeaders gives each hop's entry the best that is known by now.
func (x *exchange) showHeaders() {
	at := 0
	for _, hop := range x.hops {
		headers, status := hop.headers, 0
		if !hop.offWire {
			if at < len(x.sent) {
				headers.RequestHeaders = x.sent[at].headers
			}
			if at < len(x.received) {
				headers.ResponseHeaders, status = x.received[at].headers, x.received[at].status
			}
			at++
		}
		hop.show(headers, status)
	}
}

// show takes the status on the wire, which a page is not told of a response that CORS refuses.
func (r *request) show(headers protocol.NetworkHeaders, status int) {
	refusal := r.cors.explain(headers.RequestHeaders["origin"], status)
	r.update(func(entry *protocol.NetworkEntry) { entry.NetworkHeaders, entry.CORS = &headers, refusal })
}
