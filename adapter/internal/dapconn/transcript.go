package dapconn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// record adds a message to the transcript, if there is one. from is "client" or "adapter".
func (c *Conn) record(from string, frame []byte) {
	transcript := c.options.Transcript
	if transcript == nil {
		return
	}
	line := bytes.NewBuffer(fmt.Appendf(nil, `{"connection":"%d.%d","from":%q,"message":`, os.Getpid(), c.options.Number, from))
	if json.Compact(line, frame) != nil {
		return
	}
	line.WriteString("}\n")
	_, _ = transcript.Write(line.Bytes()) // A full disk must not end a session.
}
