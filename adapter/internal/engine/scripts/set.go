package scripts

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/sourcemaps"
)

// Thread is where a Set's scripts run.
type Thread interface {
	ScriptText(ctx context.Context, scriptID string) (string, error)
	Stops(ctx context.Context, query backend.StopQuery) ([]backend.Stop, error)
	// Fetch reads a source map that is not on this machine's disk.
	Fetch(ctx context.Context, location string) ([]byte, error)
	// URL returns the address of the thread's document or main script.
	URL() string
}

// Set holds one thread's scripts. It is safe for concurrent use.
type Set struct {
	project *Project
	thread  Thread
	traits  *Traits

	mu   sync.Mutex
	byID map[string]*Script
	// inOrder leaves out the runtime's own scripts.
	inOrder []*Script
}

// NewSet returns the empty set of a new thread.
func (s *Project) NewSet(thread Thread, traits *Traits) *Set {
	return &Set{project: s, thread: thread, traits: traits, byID: map[string]*Script{}}
}

// IsInternal reports whether a script with that URL is part of the runtime.
func (t *Set) IsInternal(url string) bool {
	return url == backend.WakeURL || slices.ContainsFunc(t.traits.Internal, func(prefix string) bool { return strings.HasPrefix(url, prefix) })
}

func (t *Set) newScript(announced backend.Script) *Script {
	script := &Script{Script: announced, set: t, announced: time.Now(), internal: t.IsInternal(announced.URL), indexed: make(chan struct{})}
	script.self = &Source{Script: script, index: selfIndex, Name: announced.URL}
	if !script.internal && announced.URL != "" {
		script.self.Name = sourcemaps.Resolve("", announced.URL)
	}
	return script
}

// Add records a script. One compiled script is announced anew for each context
// that it runs in, and then takes the place of its earlier self, which is returned as dropped.
func (t *Set) Add(announced backend.Script) (script *Script, dropped []*Script) {
	return t.AddRewritten(announced, nil)
}

// AddRewritten is Add for a script that may have been rewritten.
func (t *Set) AddRewritten(announced backend.Script, rewriting Rewriting) (script *Script, dropped []*Script) {
	script = t.Draft(announced, rewriting)
	t.mu.Lock()
	defer t.mu.Unlock()
	if parent := t.byID[script.EvaluatedBy]; parent != nil {
		script.evaluatedIn = parent.module()
	}
	if earlier := t.byID[script.ID]; earlier != nil {
		dropped = t.drop(func(old *Script) bool { return old == earlier })
	}
	t.byID[script.ID] = script
	if !script.internal {
		t.inOrder = append(t.inOrder, script)
	}
	return script, dropped
}

// Drop forgets the program's scripts that are gone, and returns them.
func (t *Set) Drop(gone func(*Script) bool) []*Script {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.drop(gone)
}

func (t *Set) drop(gone func(*Script) bool) (dropped []*Script) {
	t.inOrder = slices.DeleteFunc(t.inOrder, func(script *Script) bool {
		if gone(script) {
			script.dropped.Store(true)
			delete(t.byID, script.ID)
			dropped = append(dropped, script)
		}
		return script.Dropped()
	})
	return dropped
}

// Script returns the script with that id. One that was never announced, such
// as an eval's, gets a stand-in, which mostly has no URL.
func (t *Set) Script(id string) *Script {
	t.mu.Lock()
	script := t.byID[id]
	t.mu.Unlock()
	if script != nil {
		return script
	}
	standIn := backend.Script{ID: id}
	if name := t.traits.Unannounced; name != nil {
		standIn.URL = name(id)
	}
	return t.newScript(standIn)
}

// Spot returns a place that the runtime has named.
func (t *Set) Spot(location backend.Location) Spot {
	return Spot{t.Script(location.ScriptID), location.At}
}

// ScriptOrSuccessor is like Script, but finds the successor of one that a reload has dropped.
func (t *Set) ScriptOrSuccessor(id, url string) *Script {
	script := t.Script(id)
	if script.URL != "" || url == "" {
		return script
	}
	if again := t.named(sourcemaps.Resolve("", url)); again != nil {
		return again
	}
	return t.newScript(backend.Script{ID: id, URL: url})
}

// named returns the program's newest script with that path or URL, or nil.
func (t *Set) named(name string) *Script {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, script := range slices.Backward(t.inOrder) {
		if script.self.Name == name {
			return script
		}
	}
	return nil
}

// Internals returns the runtime's own scripts, in no order.
func (t *Set) Internals() []*Script {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(t.byID)), func(script *Script) bool { return !script.internal })
}

// Newest returns the program's script that was announced last, or nil.
func (t *Set) Newest() *Script {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.inOrder) == 0 {
		return nil
	}
	return t.inOrder[len(t.inOrder)-1]
}
