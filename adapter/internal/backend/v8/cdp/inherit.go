package cdp

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // RFC 6455 prescribes it.
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/coder/websocket"
)

// inheritedID is above every id that the connection's first owner used, so that a late reply to it is taken for none of ours.
const inheritedID = 1 << 30

// Inherit takes over the Socket of a process that has died, perhaps halfway
// through reading a message. It turns the debugger off, and passes over all
// that comes before the reply, whose end is a known edge between two frames.
func Inherit(ctx context.Context, socket net.Conn) (*Conn, error) {
	reply := fmt.Appendf(nil, `{"id":%d,"result":{}}`, inheritedID)
	stream := &gatheringConn{Conn: &skippingConn{Conn: socket, reader: bufio.NewReader(socket), through: reply}}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: upgraded{stream}}}
	peer, _, err := websocket.Dial(ctx, "ws://inherited", options) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, err
	}
	conn := overWebSocket(ctx, peer, stream)
	conn.mu.Lock()
	conn.lastID = inheritedID - 1
	conn.mu.Unlock()
	conn.Root().Send("Debugger.disable", nil)
	// Its reply is passed over too.
	conn.mu.Lock()
	delete(conn.pending, inheritedID)
	conn.mu.Unlock()
	return conn, nil
}

// skippingConn discards its input up to and including a text.
type skippingConn struct {
	net.Conn
	reader  *bufio.Reader
	through []byte
}

// Close hangs up although the shell that started this process still holds the socket.
func (c *skippingConn) Close() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		_ = tcp.CloseWrite()
	}
	return c.Conn.Close()
}

func (c *skippingConn) Read(buffer []byte) (int, error) {
	for c.through != nil {
		seen, err := c.reader.Peek(max(len(c.through), c.reader.Buffered()))
		if err != nil {
			return 0, err
		}
		// The text may begin in the last bytes.
		count := len(seen) - len(c.through) + 1
		if at := bytes.Index(seen, c.through); at >= 0 {
			count, c.through = at+len(c.through), nil
		}
		_, _ = c.reader.Discard(count)
	}
	return c.reader.Read(buffer)
}

// upgraded answers a handshake in the name of a peer that has had its own.
// The library has no other way to adopt an open stream.
type upgraded struct{ stream io.ReadWriteCloser }

func (u upgraded) RoundTrip(request *http.Request) (*http.Response, error) {
	accept := sha1.Sum([]byte(request.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")) //nolint:gosec // As above.
	return &http.Response{StatusCode: http.StatusSwitchingProtocols, Body: u.stream, Header: http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Accept": {base64.StdEncoding.EncodeToString(accept[:])},
	}}, nil
}
