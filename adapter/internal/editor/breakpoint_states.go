package editor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/session"
)

type breakpointState struct {
	ID       int    `json:"id"`
	Verified bool   `json:"verified"`
	Message  string `json:"message,omitempty"`
	// Reason is "pending" or "failed" for one that is not verified.
	Reason string `json:"reason,omitempty"`
	at     scripts.Position
}

type breakpointBody struct {
	breakpointState
	Source *dap.Source `json:"source,omitempty"`
	*place
}

type breakpointChange struct {
	Reason     string         `json:"reason"`
	Breakpoint breakpointBody `json:"breakpoint"`
}

type breakpointsBody struct {
	Breakpoints []breakpointBody `json:"breakpoints"`
}

// describeBreakpoint returns a breakpoint as it is now, and whether that is news to the client.
func (e *editor) describeBreakpoint(s *session.Session, b *breakpoint) (body breakpointBody, changed bool) {
	e.mu.Lock()
	set, problem, spec := b.set, b.problem, b.spec
	e.mu.Unlock()
	state := breakpointState{ID: b.id, Reason: "pending", Message: "the program has not started yet", at: spec.At}
	body.Source = b.source
	if rec, player := e.playback(); player != nil {
		e.describeMark(rec, b, &state, &body)
	} else if set == nil || s == nil {
		if refusal := cmp.Or(b.flaw(), problem); refusal != "" {
			state.Reason, state.Message = "failed", refusal
		}
	} else {
		status, _ := s.Inspect(set)
		state.Message = cmp.Or(status.Message, status.Warning)
		switch {
		case status.Verified():
			state.Verified, state.Reason, state.at = true, "", status.Places[0].Position
			if spec.Function != "" {
				body.Source = e.describeSource(s, status.Places[0].Source)
			}
		case status.Reason == binding.ReasonNotLoaded:
			state.Message = cmp.Or(problem, state.Message)
		default:
			state.Reason = "failed"
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if body.breakpointState = state; body.Source != nil {
		body.place = new(e.dialect.place(state.at))
	}
	changed, b.reported = b.reported != state, state
	return body, changed
}

// reportChange may run with the engine locked.
func (e *editor) reportChange(s *session.Session, set *engine.Breakpoint) {
	e.conn.LateEvent("breakpoint", func(context.Context) any {
		e.mu.Lock()
		b := e.requested.byBreakpoint[set]
		e.mu.Unlock()
		if b == nil {
			return nil
		}
		return e.changeOf(s, b)
	})
}

// changeOf returns the body of a breakpoint event, or nil if there is nothing new to say.
func (e *editor) changeOf(s *session.Session, b *breakpoint) any {
	e.mu.Lock()
	known := b.reported.ID != 0 && !b.removed
	e.mu.Unlock()
	if !known {
		return nil
	}
	body, changed := e.describeBreakpoint(s, b)
	if !changed {
		return nil
	}
	return breakpointChange{"changed", body}
}

// describeMissedColumns returns nil unless a breakpoint never stopped on a line that holds other functions too.
func (e *editor) describeMissedColumns(s *session.Session) any {
	if s.Session == nil {
		return nil
	}
	e.mu.Lock()
	set := slices.SortedFunc(maps.Keys(e.requested.byBreakpoint), func(a, b *engine.Breakpoint) int { return a.ID - b.ID })
	first := e.dialect.place(scripts.Position{}).Column
	e.mu.Unlock()
	var text strings.Builder
	for _, b := range set {
		if _, tally := s.Inspect(b); tally.Hits == 0 && !b.Logs() && len(b.OtherColumns()) > 0 {
			fmt.Fprintf(&text, "stepgate: the breakpoint at %s:%d did not stop; %s\n", s.Project.Display(b.File), b.At.Line+1, describe.OtherColumns(b.OtherColumns(), first))
		}
	}
	if text.Len() == 0 {
		return nil
	}
	return output{Category: "console", Output: text.String()}
}
