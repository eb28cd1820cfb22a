// Package handles numbers the frames, scopes, objects and sources that a client may ask about again.
package handles

import (
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/frames"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// maxHandles bounds the handles of one pause, and those that were made while running. The oldest go first.
const maxHandles = 100_000

// Referent is what a handle stands for: a frame, a scope, an object or a list of objects.
type Referent struct {
	Target *engine.Target
	// Pause is the one that the handle ends with, or nil.
	Pause *engine.Pause

	Frame  *engine.Frame
	Scope  *frames.Scope
	Object *values.Ref
	// Arguments holds the objects of a console call. With Bundled, they are one level down.
	Arguments []*backend.Value
	Bundled   bool
	// Elements counts the object's elements or entries. A keyed object's cannot be reached by their index.
	Elements int
	Keyed    bool
	// Part is set for a range of the members of the object or scope.
	Part *Range
	// Path is an expression for the object, if one is known.
	Path string
}

// Range is a stretch of what a filter lets through of an object or a scope.
type Range struct {
	Filter     string
	Start, End int
}

// Where returns a place in which the referent can be looked at right now.
func (r Referent) Where() values.Where {
	if r.Frame != nil {
		return r.Frame.Where()
	}
	return CurrentPlace(r.Target)
}

// CurrentPlace returns the top frame of a paused target, and otherwise its global scope.
func CurrentPlace(t *engine.Target) values.Where {
	if pause := t.Pause(); pause != nil {
		return pause.Frames[0].Where()
	}
	return values.Where{}
}

// Table numbers what clients may ask about again. A number is never reused. Its lock is a leaf.
type Table struct {
	mu      sync.Mutex
	last    int
	byID    map[int]Referent
	byPause map[*engine.Pause][]int
	frames  map[*engine.Frame]int
	// sources numbers the files that editors cannot open on disk, from 1.
	sources   []*scripts.Source
	sourceIDs map[string]int
}

// ErrStale is the failure for a handle whose pause or object has gone.
var ErrStale = protocol.Errorf(protocol.CodeStaleHandle, "that handle is from an earlier pause, or its object is gone; read the scope or evaluate again for a new one")

// Add returns a handle. One whose pause has just ended is stale from the start.
func (h *Table) Add(to Referent) int {
	h.mu.Lock()
	if h.byID == nil {
		h.byID, h.byPause, h.frames = map[int]Referent{}, map[*engine.Pause][]int{}, map[*engine.Frame]int{}
	}
	isFrame := to.Frame != nil && to.Scope == nil && to.Object == nil
	if id, ok := h.frames[to.Frame]; ok && isFrame {
		h.mu.Unlock()
		return id
	}
	h.last++
	id := h.last
	h.byID[id] = to
	if isFrame {
		h.frames[to.Frame] = id
	}
	ids := h.byPause[to.Pause]
	if len(ids) >= maxHandles {
		h.drop(ids[0])
		ids = ids[1:]
	}
	h.byPause[to.Pause] = append(ids, id)
	h.mu.Unlock()

	if to.Pause != nil && !to.Pause.Current() {
		h.Forget(to.Pause)
	}
	return id
}

// StartAfter makes the numbers go on from those of an earlier run. Call it before Add.
func (h *Table) StartAfter(count int) { h.last = count }

// Count returns the last number that was given out.
func (h *Table) Count() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

func (h *Table) drop(id int) {
	if frame := h.byID[id].Frame; h.frames[frame] == id {
		delete(h.frames, frame)
	}
	delete(h.byID, id)
}

// Forget ends the handles of a pause.
func (h *Table) Forget(pause *engine.Pause) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range h.byPause[pause] {
		h.drop(id)
	}
	delete(h.byPause, pause)
}

// Get returns what a handle stands for.
func (h *Table) Get(id int) (Referent, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if to, ok := h.byID[id]; ok {
		return to, nil
	}
	if id > 0 && id <= h.last {
		return Referent{}, ErrStale
	}
	return Referent{}, ErrUnknown
}

// ErrUnknown is the failure for a handle that was never given out, or is of another kind.
var ErrUnknown = protocol.Errorf(protocol.CodeNotFound, "this session never gave out that handle; use one from its latest answer")

// SourceReference returns the number of the file that a source is, which stays the same across reloads.
func (h *Table) SourceReference(file string, source *scripts.Source) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sourceIDs == nil {
		h.sourceIDs = map[string]int{}
	}
	if h.sourceIDs[file] == 0 {
		h.sources = append(h.sources, nil)
		h.sourceIDs[file] = len(h.sources)
	}
	h.sources[h.sourceIDs[file]-1] = source
	return h.sourceIDs[file]
}

// Source returns a source that was given a reference, or nil. An editor keeps
// references across sessions, so one counts only where it comes without a path.
func (h *Table) Source(reference int, path string) *scripts.Source {
	h.mu.Lock()
	defer h.mu.Unlock()
	if path != "" {
		reference = h.sourceIDs[path]
	}
	if reference < 1 || reference > len(h.sources) {
		return nil
	}
	return h.sources[reference-1]
}
