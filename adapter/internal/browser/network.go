package browser

import (
	"cmp"
	"math"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

const (
	// maxRequests is how many requests are followed, as many as the journal lists.
	maxRequests = 1000
	// keptRequestBodyBytes is the largest request body that we keep ourselves.
	// Chrome forgets bodies when the page navigates, as it does after a form's POST.
	keptRequestBodyBytes = 16 << 10
)

// Recorder adds a request to a journal, with the stack that made it if there
// is one, and returns the way to update it. Neither function may block.
type Recorder func(entry protocol.NetworkEntry, initiator []backend.StackFrame) (update func(func(*protocol.NetworkEntry)))

// network follows the requests of all a session's targets together, because
// the one that loads a worker or an iframe starts in the parent and ends in the child.
type network struct {
	mu       sync.Mutex
	requests map[string]*request
	// order holds the ids in requests, oldest first.
	order []string
}

// request is the latest hop of a request.
type request struct {
	// target is the last to have reported on it, and so the one that has its body.
	target            *Target
	url               string
	frameID, loaderID string
	navigation        bool
	// endless is set for a WebSocket or an EventSource, which no page waits for.
	endless bool
	// started is in seconds on Chrome's monotonic clock.
	started float64
	changed time.Time
	update  func(func(*protocol.NetworkEntry))

	status   int
	finished bool
	failure  string
	// hasBody and body describe what the request sent. body is nil unless it was kept.
	hasBody bool
	body    []byte
}

// networkEvent has the fields of all the Network events that are followed.
type networkEvent struct {
	RequestID, LoaderID, FrameID, Type, URL string
	Timestamp                               float64
	Request                                 struct {
		URL, Method     string
		HasPostData     bool
		PostDataEntries []struct{ Bytes []byte }
	}
	Initiator                  struct{ Stack *v8.StackTrace }
	Response, RedirectResponse *response

	ErrorText, ErrorMessage, BlockedReason string
	CorsErrorStatus                        struct{ CorsError string }
}

type response struct {
	Status                           int
	StatusText, MimeType             string
	FromDiskCache, FromPrefetchCache bool
}

// networkSteps says what each event does to a request that is still open.
var networkSteps = map[string]func(*request, *networkEvent){
	"responseReceived":                   func(r *request, e *networkEvent) { r.answered(e.Response) },
	"webSocketHandshakeResponseReceived": func(r *request, e *networkEvent) { r.answered(e.Response) },
	"requestServedFromCache": func(r *request, _ *networkEvent) {
		r.update(func(entry *protocol.NetworkEntry) { entry.FromCache = true })
	},
	"loadingFinished":     func(r *request, e *networkEvent) { r.finish(e.Timestamp, "") },
	"webSocketClosed":     func(r *request, e *networkEvent) { r.finish(e.Timestamp, "") },
	"webSocketFrameError": func(r *request, e *networkEvent) { r.finish(e.Timestamp, e.ErrorMessage) },
	"loadingFailed": func(r *request, e *networkEvent) {
		failure := cmp.Or(e.ErrorText, "blocked")
		if e.CorsErrorStatus.CorsError != "" {
			failure += " (CORS: " + e.CorsErrorStatus.CorsError + ")"
		} else if e.BlockedReason != "" {
			failure += " (" + e.BlockedReason + ")"
		}
		r.finish(e.Timestamp, failure)
	},
}

// apply records one event. It runs on the connection's reader.
func (n *network) apply(target *Target, event cdp.Event) {
	name, ok := strings.CutPrefix(event.Method, "Network.")
	step, begins := networkSteps[name], name == "requestWillBeSent" || name == "webSocketCreated"
	var e networkEvent
	if !ok || step == nil && !begins || !decode(event, &e) {
		return
	}
	if name == "webSocketCreated" {
		e.Request.URL, e.Request.Method, e.Type = e.URL, "GET", "WebSocket"
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch known := n.requests[e.RequestID]; {
	case begins && (known == nil || known.finished || e.RedirectResponse != nil):
		n.begin(target, &e, known)
	case known != nil && !known.finished:
		known.target, known.changed = target, time.Now()
		if step != nil {
			step(known, &e)
		}
	}
}

func (n *network) begin(target *Target, e *networkEvent, previous *request) {
	r := &request{
		target: target, url: values.Truncate(policy.RedactURL(e.Request.URL), maxTextChars), frameID: e.FrameID, loaderID: e.LoaderID,
		navigation: e.Type == "Document", endless: e.Type == "WebSocket" || e.Type == "EventSource",
		started: e.Timestamp, changed: time.Now(), hasBody: e.Request.HasPostData,
	}
	for _, part := range e.Request.PostDataEntries {
		if r.body = append(r.body, part.Bytes...); part.Bytes == nil || len(r.body) > keptRequestBodyBytes {
			r.body = nil // a file or a blob, which Chrome reads on demand
			break
		}
	}
	if previous == nil {
		n.makeRoom()
		n.order = append(n.order, e.RequestID)
	} else if e.RedirectResponse != nil {
		previous.answered(e.RedirectResponse)
		previous.update(func(entry *protocol.NetworkEntry) { entry.RedirectedTo = r.url })
		previous.finish(e.Timestamp, "")
		if !r.hasBody {
			r.hasBody, r.body = previous.hasBody, previous.body
		}
	}
	r.update = target.Record(protocol.NetworkEntry{
		RequestID: e.RequestID, SessionID: target.ID, Method: e.Request.Method, URL: r.url, Type: e.Type,
	}, e.Initiator.Stack.Frames())
	n.requests[e.RequestID] = r
}

func (n *network) makeRoom() {
	if n.requests == nil {
		n.requests = map[string]*request{}
	}
	if len(n.order) == maxRequests {
		delete(n.requests, n.order[0])
		n.order = n.order[1:]
	}
}

// mayYetCommit reports whether a request is for a document that could follow the current one.
func (r *request) mayYetCommit() bool { return r.navigation && r.status == 0 }

func (r *request) answered(with *response) {
	if with == nil {
		return
	}
	r.status = with.Status
	r.update(func(entry *protocol.NetworkEntry) {
		entry.Status, entry.StatusText, entry.MimeType = with.Status, with.StatusText, with.MimeType
		entry.FromCache = entry.FromCache || with.FromDiskCache || with.FromPrefetchCache
	})
}

// finish ends a request at a time on Chrome's clock, or at an unknown one if that is 0.
func (r *request) finish(at float64, failure string) {
	r.finished, r.failure, r.changed = true, failure, time.Now()
	r.update(func(entry *protocol.NetworkEntry) {
		entry.Finished, entry.Failure = true, failure
		if at != 0 && r.started != 0 {
			entry.DurationMS = new(math.Round(max(at-r.started, 0)*1e4) / 10)
		}
	})
}

// abandon fails the open requests for which no more events will come.
func (n *network) abandon(reason string, gone func(*request) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.requests {
		if !r.finished && gone(r) {
			r.finish(0, "cancelled: "+reason)
		}
	}
}

// activity returns the URLs that a target is waiting for, and the time of its last network event.
func (n *network) activity(session *cdp.Session) (pending []string, last time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.requests {
		if r.target.Session != session || r.endless {
			continue
		}
		if !r.finished {
			pending = append(pending, values.Truncate(r.url, maxPreviewChars))
		}
		if r.changed.After(last) {
			last = r.changed
		}
	}
	return pending, last
}

// lookUp returns a copy of a request's state.
func (n *network) lookUp(id string) (request, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if r, ok := n.requests[id]; ok {
		return *r, true
	}
	return request{}, false
}
