package engine

import (
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/journal"
)

// Event is one of the types in this file.
type Event any

type (
	// TargetStarted announces a target.
	TargetStarted struct{ Target *Target }
	// TargetEnded follows every other event of its target.
	TargetEnded struct{ Target *Target }
	// Stopped announces a pause that clients should see.
	Stopped struct{ Pause *Pause }
	// Continued ends a pause.
	Continued struct{ Pause *Pause }
	// BreakpointChanged reports a new Status. It precedes the breakpoint's first pause.
	BreakpointChanged struct {
		Breakpoint *Breakpoint
		Status     binding.Status
	}
	// Logged is a console call or an uncaught error.
	Logged struct{ journal.Entry[Console] }
	// LogpointHit is one pass through a logpoint.
	LogpointHit struct{ journal.Entry[Hit] }
	// Wrote is raw output of a launched program.
	Wrote struct {
		// Stream is "stdout" or "stderr".
		Stream, Text string
		// Echo marks the text of a console call, which is also reported as Logged.
		Echo bool
	}
	// Ended is a session's last event.
	Ended struct{ End }
)

// unlockAndAnnounce takes the place of Session.mu.Unlock where events may have been added.
func (s *Session) unlockAndAnnounce() {
	s.mu.Unlock()
	s.events.Flush()
}
