//go:build !linux

package cdp

import "net"

// acknowledgePromptly does nothing here: only Linux has TCP_QUICKACK.
func acknowledgePromptly(conn net.Conn) net.Conn { return conn }
