package adapter

import (
	"context"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes"
	"stepgate/adapter/protocol"
)

// health looks at a session's program. One that has ended, or waits on a dialog, is not stuck.
func (s *session) health(ctx context.Context, wantIdle bool) engine.Health {
	if s.Ended() != nil || s.openDialog() != nil {
		return engine.Health{}
	}
	return s.Examine(ctx, wantIdle)
}

// timedOut is the failure of a request that ran out of time. It leads with what became of the program.
func (r *request) timedOut(ctx context.Context, what, advice string) error {
	if s := r.session; s != nil {
		stuck := s.health(ctx, true).Stuck
		switch end := s.Ended(); {
		case end != nil:
			return end.Err()
		case stuck != "":
			return protocol.Errorf(protocol.CodeTimeout, "%s. So %s", stuck, what)
		case s.openDialog() != nil:
			advice = "A dialog blocks the page; answer it with handle_dialog"
		default:
			what += "; the program still answers"
		}
	}
	return protocol.Errorf(protocol.CodeTimeout, "%s. %s", what, advice)
}

// recentHit is how lately a probe must have been hit to show that its program moves.
const recentHit = time.Second

// stuck says which of a trace's programs is stuck, if any. It comes before the probes are
// stopped, so that a hit which is under way is still counted.
func (st *stage) stuck(ctx context.Context, run *probes.Run, ended string) (sentence string) {
	if ctx.Err() != nil {
		return ""
	}
	wantIdle := ended == protocol.EndedTimeout && time.Since(run.State().Active) > recentHit
	for _, s := range st.sessions {
		health := s.health(ctx, wantIdle)
		if health.Silent || s.openDialog() != nil {
			run.Doubt()
		}
		if sentence == "" {
			sentence = health.Stuck
		}
	}
	return sentence
}

// cutShort reports whether the program ended in a way that may have lost its last reports.
func (s *session) cutShort() bool {
	end := s.Ended()
	return end != nil && end.Abrupt
}
