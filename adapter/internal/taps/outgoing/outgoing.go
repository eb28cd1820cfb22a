// Package outgoing records the requests that a Node program sends with fetch and node:http, and keeps their bodies.
package outgoing

import (
	"context"
	"encoding/json"
	"math"
	"mime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/taps"
	"stepgate/adapter/internal/traffic"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

const (
	// A thread reports burstRequests at once, and then so many a second. A report can cost it
	// most of a millisecond, and a program that was attached to may have users.
	burstRequests, launchedPerSecond, attachedPerSecond = 1000, 200, 50
	// maxTextChars bounds a URL and a failure.
	maxTextChars = 2000
	// startPatience is how long a busy thread gets to confirm that it records, which it does when it can.
	startPatience = time.Second
)

// lastID numbers the requests of all sessions, so that an id needs no session beside it.
var lastID atomic.Int64

// Record adds a request to a journal, and returns the way to update it. Neither function may block.
type Record func(*engine.Target, protocol.NetworkEntry, scripts.Trace) (update func(func(*protocol.NetworkEntry)))

// Recorder records one session's requests, from Start until the session leaves the program. It is safe for concurrent use.
type Recorder struct {
	record Record

	mu      sync.Mutex
	started bool
	threads map[*engine.Target]*thread
	// skipped counts the requests that were over the limit, as far as the threads have told.
	skipped int
	bodies  bodies
}

// thread is guarded by Recorder.mu.
type thread struct {
	target  *engine.Target
	open    map[int]*exchange
	skipped int
}

// exchange is a request and its response. It is guarded by Recorder.mu.
type exchange struct {
	id             string
	update         func(func(*protocol.NetworkEntry))
	sent, received body
	finished       bool
	failure        string
	// unseen says why the response's body was not kept.
	unseen string
	// evicted says that the bodies have made room for newer ones.
	evicted bool
}

// New returns a recorder that has not started, and so costs the program nothing.
func New(record Record) *Recorder {
	return &Recorder{record: record, threads: map[*engine.Target]*thread{}, bodies: bodies{byID: map[string]*exchange{}}}
}

// Start records in every thread of the session from now on. It reports false if that was so already.
func (r *Recorder) Start(ctx context.Context, s *engine.Session) bool {
	r.mu.Lock()
	was := r.started
	r.started = true
	r.mu.Unlock()
	if was {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	s.Each(ctx, func(t *engine.Target) {
		if tap := r.follow(t); tap != nil {
			_ = tap.Opened(ctx)
		}
	})
	return true
}

// Follow must be called for each new thread, before its code runs. It does not wait.
func (r *Recorder) Follow(t *engine.Target) { r.follow(t) }

func (r *Recorder) follow(t *engine.Target) *taps.Tap {
	h := &thread{target: t, open: map[int]*exchange{}}
	r.mu.Lock()
	wanted := r.started && r.threads[t] == nil && t.Traits.HasNodeHooks
	if wanted {
		r.threads[t] = h
	}
	r.mu.Unlock()
	if !wanted {
		return nil
	}
	open := func() *taps.Tap {
		limits := map[string]int{"bodyBytes": maxBodyBytes, "burst": burstRequests, "perSecond": attachedPerSecond}
		if t.Session.Launched {
			limits["perSecond"] = launchedPerSecond
		}
		return taps.Requests.Open(t, "recordRequests", limits, func(text string) { r.receive(h, text) })
	}
	loaded := make(chan struct{})
	announce := sync.OnceFunc(func() { close(loaded) })
	stopListening := t.Backend.Listen(func(event backend.Event) {
		if script, ok := event.(*backend.Script); ok && !strings.HasPrefix(script.URL, "node:") {
			announce()
		}
	})
	tap := open()
	t.Session.Spawn(func() {
		defer r.forget(h)
		// A process that is held by --inspect-brk may have no process object before it has scripts.
		if tap.Opened(t.Context()) != nil {
			select {
			case <-loaded:
				tap.Close()
				open()
			case <-t.Context().Done():
			}
		}
		stopListening()
		<-t.Context().Done()
	})
	return tap
}

// forget fails the open requests of a thread that has gone.
func (r *Recorder) forget(h *thread) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.threads, h.target)
	for _, x := range h.open {
		x.finish("cancelled: its process or worker has ended", nil)
	}
	clear(h.open)
}

// Skipped returns at least how many requests came too fast to be recorded.
func (r *Recorder) Skipped() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.skipped
}

// message is what requests.js sends. Bodies come in base64.
type message struct {
	ID, Skipped int
	Start       *struct {
		Type, Method, URL string
		TS                int64
		Headers           pairs
		Stack             []taps.Frame
	}
	Headers  pairs
	Response *struct {
		Status     int
		Text, Next string
		Headers    pairs
	}
	Sent, Received []byte
	End            *struct {
		MS                       float64
		Failure, Unseen          string
		SentBytes, ReceivedBytes int
	}
}

// pairs holds the names and values of headers.
type pairs [][2]string

func (p pairs) kept() map[string]string {
	joined := map[string]string{}
	for _, pair := range p {
		if earlier, again := joined[pair[0]]; again {
			pair[1] = earlier + "\n" + pair[1]
		}
		joined[pair[0]] = pair[1]
	}
	return traffic.KeptHeaders(joined)
}

func keptURL(url string) string { return values.Truncate(policy.RedactURL(url), maxTextChars) }

// receive runs on the reader.
func (r *Recorder) receive(h *thread, text string) {
	var m message
	if json.Unmarshal([]byte(text), &m) != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.Skipped > h.skipped {
		r.skipped, h.skipped = r.skipped+m.Skipped-h.skipped, m.Skipped
	}
	if start := m.Start; start != nil {
		x := &exchange{id: "req_" + strconv.FormatInt(lastID.Add(1), 10)}
		trace := taps.Trace(h.target, start.Stack)
		for _, spot := range trace {
			spot.Script.ReadMapAhead()
		}
		x.update = r.record(h.target, protocol.NetworkEntry{
			Stamp:     protocol.Stamp{TS: start.TS},
			RequestID: x.id, SessionID: h.target.ID(), Method: start.Method, URL: keptURL(start.URL), Type: start.Type,
			NetworkHeaders: &protocol.NetworkHeaders{RequestHeaders: start.Headers.kept()},
		}, trace)
		// The thread too forgets a request that stays open while that many others begin.
		delete(h.open, m.ID-burstRequests)
		h.open[m.ID] = x
		r.bodies.add(x)
	}
	x := h.open[m.ID]
	if x == nil {
		return
	}
	// Readers share an entry's headers, so those are replaced and never changed.
	if m.Headers != nil {
		x.update(func(entry *protocol.NetworkEntry) {
			entry.NetworkHeaders = &protocol.NetworkHeaders{RequestHeaders: m.Headers.kept(), ResponseHeaders: entry.ResponseHeaders}
		})
	}
	if response := m.Response; response != nil {
		headers := response.Headers.kept()
		mimeType, _, _ := mime.ParseMediaType(headers["content-type"])
		x.update(func(entry *protocol.NetworkEntry) {
			entry.Status, entry.StatusText, entry.MimeType, entry.RedirectedTo = response.Status, response.Text, mimeType, keptURL(response.Next)
			entry.NetworkHeaders = &protocol.NetworkHeaders{RequestHeaders: entry.RequestHeaders, ResponseHeaders: headers}
		})
	}
	r.bodies.grow(x, m.Sent, m.Received)
	if end := m.End; end != nil {
		x.unseen, x.sent.total, x.received.total = end.Unseen, end.SentBytes, end.ReceivedBytes
		x.finish(values.Truncate(policy.RedactText(end.Failure), maxTextChars), new(math.Round(end.MS*10)/10))
		delete(h.open, m.ID)
	}
}

func (x *exchange) finish(failure string, ms *float64) {
	x.finished, x.failure = true, failure
	x.update(func(entry *protocol.NetworkEntry) {
		entry.Finished, entry.Failure, entry.DurationMS = true, failure, ms
	})
}
