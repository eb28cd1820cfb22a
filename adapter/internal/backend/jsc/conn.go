package jsc

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/coder/websocket"
	fastjson "github.com/segmentio/encoding/json"

	"stepgate/adapter/internal/backend"
)

// maxMessageBytes bounds one incoming message, as for V8.
const maxMessageBytes = 1 << 30

// params holds a call's parameters by their protocol names.
type params map[string]any

// conn is one connection to an inspector.
//
// Events and the replies to send are applied in wire order by one goroutine, which the backend's
// contract calls the reader. The replies to ask overtake that order, so that it can wait for them.
type conn struct {
	socket      *websocket.Conn
	inbox, sent *worker
	// hungUp is closed when the socket has ended, and done when all that came before has been applied.
	hungUp, done chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*call
}

func dial(ctx context.Context, url string, header http.Header) (*conn, error) {
	client := &http.Client{
		Transport: &http.Transport{DisableKeepAlives: true},
		// A redirect could lead to a host that the caller never allowed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	socket, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: client, HTTPHeader: header}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, fmt.Errorf("connecting to the inspector: %w", err)
	}
	socket.SetReadLimit(maxMessageBytes)
	c := &conn{socket: socket, hungUp: make(chan struct{}), done: make(chan struct{}), pending: map[int64]*call{}}
	c.inbox, c.sent = startWorker(c.done), startWorker(c.hungUp)
	return c, nil
}

// read returns when the socket has ended.
func (c *conn) read(apply func(method string, data json.RawMessage)) {
	defer c.inbox.add(func() { close(c.done) })
	defer close(c.hungUp)
	defer c.close()
	for {
		_, data, err := c.socket.Read(context.Background())
		if err != nil {
			return
		}
		var message struct {
			ID     int64                     `json:"id"`
			Method string                    `json:"method"`
			Params json.RawMessage           `json:"params"`
			Result json.RawMessage           `json:"result"`
			Error  *struct{ Message string } `json:"error"`
		}
		if fastjson.Unmarshal(data, &message) != nil {
			continue
		}
		if message.Method != "" {
			c.inbox.add(func() { apply(message.Method, message.Params) })
			continue
		}
		c.mu.Lock()
		answered := c.pending[message.ID]
		delete(c.pending, message.ID)
		c.mu.Unlock()
		if answered == nil {
			continue
		}
		if answered.result = message.Result; message.Error != nil {
			answered.err = refusalOf(answered.method, message.Error.Message)
		}
		if answered.ended == c.hungUp {
			close(answered.done)
		} else {
			c.inbox.add(func() { close(answered.done) })
		}
	}
}

func refusalOf(method, message string) *backend.Refusal {
	refusal := &backend.Refusal{Method: method, Message: message}
	if strings.HasPrefix(message, "Could not find") || strings.Contains(message, "Must be paused") {
		refusal.Kind = backend.ErrNoObject
	}
	return refusal
}

func (c *conn) close() { _ = c.socket.CloseNow() }

// send queues a call, whose reply comes after the events that preceded it.
func (c *conn) send(method string, arguments params) *call { return c.post(method, arguments, c.done) }

// ask makes a call and waits for it. The reader may do so while the thread is halted.
func (c *conn) ask(ctx context.Context, method string, arguments params, result any) error {
	return c.post(method, arguments, c.hungUp).decode(ctx, result)
}

func (c *conn) post(method string, arguments params, ended chan struct{}) *call {
	posted := &call{method: method, done: make(chan struct{}), ended: ended}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	whole := params{"id": c.lastID, "method": method}
	if arguments != nil {
		whole["params"] = arguments
	}
	message, err := json.Marshal(whole)
	if err != nil {
		return settled(&backend.Refusal{Method: method, Message: err.Error()})
	}
	c.pending[c.lastID] = posted
	// After a failure the reader ends the connection.
	c.sent.add(func() { _ = c.socket.Write(context.Background(), websocket.MessageText, message) })
	return posted
}

func (c *conn) quiet() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.pending) == 0
}

// call implements backend.Pending.
type call struct {
	method      string
	done, ended chan struct{}
	result      json.RawMessage
	err         error
}

// settled returns a call that needs no answer, and has failed unless err is nil.
func settled(err error) *call {
	c := &call{done: make(chan struct{}), err: err}
	close(c.done)
	return c
}

// Answered returns a call that needed no answer.
func Answered() backend.Pending { return settled(nil) }

// later returns a call that is answered when work, which starts now, has returned.
func (c *conn) later(work func(context.Context) error) *call {
	whole := &call{done: make(chan struct{}), ended: c.done}
	go func() {
		defer close(whole.done)
		whole.err = work(context.Background())
	}()
	return whole
}

func (c *call) Done() <-chan struct{} { return c.done }

func (c *call) Wait(ctx context.Context) error { return c.decode(ctx, nil) }

func (c *call) decode(ctx context.Context, result any) error {
	var gaveUp error
	select {
	case <-c.done:
	case <-c.ended:
		gaveUp = backend.ErrClosed
	case <-ctx.Done():
		gaveUp = ctx.Err()
	}
	// An answer that arrived just before the end still counts.
	select {
	case <-c.done:
	default:
		return fmt.Errorf("%s: %w", c.method, gaveUp)
	}
	if c.err != nil || result == nil {
		return c.err
	}
	return json.Unmarshal(c.result, result)
}

// reply implements backend.Reply.
type reply[T any] struct {
	*call
	result func(context.Context) (T, error)
}

func (r reply[T]) Result(ctx context.Context) (T, error) { return r.result(ctx) }

// replyWith returns a reply whose result is known beforehand.
func replyWith[T any](c *call, result T) backend.Reply[T] {
	return reply[T]{c, func(ctx context.Context) (T, error) { return result, c.Wait(ctx) }}
}

// worker runs jobs in order, and never makes those who add them wait.
type worker struct {
	mu    sync.Mutex
	jobs  []func()
	added chan struct{}
}

func startWorker(until <-chan struct{}) *worker {
	w := &worker{added: make(chan struct{}, 1)}
	go func() {
		for {
			select {
			case <-until:
				return
			case <-w.added:
			}
			w.mu.Lock()
			jobs := w.jobs
			w.jobs = nil
			w.mu.Unlock()
			for _, job := range jobs {
				job()
			}
		}
	}()
	return w
}

func (w *worker) add(job func()) {
	w.mu.Lock()
	w.jobs = append(w.jobs, job)
	w.mu.Unlock()
	select {
	case w.added <- struct{}{}:
	default:
	}
}
