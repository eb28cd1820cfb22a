// Package requests follows what a browser's pages and workers ask of the network:
// each request's course, its headers, bodies and messages, and why CORS refused it.
package requests

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/traffic"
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
	// maxURLChars cuts a URL in the journal, and maxPendingURLChars one in a message.
	maxURLChars, maxPendingURLChars = 1000, 200

	// webSocket is the kind of a request that Chrome gives none.
	webSocket = "WebSocket"
)

// Recorder adds a request to a journal, with the stack that made it if there
// is one, and returns the way to update it. Neither function may block.
type Recorder func(entry protocol.NetworkEntry, initiator []backend.StackFrame) (update func(func(*protocol.NetworkEntry)))

// Source is a page, an iframe in a process of its own, or a worker.
type Source struct {
	Session *cdp.Session
	ID      protocol.TargetID
	Record  Recorder
}

// Follower follows the requests of all a session's targets together, because the one that
// loads a worker or an iframe starts in the parent and ends in the child. It is safe for concurrent use.
type Follower struct {
	messages *traffic.Messages

	mu        sync.Mutex
	exchanges map[string]*exchange
	// order holds the ids in exchanges, oldest first.
	order []string
}

// NewFollower returns a follower without sources.
func NewFollower() *Follower {
	return &Follower{messages: traffic.NewMessages(), exchanges: map[string]*exchange{}}
}

// request is one hop of a request.
type request struct {
	// source is the last to have reported on it, and so the one that has its body.
	source            *Source
	url               string
	frameID, loaderID string
	// kind is Chrome's type of resource.
	kind string
	// started is in seconds on Chrome's monotonic clock.
	started float64
	changed time.Time
	update  func(func(*protocol.NetworkEntry))

	status   int
	finished bool
	failure  string
	cors     corsError
	// headers is what the page's own process knows of them. It is not shown cookies.
	headers protocol.NetworkHeaders
	// offWire is set for a redirect that no server was asked for.
	offWire bool
	// hasBody and body describe what the request sent. body is nil unless it was kept.
	hasBody bool
	body    []byte
	// streams is set for a response of server-sent events.
	streams  bool
	messages int
}

// event has the fields of all the Network events that are followed.
type event struct {
	RequestID, LoaderID, FrameID, Type, URL string
	Timestamp, WallTime                     float64
	Request                                 struct {
		URL, Method     string
		Headers         map[string]string
		HasPostData     bool
		PostDataEntries []struct{ Bytes []byte }
	}
	Initiator                  struct{ Stack *v8.StackTrace }
	Response, RedirectResponse *response
	RedirectHasExtraInfo       bool

	ErrorText, ErrorMessage, BlockedReason string
	CorsErrorStatus                        corsError

	// These come from the network's process.
	Headers    map[string]string
	StatusCode int
	// These are a server-sent event.
	EventName, Data string
}

// response is also a WebSocket's message.
type response struct {
	Status                           int
	StatusText, MimeType             string
	Headers                          map[string]string
	FromDiskCache, FromPrefetchCache bool

	Opcode      int
	PayloadData string
}

// steps says what each event does to a request that is still open.
var steps = map[string]func(*Follower, *request, *event){
	"responseReceived":                   func(_ *Follower, r *request, e *event) { r.answered(e.Response) },
	"webSocketHandshakeResponseReceived": func(_ *Follower, r *request, e *event) { r.answered(e.Response) },
	"webSocketWillSendHandshakeRequest": func(_ *Follower, r *request, e *event) {
		r.headers.RequestHeaders = traffic.KeptHeaders(e.Request.Headers)
		r.show(r.headers, 0)
	},
	"requestServedFromCache": func(_ *Follower, r *request, _ *event) {
		r.update(func(entry *protocol.NetworkEntry) { entry.FromCache = true })
	},
	"webSocketFrameSent":         func(f *Follower, r *request, e *event) { f.message(r, e, traffic.Sent) },
	"webSocketFrameReceived":     func(f *Follower, r *request, e *event) { f.message(r, e, traffic.Received) },
	"eventSourceMessageReceived": func(f *Follower, r *request, e *event) { f.message(r, e, traffic.Received) },

	"loadingFinished":     func(_ *Follower, r *request, e *event) { r.finish(e.Timestamp, "") },
	"webSocketClosed":     func(_ *Follower, r *request, e *event) { r.finish(e.Timestamp, "") },
	"webSocketFrameError": func(_ *Follower, r *request, e *event) { r.finish(e.Timestamp, e.ErrorMessage) },
	"loadingFailed": func(f *Follower, r *request, e *event) {
		failure := cmp.Or(e.ErrorText, "blocked")
		if r.cors = e.CorsErrorStatus; r.cors.CorsError != "" {
			failure += " (CORS: " + r.cors.CorsError + ")"
			f.exchanges[e.RequestID].showHeaders()
		} else if e.BlockedReason != "" {
			failure += " (" + e.BlockedReason + ")"
		}
		r.finish(e.Timestamp, failure)
	},
}

// Follow starts to record a source's requests. It does not block.
func (f *Follower) Follow(source *Source) {
	source.Session.Listen(func(reported cdp.Event) { f.apply(source, reported) })
	source.Session.Send("Network.enable", cdp.Params{"maxPostDataSize": keptRequestBodyBytes})
}

// apply records one event. It runs on the connection's reader.
func (f *Follower) apply(source *Source, reported cdp.Event) {
	name, ok := strings.CutPrefix(reported.Method, "Network.")
	step, begins := steps[name], name == "requestWillBeSent" || name == "webSocketCreated"
	sent, received := name == "requestWillBeSentExtraInfo", name == "responseReceivedExtraInfo"
	var e event
	if !ok || step == nil && !begins && !sent && !received || json.Unmarshal(reported.Params, &e) != nil {
		return
	}
	if name == "webSocketCreated" {
		e.Request.URL, e.Request.Method, e.Type = e.URL, "GET", webSocket
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch known := f.exchanges[e.RequestID].latest(); {
	case sent || received:
		f.exchange(e.RequestID).crossed(sent, &e)
	case begins && (known == nil || known.finished || e.RedirectResponse != nil):
		f.begin(source, &e, known)
	case known != nil && !known.finished:
		known.source, known.changed = source, time.Now()
		if step != nil {
			step(f, known, &e)
		}
		if e.Response != nil && e.Response.Headers != nil {
			f.exchanges[e.RequestID].showHeaders()
		}
	}
}

func (f *Follower) begin(source *Source, e *event, previous *request) {
	r := &request{
		source: source, url: shownURL(e.Request.URL), frameID: e.FrameID, loaderID: e.LoaderID, kind: e.Type,
		started: e.Timestamp, changed: time.Now(), hasBody: e.Request.HasPostData,
		headers: protocol.NetworkHeaders{RequestHeaders: traffic.KeptHeaders(e.Request.Headers)},
	}
	for _, part := range e.Request.PostDataEntries {
		if r.body = append(r.body, part.Bytes...); part.Bytes == nil || len(r.body) > keptRequestBodyBytes {
			r.body = nil // a file or a blob, which Chrome reads on demand
			break
		}
	}
	if previous != nil && e.RedirectResponse != nil {
		previous.answered(e.RedirectResponse)
		previous.offWire = !e.RedirectHasExtraInfo
		previous.update(func(entry *protocol.NetworkEntry) { entry.RedirectedTo = r.url })
		previous.finish(e.Timestamp, "")
		if !r.hasBody {
			r.hasBody, r.body = previous.hasBody, previous.body
		}
	}
	x := f.exchange(e.RequestID)
	r.update = source.Record(protocol.NetworkEntry{
		Stamp:     protocol.Stamp{TS: int64(e.WallTime * 1000)},
		RequestID: e.RequestID, SessionID: source.ID, Method: e.Request.Method, URL: r.url, Type: e.Type, Mocked: x.mockedURL == r.url,
	}, e.Initiator.Stack.Frames())
	x.hops = append(x.hops, r)
	x.showHeaders()
}

func shownURL(url string) string { return values.Truncate(policy.RedactURL(url), maxURLChars) }

// exchange returns the one with that id, which it makes if need be. It needs mu.
func (f *Follower) exchange(id string) *exchange {
	if f.exchanges[id] == nil {
		if len(f.order) == maxRequests {
			delete(f.exchanges, f.order[0])
			f.order = f.order[1:]
		}
		f.exchanges[id], f.order = &exchange{}, append(f.order, id)
	}
	return f.exchanges[id]
}

// binaryOpcode marks a WebSocket's message that Chrome reports in base64.
const binaryOpcode = 2

func (f *Follower) message(r *request, e *event, direction traffic.Direction) {
	text := e.Data
	switch {
	case e.Response != nil && e.Response.Opcode == binaryOpcode:
		text = "[base64] " + e.Response.PayloadData
	case e.Response != nil:
		text = e.Response.PayloadData
	case e.EventName != "message":
		text = "[" + e.EventName + "] " + text
	}
	f.messages.Add(e.RequestID, direction, text)
	r.messages++
	r.update(func(entry *protocol.NetworkEntry) { entry.Messages = r.messages })
}

// endless reports whether a request is one that no page waits for.
func (r *request) endless() bool { return r.kind == webSocket || r.kind == "EventSource" }

func (r *request) answered(with *response) {
	if with == nil {
		return
	}
	r.status, r.streams, r.headers.ResponseHeaders = with.Status, with.MimeType == "text/event-stream", traffic.KeptHeaders(with.Headers)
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

// Mocked notes that a mock answers the request for a URL. Chrome may not have announced that yet.
func (f *Follower) Mocked(id, url string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	x := f.exchange(id)
	x.mockedURL = shownURL(url)
	if r := x.latest(); r != nil && r.url == x.mockedURL {
		r.update(func(entry *protocol.NetworkEntry) { entry.Mocked = true })
	}
}

// SourceGone fails the open requests of a session that has ended.
func (f *Follower) SourceGone(session *cdp.Session) {
	f.abandon("its page or worker has gone", func(r *request) bool { return r.source.Session == session })
}

// DocumentReplaced fails the open requests of some frames' earlier documents, for which Chrome may report no end.
func (f *Follower) DocumentReplaced(session *cdp.Session, newLoaderID string, inFrame func(id string) bool) {
	f.abandon("its document was replaced", func(r *request) bool {
		mayYetCommit := r.kind == "Document" && r.status == 0
		return r.source.Session == session && inFrame(r.frameID) && r.loaderID != newLoaderID && !mayYetCommit
	})
}

func (f *Follower) abandon(reason string, gone func(*request) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, x := range f.exchanges {
		if r := x.latest(); r != nil && !r.finished && gone(r) {
			r.finish(0, "cancelled: "+reason)
		}
	}
}

// Activity returns the URLs that a session is waiting for, and the time of its last network event.
func (f *Follower) Activity(session *cdp.Session) (pending []string, last time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, x := range f.exchanges {
		r := x.latest()
		if r == nil || r.source.Session != session || r.endless() {
			continue
		}
		if !r.finished {
			pending = append(pending, values.Truncate(r.url, maxPendingURLChars))
		}
		if r.changed.After(last) {
			last = r.changed
		}
	}
	return pending, last
}

// Status returns the HTTP status of a request's latest hop, or 0.
func (f *Follower) Status(id string) int {
	r, _ := f.lookUp(id)
	return r.status
}

// lookUp returns a copy of the state of a request's latest hop.
func (f *Follower) lookUp(id string) (request, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r := f.exchanges[id].latest(); r != nil {
		return *r, true
	}
	return request{}, false
}
