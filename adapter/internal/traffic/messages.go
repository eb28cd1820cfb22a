package traffic

import (
	"fmt"
	"strings"
	"time"

	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/values"
)

// What a session keeps of its connections' messages.
const (
	maxMessages     = 2000
	maxMessageChars = 64_000
)

// Direction is the mark before a message in a transcript.
type Direction string

// The directions, as the program sees them.
const (
	Sent     Direction = ">"
	Received Direction = "<"
)

// Messages keeps the newest messages of a session's WebSockets and event streams. It is safe for concurrent use.
type Messages struct {
	sequence journal.Sequence
	log      *journal.Log[message]
}

type message struct {
	requestID string
	direction Direction
	text      string
}

// NewMessages returns a store without messages.
func NewMessages() *Messages {
	m := &Messages{}
	m.log = journal.NewLog[message](&m.sequence, maxMessages)
	return m
}

// Add records a message of the connection that a request opened.
func (m *Messages) Add(requestID string, direction Direction, text string) {
	text = values.Truncate(text, maxMessageChars)
	m.log.Add(time.Now(), message{requestID, direction, text}, len(text))
}

// Transcript returns a connection's messages, oldest first, of which there have been total.
// Each starts a line, and its own further lines are indented.
func (m *Messages) Transcript(requestID string, total int) string {
	var lines []string
	for _, entry := range m.log.Between(0, m.sequence.Last()) {
		if kept := entry.Value; kept.requestID == requestID {
			lines = append(lines, string(kept.direction)+" "+strings.ReplaceAll(kept.text, "\n", "\n  "))
		}
	}
	if dropped := total - len(lines); dropped > 0 {
		lines = append([]string{fmt.Sprintf("(%d older messages were dropped)", dropped)}, lines...)
	}
	return strings.Join(lines, "\n")
}
