package engine

import (
	"time"

	"stepgate/adapter/internal/journal"
)

// Line is a line of a launched program's output.
type Line struct{ Stream, Text string }

// OutputRecorder turns a launched program's output into journal lines and events.
type OutputRecorder struct {
	session *Session
	// streams is guarded by Session.mu.
	streams map[string]*journal.Lines
}

// NewOutputRecorder returns the recorder for the session's program.
func (s *Session) NewOutputRecorder() *OutputRecorder {
	return &OutputRecorder{session: s, streams: map[string]*journal.Lines{"stdout": {}, "stderr": {}}}
}

// Record takes one piece of output.
func (r *OutputRecorder) Record(output Wrote) {
	r.session.mu.Lock()
	defer r.session.unlockAndAnnounce()
	r.streams[output.Stream].Write(output.Text, r.adder(output.Stream))
	r.session.events.Add(output)
}

// Flush records what is left of the last lines.
func (r *OutputRecorder) Flush() {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	for stream, lines := range r.streams {
		lines.Flush(r.adder(stream))
	}
}

func (r *OutputRecorder) adder(stream string) func(string) {
	return func(text string) { r.session.Journal.Output.Add(time.Now(), Line{stream, text}, len(text)) }
}
