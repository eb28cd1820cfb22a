package chrome

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
)

// targets returns those of the session's that are in this browser.
func (b *Browser) targets() []*engine.Target {
	return slices.DeleteFunc(b.Session.Targets(), func(t *engine.Target) bool {
		h, isPage := t.Host.(*thread)
		return !isPage || h.browser != b
	})
}

func (b *Browser) byRuntimeID(id string) *engine.Target {
	for _, t := range b.targets() {
		if t.RuntimeID == id {
			return t
		}
	}
	return nil
}

// listen follows the targets that a session announces. parent is nil for the browser's own.
func (b *Browser) listen(session *cdp.Session, parent *engine.Target) {
	session.Listen(func(event cdp.Event) {
		// Chrome holds a service worker again each time that it starts it.
		if parent != nil && event.Method == "Inspector.targetReloadedAfterCrash" {
			parent.Restarted()
		}
		if !strings.HasPrefix(event.Method, "Target.") && event.Method != "Inspector.targetCrashed" {
			return
		}
		var params struct {
			SessionID  string
			TargetID   string
			TargetInfo PageInfo
		}
		if json.Unmarshal(event.Params, &params) != nil {
			return
		}
		switch event.Method {
		case "Target.attachedToTarget":
			b.attached(session, parent, b.conn.Session(params.SessionID), params.TargetInfo)
		case "Target.detachedFromTarget":
			b.gone(b.conn.Session(params.SessionID), "the tab was closed")
		case "Inspector.targetCrashed":
			// A service worker reports so whenever it is stopped, and stays attached for its next start.
			if parent != nil && parent.Type != typeServiceWorker {
				b.gone(session, "the tab crashed")
			}
		case "Target.targetInfoChanged":
			if t := b.byRuntimeID(params.TargetInfo.TargetID); t != nil {
				t.Redescribe(params.TargetInfo.URL, params.TargetInfo.Title)
			}
		}
	})
}

// gone closes a session and those of its descendants, which Chrome does not always report.
func (b *Browser) gone(session *cdp.Session, reason string) {
	for _, t := range b.targets() {
		if threadOf(t).session == session && t.ID() == "" {
			b.Session.Finish(engine.End{Reason: reason})
		}
		if t.Parent != nil && threadOf(t.Parent).session == session {
			b.gone(threadOf(t).session, reason)
		}
	}
	session.Close()
}

// attached runs on the reader.
func (b *Browser) attached(through *cdp.Session, parent *engine.Target, session *cdp.Session, page PageInfo) {
	b.mu.Lock()
	arrived := b.rootArrived
	isRoot := arrived != nil && (page.TargetID == b.wantedRoot.TargetID || b.wantedRoot.TargetID == "" && page.Type == "page")
	if isRoot {
		b.rootArrived = nil
	}
	b.mu.Unlock()

	var t *engine.Target
	if isRoot || b.byRuntimeID(page.TargetID) == nil && (parent != nil || b.belongs(page)) {
		t = b.Session.Adopt(engine.TargetSpec{
			Backend: v8.New(session, b.logger), Host: &thread{browser: b, session: session, documents: map[string]document{}},
			Name: session.ID(), Type: page.Type, RuntimeID: page.TargetID, Parent: parent, Traits: &traits,
		}, page.URL, page.Title, isRoot)
	}
	if t == nil {
		// Chrome holds every new tab of the user's for us, also those that are none of our business.
		session.Send("Runtime.runIfWaitingForDebugger", nil)
		through.Send("Target.detachFromTarget", cdp.Params{"sessionId": session.ID()})
		return
	}
	b.listen(session, t)
	// Service workers come through the browser's own session, once each.
	session.Send("Target.setAutoAttach", autoAttach([]cdp.Params{{"type": "service_worker", "exclude": true}, {}}))
	if pass := b.passing.Load(); pass != nil {
		pass.enter(t)
	}
	t.LetRun()
	if isRoot {
		close(arrived)
	}
}

// belongs reports whether a top-level target is part of what is being debugged.
func (b *Browser) belongs(page PageInfo) bool {
	switch page.Type {
	case "page":
		return b.guest || b.byRuntimeID(page.OpenerID) != nil
	case "service_worker", "shared_worker":
		if b.process != nil || b.guest {
			return !strings.HasPrefix(page.URL, "chrome")
		}
		b.mu.Lock()
		urls := []string{b.wantedRoot.URL}
		b.mu.Unlock()
		for _, t := range b.targets() {
			url, _ := t.Describe()
			urls = append(urls, url)
		}
		return slices.ContainsFunc(urls, func(url string) bool { return origin(url) == origin(page.URL) })
	}
	return false
}

func origin(text string) string {
	parsed, err := url.Parse(strings.TrimPrefix(text, "blob:"))
	if err != nil {
		return text
	}
	return parsed.Scheme + "://" + parsed.Host
}
