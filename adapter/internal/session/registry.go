package session

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.uber.org/zap"

	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/recording/shelf"
	"stepgate/adapter/protocol"
)

// maxSessions bounds the sessions that are open at once, ended ones included.
const maxSessions = 256

// Options holds what all sessions share. adapter.Options describes the fields.
type Options struct {
	Logger         *zap.Logger
	AllowRemote    bool
	LogpointBuffer int
	Terminal       *launch.Terminal
}

// Registry lists the open sessions of one hub. It is safe for concurrent use.
type Registry struct {
	Options Options
	// Sequence numbers the journal entries of all sessions, so that they can be merged.
	Sequence journal.Sequence
	// Recordings outlast their sessions.
	Recordings shelf.Shelf

	ctx     context.Context
	changes Signal

	mu       sync.Mutex
	sessions []*Session
	// opened counts the sessions that there have been of each kind.
	opened map[protocol.Kind]int
}

// NewRegistry returns a registry without sessions. Work that outlasts its request ends with ctx.
func NewRegistry(ctx context.Context, options Options) *Registry {
	return &Registry{Options: options, ctx: ctx, opened: map[protocol.Kind]int{}}
}

// Context is for work that outlasts its request.
func (r *Registry) Context() context.Context { return r.ctx }

// CloseAll closes every session and recording, and returns when that is done.
func (r *Registry) CloseAll() {
	var closing sync.WaitGroup
	for _, s := range r.all() {
		closing.Go(s.Close)
	}
	closing.Wait()
	r.Recordings.Close()
}

// InUse reports whether there is a session, even an ended one, or a recording that no file holds.
func (r *Registry) InUse() bool {
	_, none := r.Recordings.Find("", nil, nil)
	return none == nil || len(r.all()) > 0
}

// Linger returns when ctx ends, or no program is running that has a subscriber or was abandoned.
func (r *Registry) Linger(ctx context.Context) {
	_ = r.Await(ctx, func() bool { return !slices.ContainsFunc(r.all(), (*Session).outlastsOwner) })
}

// Has reports whether a session's name is for this process to answer. "" names the only one.
func (r *Registry) Has(name string) bool {
	id, qualified := OwnID(name)
	return qualified || slices.ContainsFunc(r.all(), func(s *Session) bool { return s.ID == id || id == "" && s.Ended() == nil })
}

// OwnID takes this process's id off the front of a session's, and reports whether it was there.
func OwnID(name string) (id string, qualified bool) {
	return strings.CutPrefix(name, strconv.Itoa(os.Getpid())+":")
}

func (r *Registry) all() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.sessions)
}

// admits checks that a session could be listed. It needs Registry.mu.
func (r *Registry) admits(s *Session) error {
	if len(r.sessions) >= maxSessions {
		return protocol.Errorf(protocol.CodeLimitExceeded, "%d sessions are open, which is the limit; close some with close_session", maxSessions)
	}
	for _, other := range r.sessions {
		if s.Label != "" && other.Label == s.Label && other.workspace == s.workspace {
			return protocol.Errorf(protocol.CodeDuplicateLabel, "the label %q is in use by %s; choose another, or close that session", s.Label, other.ID)
		}
	}
	return nil
}

// list gives a session that has started its id. A start that fails uses none up.
func (r *Registry) list(s *Session) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.admits(s); err != nil {
		return err
	}
	r.opened[s.Kind]++
	s.ID = fmt.Sprintf("%s_%d", s.Kind, r.opened[s.Kind])
	r.sessions = append(r.sessions, s)
	r.changes.Notify()
	return nil
}

func (r *Registry) unlist(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions = slices.DeleteFunc(r.sessions, func(other *Session) bool { return other == s })
	r.changes.Notify()
}

// Changed returns a channel that is closed when a session next opens, pauses, shows a dialog, loses a target or ends.
func (r *Registry) Changed() <-chan struct{} { return r.changes.Next() }

// Await returns once done does, or with ctx's error. It asks again after each change of any session.
func (r *Registry) Await(ctx context.Context, done func() bool) error {
	for {
		changed := r.Changed()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Signal wakes any number of waiters. Its lock is a leaf, so anyone may notify.
type Signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// Next returns a channel that the next Notify closes.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

// Notify wakes those that wait now.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
