package cdp

import (
	"bufio"
	"bytes"
	"net"
	"sync/atomic"
	"time"
)

// floodPacing is how long the reader lets logpoint hits and new scripts gather.
// Waking us, and then an editor, for each one takes a core from the program.
const floodPacing = 2 * time.Millisecond

var hitMarker, scriptMarker = []byte(`"Runtime.bindingCalled"`), []byte(`"Debugger.scriptParsed"`)

// paced returns a connection that reads a stream of those in batches, until our next write.
func paced(conn net.Conn) net.Conn {
	socket := &pacedSocket{Conn: conn}
	return &bufferedConn{Conn: socket, reader: bufio.NewReaderSize(socket, 64<<10)}
}

type pacedSocket struct {
	net.Conn
	// streak counts the reads with one of them that drained the socket, since the last write.
	streak atomic.Int32
}

func (c *pacedSocket) Read(buffer []byte) (int, error) {
	if c.streak.Load() > 1 {
		time.Sleep(floodPacing)
	}
	n, err := c.Conn.Read(buffer)
	switch {
	case n == len(buffer):
		c.streak.Store(0)
	case bytes.Contains(buffer[:n], hitMarker), bytes.Contains(buffer[:n], scriptMarker):
		c.streak.Add(1)
	}
	return n, err
}

func (c *pacedSocket) Write(data []byte) (int, error) {
	c.streak.Store(0)
	return c.Conn.Write(data)
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *bufferedConn) Read(buffer []byte) (int, error) { return c.reader.Read(buffer) }
