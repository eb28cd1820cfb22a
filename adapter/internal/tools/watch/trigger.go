package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// triggerPoll is how often a trigger asks again for what sends no event: a port, an element.
	triggerPoll = 25 * time.Millisecond
	// appearPatience is how long a program that was just started gets to show the element, or define the names, that a trigger needs.
	appearPatience = 3 * time.Second
	// maxClickRequests bounds the requests that are listed for a click or a step, and maxFlowRequests those of all steps.
	maxClickRequests, maxFlowRequests = 5, 10
	// maxTriggerTextChars bounds a response's body and an error's text.
	maxTriggerTextChars = 300
)

func checkTrigger(r *dispatch.Request, trigger *protocol.Trigger) error {
	switch {
	case trigger == nil:
		return nil
	case count(trigger.HTTP != nil, trigger.Click != nil, trigger.Evaluate != "", trigger.Steps != nil) != 1:
		return protocol.Errorf(protocol.CodeInvalidArg, `trigger needs exactly one of http, click, evaluate and steps, as in {"http":{"url":"http://localhost:3000/"}}`)
	case trigger.HTTP != nil:
		return checkHTTPTrigger(r, trigger.HTTP)
	}
	return nil
}

// as returns the request as if it had named s.
func (st *stage) as(s *session.Session) *dispatch.Request {
	r := *st.r
	r.Session = s
	return &r
}

// audience returns the session that a click or an evaluation goes to: the first page, else the first session.
func (st *stage) audience() *session.Session {
	var page *session.Session
	if at := slices.IndexFunc(st.sessions, func(s *session.Session) bool { return s.Traits.HasPages }); at >= 0 {
		page = st.sessions[at]
	}
	return cmp.Or(page, st.sessions[0])
}

func (st *stage) checkAudience() error {
	switch {
	case st.trigger == nil || st.trigger.HTTP != nil:
		return nil
	case st.trigger.Steps != nil:
		return st.checkSteps()
	case st.trigger.Click != nil && !st.audience().Traits.HasPages:
		return errNoPage("a click")
	case st.trigger.File != "":
		return nil
	}
	return st.checkOneAudience()
}

func errNoPage(what string) error {
	return protocol.Errorf(protocol.CodeUnsupportedTarget, "%s needs a page: give url, or open one with launch_chrome", what)
}

func (st *stage) checkOneAudience() error {
	hasPages := st.audience().Traits.HasPages
	peers := slices.DeleteFunc(slices.Clone(st.sessions), func(s *session.Session) bool { return s.Traits.HasPages != hasPages })
	if len(peers) > 1 {
		return protocol.Errorf(protocol.CodeAmbiguousSession, "the trigger could go to any of %s. Name one with session", session.List(peers))
	}
	return nil
}

// fire sets off the trigger, and returns when it is done or ctx ends. Without a trigger it returns nil.
// Code that it evaluates is stopped if it still runs after limit, so that an endless loop does not outlast the request.
func (st *stage) fire(ctx context.Context, limit time.Duration) *protocol.Triggered {
	if st.trigger == nil {
		return nil
	}
	result := &protocol.Triggered{}
	var err error
	switch {
	case st.trigger.Steps != nil:
		st.takeSteps(ctx, limit, result)
	case st.trigger.HTTP != nil:
		err = st.sendRequests(ctx, st.trigger.HTTP, result)
	case st.trigger.Click != nil:
		err = st.click(ctx, result)
	default:
		err = st.evaluate(ctx, st.trigger, limit, result)
	}
	if err != nil {
		result.Error = st.failure(ctx, err)
	}
	return result
}

// failure words an error of ready or of the trigger.
func (st *stage) failure(ctx context.Context, err error) string {
	var known *protocol.Error
	if ctx.Err() != nil && !errors.As(err, &known) {
		return "it had not finished when the " + st.r.Name + " ended"
	}
	return values.Truncate(errcode.Message(st.r.Explain(ctx, err)), 2*maxTriggerTextChars)
}

// pollUntil returns once done does, or with ctx's error.
func pollUntil(ctx context.Context, done func() bool) error {
	ticker := time.NewTicker(triggerPoll)
	defer ticker.Stop()
	for !done() {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// onceThere repeats an attempt that finds nothing, in a program that is still starting.
func (st *stage) onceThere(ctx context.Context, attempt func() (missing bool)) {
	giveUp := time.Now().Add(appearPatience)
	_ = pollUntil(ctx, func() bool { return !attempt() || !st.fresh() || time.Now().After(giveUp) })
}

// click is done when the fetches that followed it are, so that the server's part is seen too.
func (st *stage) click(ctx context.Context, result *protocol.Triggered) (err error) {
	s := st.audience()
	r, before := st.as(s), st.r.Registry.Sequence.Last()
	st.resumeOwnPauses(ctx)
	st.onceThere(ctx, func() bool {
		_, err = onpage.Input((*browser.Page).Click)(ctx, r, protocol.ClickArgs{ElementArgs: protocol.ElementArgs{Element: *st.trigger.Click}})
		return errcode.Of(err) == protocol.CodeNotFound
	})
	if err != nil {
		return err
	}
	result.Clicked = true
	result.Requests = st.awaitRequests(ctx, s, before, func(_ string, answered bool) bool { return !answered })
	return nil
}

// awaitRequests waits until none of a page's unfinished fetches and documents since before is awaited, and lists the first.
func (st *stage) awaitRequests(ctx context.Context, s *session.Session, before int64, awaited func(kind string, answered bool) bool) (requests []string) {
	// The page announces a request a moment after the input that made it is acknowledged.
	quietPolls := 0
	_ = pollUntil(ctx, func() bool {
		requests, quietPolls = nil, quietPolls+1
		for _, recorded := range s.Requests.Between(before, st.r.Registry.Sequence.Last()) {
			entry := recorded.Value
			if entry.Type != "Fetch" && entry.Type != "XHR" && entry.Type != "Document" {
				continue
			}
			if !entry.Finished && awaited(entry.Type, entry.Status != 0) {
				quietPolls = 0
			}
			if address, err := url.Parse(entry.URL); err == nil && len(requests) < maxClickRequests {
				requests = append(requests, fmt.Sprintf("%s %.80s %d", entry.Method, address.Path, entry.Status))
			}
		}
		return quietPolls > 2
	})
	return requests
}
