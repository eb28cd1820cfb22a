// Package profile records what a session's targets spend, keep and run, and
// adds it up by the functions and lines that their authors wrote.
//
// Each target has one instrument. It is read once, when the target is about to
// exit or the recording stops, and what it found is mapped there and then,
// while the target can still be asked for its scripts.
package profile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
)

const (
	// readPatience bounds the starting and the reading of one instrument. Both may take a heap snapshot.
	readPatience = 90 * time.Second
	// removePatience is how long a busy target gets to confirm the clean-up, which it does in any case.
	removePatience = 3 * time.Second
)

// Options says what to record.
type Options struct {
	Kind protocol.ProfileKind
	// Held says that the targets that are there have run nothing yet.
	Held bool
	// InTerminal says that they get the Ctrl-C with which a person ends the profile.
	InTerminal bool
	// File is the file whose lines coverage counts, as a user typed it.
	File string
	// NewDraft, if set, is called for each target's raw profile. One of them is kept.
	NewDraft func() (Draft, error)
	// Samples saves the allocation samples of a memory profile in place of the heap snapshot.
	Samples bool
	// Load, if set, makes a CPU profile one of that page's load.
	Load *Load
}

// Draft is a file that appears only if it is kept. Its writes may fail silently until Keep.
type Draft interface {
	io.Writer
	// Keep returns the name by which answers call the file.
	Keep() (string, error)
	// Discard does nothing after Keep.
	Discard()
}

// instrument measures one target.
type instrument interface {
	// start switches it on in a target that has yet to run. It must not wait for a reply.
	start()
	// join switches it on in a target that is running.
	join(ctx context.Context) error
	// read writes the raw profile to raw, and returns what it found.
	read(ctx context.Context, raw io.Writer) (*findings, error)
	// remove undoes all, from whatever state.
	remove(ctx context.Context)
}

// track is one target's part of a recording.
type track struct {
	target     *engine.Target
	instrument instrument
	guard      *exitGuard

	once  sync.Once
	found *findings
	draft Draft
	err   error
}

// Recording is one profile under way. It must be closed.
type Recording struct {
	options  Options
	sessions []*engine.Session
	ctx      context.Context
	cancel   context.CancelFunc
	// oneSnapshot is held while a heap is in our memory.
	oneSnapshot sync.Mutex

	mu      sync.Mutex
	tracks  []*track
	stopped bool
}

// Start begins to record every target of the sessions, present and future.
func Start(ctx context.Context, sessions []*engine.Session, options Options) (*Recording, error) {
	r := &Recording{options: options}
	r.ctx, r.cancel = context.WithCancel(ctx)
	var joined []*track
	// A worker that starts meanwhile must find its process among the tracks.
	r.mu.Lock()
	for _, s := range sessions {
		present, ok := s.Follow(r)
		if !ok {
			r.mu.Unlock()
			r.Close()
			return nil, protocol.Errorf(protocol.CodeLimitExceeded, "a session is being profiled already, and V8 records one profile at a time. Wait for that one, or cancel it")
		}
		r.sessions = append(r.sessions, s)
		for _, t := range present {
			if options.Load == nil && r.measures(t) || options.Load != nil && options.Load.Page == t {
				joined = append(joined, r.add(t))
			}
		}
	}
	r.mu.Unlock()
	inParallel(joined, func(k *track) {
		ctx, cancel := context.WithTimeout(r.ctx, readPatience)
		defer cancel()
		select {
		case <-k.target.Ready:
		case <-ctx.Done():
		}
		if options.Held {
			k.instrument.start()
		} else if err := k.instrument.join(ctx); err != nil {
			k.once.Do(func() { k.err = err })
		}
	})
	return r, nil
}

// Abilities says what each kind of profile needs of a runtime.
var Abilities = map[protocol.ProfileKind]ability.Ability{
	protocol.ProfileCPU: ability.ProfileCPU, protocol.ProfileMemory: ability.ProfileMemory,
	protocol.ProfileCoverage: ability.Coverage, protocol.ProfileWaiting: ability.ExplainWaiting,
}

// measures leaves out what is not the program, and a runtime that cannot give the profile. The caller says so of that.
func (r *Recording) measures(t *engine.Target) bool {
	return !t.Tool && t.Traits.Runtime.Can(Abilities[r.options.Kind])
}

// add needs r.mu.
func (r *Recording) add(t *engine.Target) *track {
	k := &track{target: t, guard: &exitGuard{target: t}}
	k.guard.host, _ = t.Host.(engine.ProcessHost)
	switch r.options.Kind {
	case protocol.ProfileCPU:
		k.instrument = &cpu{target: t, load: r.options.Load}
	case protocol.ProfileMemory:
		k.instrument = newMemory(t, &r.oneSnapshot, r.options)
	case protocol.ProfileCoverage:
		k.instrument = &coverage{target: t, file: r.options.File}
	}
	if k.guard.host != nil && t.Parent != nil {
		for _, process := range r.tracks {
			if process.target == t.Parent {
				k.guard.holdWorker(process.guard, func() { r.readWorkers(t.Parent) })
			}
		}
	}
	if r.options.InTerminal && t.Process && k.guard.host != nil {
		k.guard.holdInterrupt(func() { r.Leaving(t) })
	}
	r.tracks = append(r.tracks, k)
	return k
}

// Starting implements engine.Follower.
func (r *Recording) Starting(t *engine.Target) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped || r.options.Load != nil || !r.measures(t) {
		return
	}
	k := r.add(t)
	if t.Process && t.ID() != "" && k.guard.host != nil {
		k.guard.holdTermination(func() { r.Leaving(t) })
	}
	k.instrument.start()
}

// Leaving implements engine.Follower.
func (r *Recording) Leaving(t *engine.Target) {
	inParallel(r.tracksOf(func(other *engine.Target) bool { return other == t }), r.read)
	r.readWorkers(t)
}

// readWorkers reads the workers of a process that is about to stop them.
func (r *Recording) readWorkers(process *engine.Target) {
	inParallel(r.tracksOf(func(t *engine.Target) bool { return t.Parent == process }), func(k *track) {
		r.read(k)
		k.guard.remove(r.ctx)
	})
}

func (r *Recording) tracksOf(wanted func(*engine.Target) bool) []*track {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.tracks), func(k *track) bool { return !wanted(k.target) })
}

func (r *Recording) read(k *track) {
	k.once.Do(func() {
		// A profile comes from outside, and one that we misread must not end every session.
		defer func() {
			if cause := recover(); cause != nil {
				k.found, k.err = nil, fmt.Errorf("a bug in stepgate: %v", cause)
			}
		}()
		ctx, cancel := context.WithTimeout(r.ctx, readPatience)
		defer cancel()
		raw := io.Discard
		if r.options.NewDraft != nil {
			if k.draft, k.err = r.options.NewDraft(); k.err != nil {
				return
			}
			raw = k.draft
		}
		k.found, k.err = k.instrument.read(ctx, raw)
	})
}

func (r *Recording) stop() []*track {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	return r.tracks
}

// Close leaves the targets without instruments, and removes every draft that was not kept.
func (r *Recording) Close() {
	tracks := r.stop()
	r.cancel()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), removePatience)
	defer cancel()
	inParallel(tracks, func(k *track) {
		// This waits for a read that is under way.
		k.once.Do(func() { k.err = context.Canceled })
		if k.draft != nil {
			k.draft.Discard()
		}
		k.guard.remove(ctx)
		k.instrument.remove(ctx)
	})
	for _, s := range r.sessions {
		s.Unfollow()
	}
}

func inParallel(tracks []*track, work func(*track)) {
	var group sync.WaitGroup
	for _, k := range tracks {
		group.Go(func() { work(k) })
	}
	group.Wait()
}

// lossOf words why a target could not be read.
func lossOf(err error) string {
	switch {
	case errors.Is(err, backend.ErrClosed):
		return "it was killed or closed before it could be read"
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("it did not answer within %v", readPatience)
	}
	return err.Error()
}

func (k *track) name() string {
	url, title := k.target.Describe()
	if title == "" {
		title = url
	}
	return fmt.Sprintf("%s %.80q", k.target.Type, title)
}
