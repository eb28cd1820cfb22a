package watch

import (
	"context"
	"time"

	"stepgate/adapter/internal/probes"
	"stepgate/adapter/protocol"
)

// recentHit is how lately a probe must have been hit to show that its program moves.
const recentHit = time.Second

// stuck says which of a trace's programs is stuck, if any. It comes before the probes are
// stopped, so that a hit which is under way is still counted.
func (st *stage) stuck(ctx context.Context, run *probes.Run, ended string) (sentence string, allSilent bool) {
	if ctx.Err() != nil {
		return "", false
	}
	allSilent = true
	wantIdle := ended == protocol.EndedTimeout && time.Since(run.State().Active) > recentHit
	for _, s := range st.sessions {
		health := s.Health(ctx, wantIdle)
		if health.Silent || s.OpenDialog() != nil {
			run.Doubt()
		}
		if sentence == "" {
			sentence = health.Stuck
		}
		allSilent = allSilent && health.AllSilent
	}
	return sentence, allSilent
}
