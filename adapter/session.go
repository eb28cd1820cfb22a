package adapter

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// session is an engine's session together with the clients that share it.
//
// The engine calls observe with its own lock held, so nothing that holds
// session.mu, or any lock below it, may call the engine.
type session struct {
	*engine.Session
	hub *Hub
	// id is empty until the session is listed.
	id, label, workspace string
	reach                reach
	// browser is nil for Node.
	browser *engine.Browser
	// app is set for a session of --tools cdp.
	app *appJournal
	site
	// inspectorURL is set for a Node process that was attached to.
	inspectorURL string
	// output says which of a console call's two forms editors are sent.
	output  outputMode
	handles handles

	mu      sync.Mutex
	members map[*client]*member
	// threads and pauses mirror the engine, so that a client which joins is told
	// of each exactly once, whatever happens meanwhile.
	threads []*engine.Target
	pauses  []*engine.Pause
	// logged is the sequence number of the last console entry that members were told of.
	logged int64
	end    *engine.End
	dialog *protocol.Dialog
	// terminating is set once a client has asked that the program end. A launched one is detached from first.
	terminating bool
	// abandoned is set once the last client has asked that a launched program run on.
	abandoned bool
}

// member is one client's relation to a session.
type member struct {
	// joined is set for a client that has done more than look. The session lasts while it has one.
	joined bool
	// left hides the session from a client that closed it while others went on.
	left bool
	// holding is set for the client that opened the session, and so is to release it.
	holding bool
	// movedLast is set for the client that last started, stopped or stepped the program.
	movedLast bool
	// editor is set while the client is bound to the session, and gets its standard events.
	editor *editor
	// consoleCleared is the sequence number up to which the client has cleared the console.
	consoleCleared int64
}

// newSession prepares a session of which the requesting client is the first member.
func (r *request) newSession(label string) (*session, error) {
	s := &session{
		hub: r.hub, label: label, workspace: r.grant.Workspace.Name, reach: r.reach(),
		members: map[*client]*member{r.client: {joined: true, holding: true, movedLast: true}},
	}
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	return s, r.hub.admits(s)
}

func (s *session) engineOptions(files sourcemaps.FinderOptions) engine.Options {
	return engine.Options{
		Logger: s.hub.options.Logger, Sequence: &s.hub.sequence, HitBuffer: s.hub.options.LogpointBuffer,
		Files: files, Observe: s.observe, MayRead: s.mayRead(), Workspace: s.reach.workspace, PermitPages: permitOwner,
		ExpandsLogs: s.expandsLogs,
	}
}

// open lists a session that has started, or closes it if it cannot be listed.
func (s *session) open(ctx context.Context) error {
	// A client that has left would never close it.
	err := ctx.Err()
	if err == nil {
		err = s.hub.list(s)
	}
	if err != nil {
		s.close()
	}
	return err
}

func (s *session) close() {
	s.hub.unlist(s)
	s.Close()
}

// workingDir makes a request's cwd absolute, and checks it.
func (r *request) workingDir(cwd string) (string, error) {
	if root := r.grant.Workspace.Root; root != "" {
		cwd = absolute(root, cwd)
		if err := r.confined(cwd); err != nil {
			return "", err
		}
	}
	dir, err := filepath.Abs(cwd)
	if err != nil {
		return "", protocol.Errorf(protocol.CodeNotFound, "stepgate's own working folder is gone (%v); give an absolute cwd", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", protocol.Errorf(protocol.CodeNotFound, "cwd %s is not a folder; give one that exists", dir)
	}
	return dir, nil
}

// member runs change on a client's record, which it makes if need be.
func (s *session) member(c *client, change func(*member)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members[c] == nil {
		s.members[c] = &member{}
	}
	change(s.members[c])
}

func (s *session) hiddenFrom(c *client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[c] != nil && s.members[c].left
}

// sharedBeyond reports whether a client other than c has joined.
func (s *session) sharedBeyond(c *client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasMemberBeyond(c)
}

func (s *session) hasMemberBeyond(c *client) bool {
	for other, m := range s.members {
		if other != c && m.joined {
			return true
		}
	}
	return false
}

// leave takes a client's breakpoints out of the session, and closes it if that
// client was the last. A pause stays, since leaving is how a person hands it back.
func (s *session) leave(c *client) {
	s.mu.Lock()
	m := s.members[c]
	delete(s.members, c)
	last := m != nil && m.joined && !s.hasMemberBeyond(c)
	s.mu.Unlock()
	defer s.hub.changes.notify()
	switch {
	case last:
		s.close()
	case m != nil && m.joined:
		s.Disown(c)
		s.Sync(s.hub.ctx)
		// The client may have opened the session, and left before it was configured.
		if m.holding {
			s.Release()
		}
	}
}

func (s *session) outlastsOwner() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if m.editor != nil {
			return s.end == nil
		}
	}
	return s.end == nil && s.abandoned
}

// expandsLogs reports whether an editor is in the session, whose console can open logged objects.
func (s *session) expandsLogs() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if m.editor != nil && !m.editor.speaks().textOnly {
			return true
		}
	}
	return false
}

// observe takes each of the engine's events, in order.
func (s *session) observe(event engine.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch event := event.(type) {
	case engine.TargetStarted:
		s.threads = append(s.threads, event.Target)
	case engine.TargetEnded:
		s.threads = slices.DeleteFunc(s.threads, func(t *engine.Target) bool { return t == event.Target })
		s.hub.changes.notify()
	case engine.Stopped:
		s.pauses = append(s.pauses, event.Pause)
		s.hub.changes.notify()
	case engine.Continued:
		s.pauses = slices.DeleteFunc(s.pauses, func(p *engine.Pause) bool { return p == event.Pause })
		s.handles.forget(event.Pause)
	case engine.Logged:
		s.logged = event.Seq
	case engine.Ended:
		s.end = &event.End
		s.hub.changes.notify()
	}
	for _, m := range s.members {
		if m.editor != nil {
			m.editor.relay(s, event)
		}
	}
}

// setDialog records the dialog that is open in a page, or with nil that none is.
func (s *session) setDialog(dialog *protocol.Dialog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dialog = dialog
	s.hub.changes.notify()
}

func (s *session) openDialog() *protocol.Dialog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dialog
}

// announceMove tells the other clients that get no standard events what c did to the program.
func (s *session) announceMove(c *client, what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, m := range s.members {
		m.movedLast = other == c
		if other != c && m.editor == nil && !m.left {
			other.outbox.event(protocol.NoticeEvent.Wire(), protocol.Notice{
				Session: s.id, Message: "another client " + what + ". Earlier frames and object ids are stale; wait_for_pause shows where it is",
			})
		}
	}
}

// announceChange tells the other editors that c may have changed values which they show of a paused target.
func (s *session) announceChange(c *client, t *engine.Target) {
	if t.Pause() == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, m := range s.members {
		if other != c && m.editor != nil && m.editor.speaks().invalidation {
			other.outbox.event("invalidated", dap.InvalidatedEventBody{Areas: []dap.InvalidatedAreas{"variables"}, ThreadId: t.Thread})
		}
	}
}
