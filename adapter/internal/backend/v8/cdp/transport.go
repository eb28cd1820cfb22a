package cdp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
)

// maxMessageBytes bounds one incoming message. It is above the longest string
// that V8 can hold, so only a peer that is no runtime reaches it.
const maxMessageBytes = 1 << 30

// Dial connects to an inspector's ws:// URL. ctx bounds the handshake only.
func Dial(ctx context.Context, url string) (*Conn, error) {
	var tcp atomic.Pointer[net.TCPConn]
	stream := &gatheringConn{}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		tcp.Store(conn.(*net.TCPConn))
		stream.Conn = paced(acknowledgePromptly(conn))
		return stream, nil
	}}
	client := &http.Client{
		Transport: transport,
		// A redirect could lead to a host that the caller never allowed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// Wrangler takes a client that names itself for a browser, and asks it for an origin.
	nameless := http.Header{"User-Agent": {""}}
	socket, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: client, HTTPHeader: nameless}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, fmt.Errorf("connecting to the inspector: %w", err)
	}
	conn := overWebSocket(ctx, socket, stream)
	if strings.HasPrefix(url, "ws:") {
		conn.socket = tcp.Load()
	}
	return conn, nil
}

// Socket returns what another process needs to Inherit the connection, or nil if none can.
func (c *Conn) Socket() *net.TCPConn { return c.socket }

func overWebSocket(ctx context.Context, socket *websocket.Conn, stream *gatheringConn) *Conn {
	socket.SetReadLimit(maxMessageBytes)

	// The library closes the socket when the context of a read or write ends,
	// so neither gets one that can.
	forever := context.WithoutCancel(ctx)
	buffer := make([]byte, 32<<10)
	return serve(
		func() ([]byte, error) {
			_, from, err := socket.Reader(forever)
			if err != nil {
				return nil, err
			}
			var c collector
			_, err = io.CopyBuffer(&c, from, buffer)
			return c.message, err
		},
		// Node closes the socket on a fragmented message, so each one is written whole.
		func(message []byte) error {
			return stream.inOneWrite(func() error { return socket.Write(forever, websocket.MessageText, aligned(message)) })
		},
		func() { _ = socket.CloseNow() },
	)
}

// Pipe connects over the two pipes of Chrome's --remote-debugging-pipe, on
// which a zero byte ends each message.
func Pipe(from io.ReadCloser, to io.WriteCloser) *Conn {
	reader := bufio.NewReaderSize(from, 64<<10)
	return serve(
		func() ([]byte, error) {
			for c := (collector{}); ; {
				chunk, err := reader.ReadSlice(0)
				_, _ = c.Write(bytes.TrimSuffix(chunk, []byte{0}))
				if !errors.Is(err, bufio.ErrBufferFull) {
					return c.message, err
				}
			}
		},
		func(message []byte) error {
			_, err := to.Write(append(message, 0))
			return err
		},
		func() { _, _ = to.Close(), from.Close() },
	)
}

// serve runs a connection's reader and writer until either side hangs up.
// Writes are queued, so that a runtime that has stopped reading blocks nobody.
func serve(read func() ([]byte, error), write func([]byte) error, hangUp func()) *Conn {
	var (
		mu     sync.Mutex
		queue  [][]byte
		queued = make(chan struct{}, 1)
	)
	conn := newConn(func(message []byte) {
		mu.Lock()
		queue = append(queue, message)
		mu.Unlock()
		select {
		case queued <- struct{}{}:
		default:
		}
	}, hangUp)

	go func() {
		defer conn.Close()
		for {
			message, err := read()
			if err != nil {
				return
			}
			conn.deliver(message)
		}
	}()
	go func() {
		for {
			select {
			case <-conn.Done():
				return
			case <-queued:
			}
			mu.Lock()
			batch := queue
			queue = nil
			mu.Unlock()
			for _, message := range batch {
				// The reader closes the connection, once it has delivered what the runtime last sent.
				if write(message) != nil {
					return
				}
			}
		}
	}()
	return conn
}
