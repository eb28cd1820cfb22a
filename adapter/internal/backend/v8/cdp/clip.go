package cdp

import (
	"bytes"
	"unicode/utf8"
)

// maxLoggedStringBytes is what is kept of each string in a console call or an
// uncaught error. V8 sends them whole, though they may have hundreds of megabytes.
const maxLoggedStringBytes = 256 << 10

// collector gathers one incoming message. In one that only feeds the journal,
// it drops the ends of huge strings as they arrive.
//
// A Node worker's message is itself a string in its process's message, and so is
// escaped twice. Either way, the backslashes before a quote tell what it means.
type collector struct {
	message []byte
	// judged is set once the message is large, and its kind has been looked at.
	judged bool
	// unit is how many backslashes stand for one in a logged string: 2, or 4 from a
	// worker. It is 0 in a message that is kept whole. The rest is the state of clipping.
	unit     int
	inString bool
	dropping bool
	// stringBytes counts the current string so far, and backslashes those that came last.
	stringBytes, backslashes int
	// sinceBackslash counts the bytes after the last one.
	sinceBackslash int
}

func (c *collector) Write(chunk []byte) (int, error) {
	if c.unit != 0 {
		c.clip(chunk)
		return len(chunk), nil
	}
	c.message = append(c.message, chunk...)
	if !c.judged && len(c.message) > maxLoggedStringBytes {
		if c.judged, c.unit = true, loggedUnit(c.message); c.unit != 0 {
			head := c.message
			c.message = nil
			c.clip(head)
		}
	}
	return len(chunk), nil
}

// loggedUnit returns collector.unit for a message that starts so.
func loggedUnit(message []byte) int {
	unit := 2
	if bytes.HasPrefix(message, []byte(`{"method":"NodeWorker.receivedMessageFromWorker"`)) {
		const enough = 256
		_, inner, _ := bytes.Cut(message[:min(len(message), enough)], []byte(`"message":"`))
		message, unit = bytes.ReplaceAll(inner, []byte(`\"`), []byte(`"`)), 4
	}
	if bytes.HasPrefix(message, []byte(`{"method":"Runtime.consoleAPICalled"`)) || bytes.HasPrefix(message, []byte(`{"method":"Runtime.exceptionThrown"`)) {
		return unit
	}
	return 0
}

func (c *collector) clip(chunk []byte) {
	// The quotes around a logged string come after this many backslashes of their own.
	quoteEscapes := c.unit/2 - 1
	for at := 0; at < len(chunk); at++ {
		if c.dropping {
			if at += c.skipToQuote(chunk[at:]); at == len(chunk) {
				return
			}
		}
		b := chunk[at]
		if b == '"' && c.backslashes%c.unit == quoteEscapes {
			if c.dropping {
				c.message = append(c.message, `\`[:quoteEscapes]...)
			}
			c.inString, c.stringBytes, c.dropping = !c.inString, 0, false
		} else if c.inString && c.stringBytes >= maxLoggedStringBytes && c.startsCharacter(b) {
			c.dropping = true
		}
		if c.stringBytes++; !c.dropping {
			c.message = append(c.message, b)
		}
		if b == '\\' {
			c.backslashes, c.sinceBackslash = c.backslashes+1, 0
		} else {
			c.backslashes, c.sinceBackslash = 0, c.sinceBackslash+1
		}
	}
}

// startsCharacter reports whether a string may be cut before its next byte.
func (c *collector) startsCharacter(next byte) bool {
	if next == '\\' {
		return c.backslashes%c.unit == 0
	}
	return c.sinceBackslash >= len("u0000") && utf8.RuneStart(next)
}

// skipToQuote returns how many bytes come before the next quote, and notes the backslashes that end them.
func (c *collector) skipToQuote(text []byte) int {
	text, _, _ = bytes.Cut(text, []byte(`"`))
	rest := bytes.TrimRight(text, `\`)
	if len(rest) > 0 {
		c.backslashes = 0
	}
	c.backslashes += len(text) - len(rest)
	return len(text)
}
