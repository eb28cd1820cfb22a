// Package session holds the open debug sessions and the clients that share them:
// who is in which, how one starts and ends, and the events that it publishes.
package session

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/confine"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/probes/sent"
	"stepgate/adapter/internal/taps/outgoing"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

const (
	// DefaultWait bounds a wait for the program. MCP clients give up on a call at about a minute.
	DefaultWait = 30 * time.Second
	// InspectTimeout bounds a request that only reads a debuggee's state.
	InspectTimeout = 10 * time.Second
)

// Session is an engine's session together with the clients that share it.
//
// The order is: NewSession, one of the Launch and Attach methods, Release, Open.
// The exported fields do not change after Open.
type Session struct {
	*engine.Session
	Registry *Registry
	// ID is empty until the session is listed.
	ID, Label string
	Traits    Traits
	// Output says which of a console call's two forms editors are sent.
	Output  OutputMode
	Handles handles.Table
	// Browser and Pages are set where Traits.HasPages is, and Outgoing where it is not.
	Browser  *chrome.Browser
	Pages    *browser.Pages
	Outgoing *outgoing.Recorder
	Requests *journal.Log[NetworkRequest]
	// Attachment belongs to the handlers that opened the session.
	Attachment any

	// workspace is the name of the opener's workspace, and root its folder.
	workspace string
	root      confine.Root
	reach     access.Reach
	// attached and inspectorURL are set for a Node process that was attached to.
	attached     attachment
	inspectorURL string
	// foreignProcess is set, before the attach, for a process that the client can neither launch nor navigate.
	foreignProcess bool
	terminating    atomic.Bool

	// The engine may call observe with its own lock held, so nothing that holds mu may call the engine.
	mu      sync.Mutex
	members map[*Client]*member
	// targets, pauses, logged and end mirror the engine, so that a client which
	// joins is told of each exactly once, whatever happens meanwhile.
	targets []*engine.Target
	pauses  []*engine.Pause
	logged  int64
	end     *engine.End
	dialog  *protocol.Dialog
	// requestListeners is replaced, and never changed in place.
	requestListeners []*sent.Listener
	// abandoned is set once the last client has asked that a launched program run on.
	abandoned bool
}

// Traits says what a session's program can do. Handlers ask this, and not its Kind.
type Traits struct {
	// HasPages is set where there are documents to load, click in and record the requests of.
	HasPages bool
	// HasCommonJS is set where modules are given require, and the console has one too.
	HasCommonJS bool
	// HasStreams is set where the program's standard output and error are stepgate's to read or pass on.
	HasStreams bool
	// InterruptsToEvaluate is set where an evaluation may start in the middle of the program's own code.
	InterruptsToEvaluate bool
}

// OutputMode says how a console call reaches an editor. In a program whose
// output we read, each call comes twice: as an event, and as raw text.
type OutputMode int

const (
	// ConsoleOnly is for a program whose raw output goes elsewhere.
	ConsoleOnly OutputMode = iota
	// ConsoleAndRest sends the events, and the raw output that is not marked as their echo.
	ConsoleAndRest
	// RawOnly is for a program whose echoes are not marked.
	RawOnly
)

// NewSession prepares a session of which the caller is the first member.
func (c Caller) NewSession(label string) (*Session, error) {
	s := &Session{
		Registry: c.Registry, Label: label, workspace: c.Grant.Workspace.Name, root: c.Grant.Root(), reach: c.Grant.Reach(),
		members: map[*Client]*member{c.Client: {joined: true, holding: true, movedLast: true}},
	}
	c.Registry.mu.Lock()
	defer c.Registry.mu.Unlock()
	return s, c.Registry.admits(s)
}

// EngineOptions returns the options to launch or attach with, to which the caller may add.
func (s *Session) EngineOptions(files sourcemaps.FinderOptions) engine.Options {
	attached := func() bool { return s.foreignProcess }
	return engine.Options{
		Logger: s.Registry.Options.Logger, Sequence: &s.Registry.Sequence, HitBuffer: s.Registry.Options.LogpointBuffer,
		Files: files, Observe: s.observe, MayRead: s.reach.MayRead(attached), Workspace: s.root, PermitPages: permitOwner,
		ExpandsLogs: s.expandsLogs, CompileLogpoints: MayCompile(),
	}
}

// MayCompile is false if our environment has every point placed with breakpoints, for diagnosis.
func MayCompile() bool { return os.Getenv("STEPGATE_NO_COMPILE") == "" }

// Open lists a session that has started, or closes it if it cannot be listed.
func (s *Session) Open(ctx context.Context) error {
	// A client that has left would never close it.
	err := ctx.Err()
	if err == nil {
		err = s.Registry.list(s)
	}
	if err != nil {
		s.Close()
	}
	return err
}

// Opened returns what a client is told of a session that it has opened.
func (s *Session) Opened() protocol.Opened {
	opened := protocol.Opened{Session: s.ID, Label: protocol.Nullable(s.Label)}
	if root := s.Root(); root != nil {
		opened.TargetID = root.RuntimeID
		opened.URL, _ = root.Describe()
	}
	return opened
}

// Close ends what was launched, or lets go of what was attached to, whoever is in the session.
func (s *Session) Close() {
	s.Registry.unlist(s)
	s.Session.Close()
}
