//go:build !linux && !windows

package cdp

import "net"

// acknowledgePromptly does nothing here: macOS turns delayed ACKs off only for the whole machine.
func acknowledgePromptly(conn net.Conn) net.Conn { return conn }
