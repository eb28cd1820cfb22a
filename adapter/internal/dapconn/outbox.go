package dapconn

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol/wire"
)

const (
	// maxOutputBacklog is how far a client may fall behind, in bytes, before it loses output events.
	maxOutputBacklog = 16 << 20
	// maxBacklog is how far it may fall behind at all, before it is disconnected.
	maxBacklog = 2 * wire.MaxFrameBytes
	// letterBytes is what a queued message costs besides its content.
	letterBytes = 256
)

// letter is a message in the queue.
type letter struct {
	message
	// render, if set, makes the body when the message's turn comes. It may do
	// I/O, which the engine's observer may not. A nil body drops the message.
	render func(context.Context) any
	// sent, if set, learns the message's sequence number before it goes out.
	sent  func(seq int)
	bytes int
}

// outbox queues one client's messages, so that a slow client holds nobody up.
// Its methods never block, and its lock is a leaf.
type outbox struct {
	wake chan struct{}

	mu    sync.Mutex
	queue []letter
	// held has the events that wait for the responses of holds requests.
	held    []letter
	holds   int
	bytes   int
	dropped int
	// finished ends the writer once the queue is empty.
	finished bool
	// overflow is called once the backlog passes maxBacklog.
	overflow func()
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1)} }

// send queues a message that does not wait for any response.
func (o *outbox) send(l letter) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.add(&o.queue, l)
}

func (o *outbox) add(to *[]letter, l letter) {
	l.bytes += letterBytes
	if o.bytes += l.bytes; o.bytes > maxBacklog {
		o.overflow()
		return
	}
	*to = append(*to, l)
	o.wakeWriter()
}

func (o *outbox) wakeWriter() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) addEvent(l letter) {
	l.Type = "event"
	if o.holds > 0 {
		o.add(&o.held, l)
	} else {
		o.add(&o.queue, l)
	}
}

func (o *outbox) event(name string, body any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.reportDropped()
	o.addEvent(letter{message: message{Event: name, Body: body}})
}

// lateEvent queues an event whose body is made when it is written.
func (o *outbox) lateEvent(name string, render func(context.Context) any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.addEvent(letter{message: message{Event: name}, render: render})
}

// output is lateEvent for what a program says, which a client that is too far behind does not get.
func (o *outbox) output(name string, bytes int, render func(context.Context) any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.bytes > maxOutputBacklog || o.dropped > 0 && o.bytes > maxOutputBacklog/2 {
		if name == "output" {
			o.dropped++
		}
		return
	}
	o.reportDropped()
	o.addEvent(letter{message: message{Event: name}, render: render, bytes: bytes})
}

func (o *outbox) reportDropped() {
	if o.dropped > 0 {
		text := fmt.Sprintf("stepgate dropped %d output events that this client did not read in time\n", o.dropped)
		o.addEvent(letter{message: message{Event: "output", Body: dap.OutputEventBody{Category: "important", Output: text}}})
		o.dropped = 0
	}
}

// hold keeps later events back until release, so that they follow a response.
func (o *outbox) hold() (release func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holds++
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.holds--; o.holds == 0 {
			o.queue, o.held = append(o.queue, o.held...), nil
			o.wakeWriter()
		}
	}
}

// finish makes write return once everything that is queued has gone out.
func (o *outbox) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
	o.wakeWriter()
}

// next returns false when the queue is empty, and then whether more may come.
func (o *outbox) next() (l letter, ok, finished bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.reportDropped()
	}
	if len(o.queue) == 0 {
		return letter{}, false, o.finished
	}
	l, o.queue[0] = o.queue[0], letter{}
	o.queue = o.queue[1:]
	o.bytes -= l.bytes
	return l, true, false
}

// write sends the queue to a client until finish, a failure or the end of ctx.
func (o *outbox) write(ctx context.Context, to io.Writer, record func(frame []byte)) error {
	buffered := bufio.NewWriterSize(to, 32<<10)
	for seq := 1; ; {
		l, ok, finished := o.next()
		if !ok {
			if err := buffered.Flush(); err != nil || finished {
				return err
			}
			select {
			case <-o.wake:
				continue
			case <-ctx.Done():
				return nil
			}
		}
		if l.render != nil {
			if l.Body = l.render(ctx); l.Body == nil {
				continue
			}
		}
		if l.Seq = seq; l.sent != nil {
			l.sent(seq)
		}
		body, err := wire.Encode(l.message)
		if err == nil {
			record(body)
			err = wire.Write(buffered, body)
		}
		if err != nil && !errors.Is(err, wire.ErrTooLarge) {
			return err
		}
		seq++
	}
}
