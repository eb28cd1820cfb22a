package outgoing

import (
	"fmt"
	"unicode/utf8"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/traffic"
	"stepgate/adapter/protocol"
)

// maxBodyBytes is how much of one body is kept, and maxKeptBytes how much of all in a session.
const maxBodyBytes, maxKeptBytes = 128 << 10, 16 << 20

// body is the start of what passed in one direction.
type body struct {
	kept []byte
	// total is known once the request has finished.
	total int
}

// bodies keeps those of the newest requests. It is guarded by Recorder.mu.
type bodies struct {
	byID map[string]*exchange
	// order is oldest first.
	order []*exchange
	bytes int
}

func (b *bodies) add(x *exchange) {
	if len(b.order) == engine.JournalEntries {
		b.evict(b.order[0])
		delete(b.byID, b.order[0].id)
		b.order = b.order[1:]
	}
	b.byID[x.id], b.order = x, append(b.order, x)
}

func (b *bodies) grow(x *exchange, sent, received []byte) {
	if x.evicted {
		return
	}
	x.sent.kept, x.received.kept = append(x.sent.kept, sent...), append(x.received.kept, received...)
	b.bytes += len(sent) + len(received)
	for i := 0; b.bytes > maxKeptBytes; i++ {
		b.evict(b.order[i])
	}
}

func (b *bodies) evict(x *exchange) {
	b.bytes -= len(x.sent.kept) + len(x.received.kept)
	x.sent.kept, x.received.kept, x.evicted = nil, nil, true
}

// RequestBody returns what a request sent.
func (r *Recorder) RequestBody(args protocol.BodyArgs) protocol.Body {
	return r.read(args, func(x *exchange) protocol.Body {
		if len(x.sent.kept) == 0 && x.finished && x.failure != "" {
			return traffic.NoBody(args, "no body was sent before the request failed: "+x.failure)
		} else if len(x.sent.kept) == 0 {
			return traffic.NoBody(args, "the request has sent no body")
		}
		return x.sent.show(args)
	})
}

// ResponseBody returns what a request has received, decompressed.
func (r *Recorder) ResponseBody(args protocol.BodyArgs) protocol.Body {
	return r.read(args, func(x *exchange) protocol.Body {
		var gap string
		switch {
		case x.failure != "":
			gap = "the request failed: " + x.failure
		case x.unseen != "":
			gap = x.unseen
		case !x.finished:
			gap = "the response is not complete: it is still arriving, or the program has not read it"
		}
		if gap != "" && len(x.received.kept) == 0 {
			return traffic.NoBody(args, gap)
		}
		shown := x.received.show(args)
		if shown.Body != nil && shown.Base64Encoded == nil {
			shown.Base64Encoded = new(false)
		}
		if gap != "" {
			shown.Note = gap
		}
		return shown
	})
}

func (r *Recorder) read(args protocol.BodyArgs, show func(*exchange) protocol.Body) protocol.Body {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch x := r.bodies.byID[args.RequestID]; {
	case x == nil:
		return traffic.NoBody(args, "no recent request has that id. get_network_requests lists them")
	case x.evicted:
		return traffic.NoBody(args, fmt.Sprintf("the body has made room for newer ones; a session keeps %d MB of them", maxKeptBytes>>20))
	default:
		return show(x)
	}
}

func (b body) show(args protocol.BodyArgs) protocol.Body {
	data := b.kept
	// A text may have been cut inside a character.
	for cut := 1; cut < utf8.UTFMax && cut < len(data) && len(data) != b.total && !utf8.Valid(data); cut++ {
		if shorter := b.kept[:len(b.kept)-cut]; utf8.Valid(shorter) {
			data = shorter
		}
	}
	shown := traffic.Body(args, data)
	if b.total > len(b.kept) || b.total == 0 && len(b.kept) == maxBodyBytes {
		shown.Note = fmt.Sprintf("only the first %d bytes were kept, of at least %d", len(b.kept), max(b.total, len(b.kept)))
	}
	return shown
}
