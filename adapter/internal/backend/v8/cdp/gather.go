package cdp

import (
	"net"
	"sync"
)

// gatheringConn hands a frame to the system in one write, where the library
// uses one for every 4 KB. If we were killed between two of those, the runtime
// would take all that a watchdog sends for the rest of that frame.
type gatheringConn struct {
	net.Conn

	mu        sync.Mutex
	gathering bool
	gathered  []byte
}

func (c *gatheringConn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.gathering {
		return c.Conn.Write(data)
	}
	c.gathered = append(c.gathered, data...)
	return len(data), nil
}

// inOneWrite sends together all that write sends.
func (c *gatheringConn) inOneWrite(write func() error) error {
	c.mu.Lock()
	c.gathering = true
	c.mu.Unlock()
	err := write()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		_, err = c.Conn.Write(c.gathered)
	}
	c.gathering, c.gathered = false, nil
	return err
}
