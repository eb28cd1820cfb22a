package watch

import (
	"context"
	"fmt"

	"stepgate/adapter/internal/probes/sent"
)

// feedRequests is the stage's sent.Feed.
func (st *stage) feedRequests(ctx context.Context, listener sent.Listener) (stop func() (gap string)) {
	skipped := func() (count int) {
		for _, s := range st.sessions {
			if s.Outgoing != nil {
				count += s.Outgoing.Skipped()
			}
		}
		return count
	}
	before := skipped()
	var stops []func()
	for _, s := range st.sessions {
		if stops = append(stops, s.ListenToRequests(listener)); s.Outgoing != nil {
			// A request's line can be mapped only in a script that a debugger has announced.
			s.NeedDebuggers()
			s.Outgoing.Start(ctx, s.Session)
		}
	}
	return func() string {
		for _, stop := range stops {
			stop()
		}
		if missed := skipped() - before; missed > 0 {
			return fmt.Sprintf("at least %d more came too fast to be recorded", missed)
		}
		return ""
	}
}
