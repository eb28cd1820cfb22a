package cdp

import "math"

// Node takes a WebSocket frame for complete when only the length of its header
// is missing. If one of its reads ends there, it runs past its buffer, and
// hangs up or crashes. A burst of calls makes that likely, since it is read in
// pieces of 64 KB. When every frame is a multiple of frameAlignment long, such
// a piece ends between two frames or well inside one.
const frameAlignment = 64

// aligned pads a JSON text with spaces, so that its frame is a multiple of frameAlignment long.
func aligned(message []byte) []byte {
	for (len(message)+frameHeaderBytes(len(message)))%frameAlignment != 0 {
		message = append(message, ' ')
	}
	return message
}

// frameHeaderBytes is for a client's frame, which has a mask (RFC 6455, section 5.2).
func frameHeaderBytes(payloadBytes int) int {
	switch {
	case payloadBytes <= 125:
		return 6
	case payloadBytes <= math.MaxUint16:
		return 8
	}
	return 14
}
