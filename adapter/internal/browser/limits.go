package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"stepgate/adapter/internal/journal"
)

const (
	// answerBytes is the room for the list or text in an answer, which leaves
	// the other fields their share of 16 KB.
	answerBytes = 14000
	// maxPreviewChars and maxTextChars cut a name or a value, and a message.
	maxPreviewChars = 200
	maxTextChars    = 1000

	// retryInterval is the time between two looks at a page that is changing.
	retryInterval = 50 * time.Millisecond
	// settleTime is how long an animation or a framework's next render may take
	// before an element counts as covered, or a change as refused.
	settleTime = 500 * time.Millisecond
	// aftermathTime is how long input waits for the document that it leads to.
	aftermathTime = 2 * time.Second
)

// scriptLength returns the length that JavaScript gives text.
func scriptLength(text string) int { return len(utf16.Encode([]rune(text))) }

func encodedBytes(value any) int {
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

// fitting returns as many of the first items as an answer has room for, and at least one.
func fitting[T any](items []T) []T { return items[:journal.Fit(items, answerBytes)] }

// moreNote says how to get the rest of a list, if there is any.
func moreNote(what string, next, total int) string {
	if next >= total {
		return ""
	}
	return fmt.Sprintf("%d more %s: call again with offset %d", total-next, what, next)
}

// joinNotes joins those that are not empty.
func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

func rest(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
