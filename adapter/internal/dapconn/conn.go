// Package dapconn is one client's DAP connection: it reads requests, runs them
// in the order that each asks for, queues what goes back, and splices the client
// to another process that has its session.
package dapconn

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol/wire"
)

// farewellTimeout is how long a client that has disconnected gets to read its last messages.
const farewellTimeout = 2 * time.Second

// Message is a message that was read.
type Message = wire.Message[json.RawMessage]

// message is one that is to be sent.
type message = wire.Message[any]

// Handler answers the requests of one connection. It must be safe for concurrent use.
type Handler interface {
	// Order says when requests of that name may run.
	Order(command string) Order
	// Handle runs in a goroutine of its own for each request.
	Handle(ctx context.Context, request Message) (body any, err error)
	// Bound reports whether the client has launched or attached.
	Bound() bool
	// Has reports whether this process is to answer an attach to the named session.
	Has(session string) bool
	// Leave is called once, after the last request. Events that it causes are still sent.
	Leave()
}

// Order says how a request's handling relates to that of others. By default it does not.
type Order uint

const (
	// InTurn requests run one at a time, in the order they came.
	InTurn Order = 1 << iota
	// AfterTurn requests wait for the InTurn requests before them, and for nothing else.
	AfterTurn
	// BeforeEvents requests are answered before any event that they cause is sent.
	BeforeEvents
	// OpensSession requests are not repeated to the process that a client is spliced to, and their failures are shown to the user.
	OpensSession
	// EndsConnection is for the request whose response is the last message.
	EndsConnection
)

// Options configures a Conn.
type Options struct {
	// Number tells the connection from the process's others in Transcript.
	Number int64
	// Transcript, if set, gets each message as a line of JSON, in one Write.
	Transcript io.Writer
	// Elsewhere, if set, connects to the process that has a session, and returns the session's id there.
	Elsewhere func(ctx context.Context, session string) (conn io.ReadWriteCloser, id string, err error)
}

// Conn is one client's connection. It is safe for concurrent use, and sending an event never blocks.
type Conn struct {
	conn    io.ReadWriteCloser
	options Options
	handler Handler
	outbox  *outbox
	// hangUp ends Serve, with its cause, and closes hungUp.
	hangUp        context.CancelCauseFunc
	hungUp        <-chan struct{}
	handlers      sync.WaitGroup
	showsProgress atomic.Bool
	// prelude and splice belong to the reader. splice is set once another process serves the client.
	prelude prelude
	splice  *splice

	mu sync.Mutex
	// inFlight cancels requests by their sequence number.
	inFlight map[int]context.CancelFunc
	// lastInTurn is closed when every request so far that runs in turn has been answered.
	lastInTurn chan struct{}
	// asked holds our reverse requests by their sequence number.
	asked map[int]chan Message
	gone  bool
}

// New returns a connection that reads nothing before Serve.
func New(conn io.ReadWriteCloser, options Options) *Conn {
	c := &Conn{
		conn: conn, options: options, outbox: newOutbox(),
		inFlight: map[int]context.CancelFunc{}, asked: map[int]chan Message{}, lastInTurn: make(chan struct{}),
	}
	close(c.lastInTurn)
	return c
}

// errLeft is the cause of a connection that ended in good order.
var errLeft = errors.New("the client left")

// Serve answers requests until the client disconnects or sends a bad frame, or
// outer ends. It then closes the connection.
func (c *Conn) Serve(outer context.Context, handler Handler) error {
	ctx, hangUp := context.WithCancelCause(outer)
	c.handler, c.hangUp, c.hungUp = handler, hangUp, ctx.Done()
	c.outbox.overflow = func() { hangUp(errors.New("the client stopped reading")) }

	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	written := make(chan struct{})
	go func() {
		defer close(written)
		if c.outbox.write(writing, c.conn, func(frame []byte) { c.record("adapter", frame) }) != nil {
			hangUp(errLeft)
		}
	}()
	// The reader is not waited for: closing standard input does not interrupt a read of it.
	go func() { hangUp(c.read(ctx)) }()
	<-ctx.Done()

	c.mu.Lock()
	c.gone = true
	c.mu.Unlock()
	c.handlers.Wait()
	handler.Leave()
	c.outbox.finish()
	select {
	case <-written:
	case <-time.After(farewellTimeout):
	}
	_ = c.conn.Close()
	if cause := context.Cause(ctx); outer.Err() == nil && !errors.Is(cause, errLeft) {
		return cause
	}
	return nil
}

// Go lets a handler start work that outlasts its request, but not the connection. stop cancels it, and waits for it.
func (c *Conn) Go(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	c.handlers.Go(func() {
		defer close(done)
		work(ctx)
	})
	go func() {
		defer cancel()
		select {
		case <-c.hungUp:
		case <-done:
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// Event queues an event.
func (c *Conn) Event(name string, body any) { c.outbox.event(name, body) }

// LateEvent queues an event whose body is made when it is written, with no lock
// held. So render may do I/O, which a session's subscriber may not. A nil body drops the event.
func (c *Conn) LateEvent(name string, render func(context.Context) any) {
	c.outbox.lateEvent(name, render)
}

// Output is LateEvent for what a program says, which a client that is too far behind does not get.
func (c *Conn) Output(name string, bytes int, render func(context.Context) any) {
	c.outbox.output(name, bytes, render)
}

// Say shows a line of stepgate's own in the client's console.
func (c *Conn) Say(category, line string) {
	c.Event("output", dap.OutputEventBody{Category: category, Output: line + "\n"})
}
