package watch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/profile"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

var errLoadNeedsPage = protocol.Errorf(protocol.CodeUnsupportedTarget, "kind load needs a page: give url, or open one with launch_chrome")

// profileLoad loads the stage's page, or loads an open one again, and then sets off the trigger.
func (st *stage) profileLoad(ctx context.Context, args protocol.ProfileArgs, options profile.Options) (result protocol.ProfileResult, err error) {
	withPages := slices.DeleteFunc(slices.Clone(st.sessions), func(s *session.Session) bool { return !s.Traits.HasPages })
	if len(withPages) == 0 {
		return result, errLoadNeedsPage
	} else if len(withPages) > 1 {
		return result, protocol.Errorf(protocol.CodeAmbiguousSession, "the load could be that of any of %s. Name one with session", session.List(withPages))
	}
	s := withPages[0]
	page, err := s.Pages.Of(s.Root())
	if err != nil {
		return result, err
	}
	if err := s.Pages.Unblocked(); err != nil {
		return result, err
	}
	options.Kind, options.Load = protocol.ProfileCPU, &profile.Load{Page: s.Root(), Measure: page.MeasureLoad}
	recording, err := profile.Start(ctx, []*engine.Session{s.Session}, options)
	if err != nil {
		return result, err
	}
	defer recording.Close()

	began, timeout := time.Now(), dispatch.Milliseconds(args.TimeoutMS, defaultProfileTimeout)
	st.start(ctx)
	loading, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if st.url != "" {
		err = st.ready(loading)
	} else {
		err = page.Reload(loading, true)
	}
	if err == nil {
		err = page.AwaitRest(loading)
	}
	ended, triggered := protocol.EndedLoaded, (*protocol.Triggered)(nil)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		ended = protocol.EndedTimeout
	case err != nil:
		return result, err
	case st.trigger != nil || args.DurationMS > 0:
		ended, triggered = st.playOut(ctx, dispatch.Milliseconds(args.DurationMS, 0), timeout)
	}
	took := time.Since(began)
	if err := s.Pages.Unblocked(); err != nil {
		return result, err
	}
	result, err = recording.Stop(profile.Page{Limit: args.Limit, Bytes: st.answerBytes() - profileFrameBytes})
	result.Ended, result.DurationMS, result.Trigger = ended, int(took.Milliseconds()), triggered
	result.Note = strings.Trim(result.Note+"; "+st.note(), "; ")
	return result, err
}
