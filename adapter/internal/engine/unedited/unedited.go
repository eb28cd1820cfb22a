// Package unedited shows a thread's rewritten scripts as they were written. It stands in
// front of a backend, and translates each position that goes to the runtime or comes from it.
package unedited

import (
	"context"
	"maps"
	"slices"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/disguise"
)

// Backend is a backend.Backend in which no code has moved, and added code has no stops.
type Backend struct {
	backend.Backend

	mu           sync.RWMutex
	byID, byHash map[string]*script
}

// script is one that was rewritten. A nil script translates nothing.
type script struct {
	backend.Script
	table *disguise.Table
}

// Over returns a Backend that knows of no rewritten script yet.
func Over(behind backend.Backend) *Backend {
	return &Backend{Backend: behind, byID: map[string]*script{}, byHash: map[string]*script{}}
}

// Unwrap returns the backend behind it.
func (b *Backend) Unwrap() backend.Backend { return b.Backend }

// Add takes a rewritten script as it is announced, and corrects that announcement.
func (b *Backend) Add(announced *backend.Script, table *disguise.Table) {
	added := &script{backend.Script{Start: announced.Start, Context: announced.Context}, table}
	announced.End, _ = added.original(announced.End)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.byID[announced.ID], b.byHash[announced.Hash] = added, added
}

// forget drops the scripts of the execution contexts that are gone.
func (b *Backend) forget(gone func(context int) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, known := range []map[string]*script{b.byID, b.byHash} {
		maps.DeleteFunc(known, func(_ string, one *script) bool { return gone(one.Context) })
	}
}

func (b *Backend) script(id string) *script {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.byID[id]
}

// local returns a place as the script's own text counts it.
func (s *script) local(at backend.Position) backend.Position {
	if at.Line -= s.Start.Line; at.Line == 0 {
		at.Column -= s.Start.Column
	}
	return at
}

func (s *script) edited(at backend.Position) backend.Position {
	if s != nil {
		local := s.local(at)
		at.Column += s.table.Edited(local).Column - local.Column
	}
	return at
}

func (s *script) original(at backend.Position) (_ backend.Position, added bool) {
	if s == nil {
		return at, false
	}
	local := s.local(at)
	was, added := s.table.Original(local)
	at.Column += was.Column - local.Column
	return at, added
}

// Original returns the place that one of the runtime's own stands for, as in a profile.
func (b *Backend) Original(at backend.Location) backend.Location {
	at.At, _ = b.script(at.ScriptID).original(at.At)
	return at
}

func (b *Backend) restoreStack(stack []backend.StackFrame) {
	for i := range stack {
		stack[i].Location = b.Original(stack[i].Location)
	}
}

// Listen implements backend.Backend.
func (b *Backend) Listen(handle func(backend.Event)) (stop func()) {
	return b.Backend.Listen(func(event backend.Event) {
		switch event := event.(type) {
		case *backend.Halt:
			b.restoreHalt(event)
		case *backend.ConsoleCall:
			b.restoreStack(event.Stack)
		case *backend.Uncaught:
			event.Location = b.Original(event.Location)
			b.restoreStack(event.Stack)
		case *backend.ContextDestroyed:
			b.forget(func(id int) bool { return id == event.Context })
		case *backend.ContextsCleared:
			b.forget(func(int) bool { return true })
		}
		handle(event)
	})
}

func (b *Backend) restoreHalt(halt *backend.Halt) {
	b.restoreStack(halt.Async)
	for i := range halt.Frames {
		frame := &halt.Frames[i]
		in := b.script(frame.ScriptID)
		frame.At, frame.Added = in.original(frame.At)
		frame.Definition = b.Original(frame.Definition)
		for j := range frame.Scopes {
			scope := &frame.Scopes[j]
			scope.Start, _ = in.original(scope.Start)
			scope.End, _ = in.original(scope.End)
		}
	}
	if halt.Throw == nil || len(halt.Frames) == 0 {
		return
	}
	// Of added code, only the clause that notes what has left a function throws in a catch scope.
	top := halt.Frames[0]
	halt.Throw.Again = top.Added && len(top.Scopes) > 0 && top.Scopes[0].Type == "catch"
	halt.Throw.Ours = !halt.Throw.Again && slices.ContainsFunc(halt.Frames, func(frame backend.Frame) bool { return frame.Added })
}

// Step implements backend.Backend.
func (b *Backend) Step(kind backend.StepKind, over []backend.Range) backend.Pending {
	over = slices.Clone(over)
	for i, part := range over {
		in := b.script(part.ScriptID)
		over[i].Start, over[i].End = in.edited(part.Start), in.edited(part.End)
	}
	return b.Backend.Step(kind, over)
}

// SetBreakpoint implements backend.Backend.
func (b *Backend) SetBreakpoint(at backend.Location, condition string) backend.Reply[backend.BreakpointID] {
	at.At = b.script(at.ScriptID).edited(at.At)
	return b.Backend.SetBreakpoint(at, condition)
}

// SetMarker implements backend.Backend.
func (b *Backend) SetMarker(scriptHash string, at backend.Position, condition string) backend.Reply[backend.BreakpointID] {
	b.mu.RLock()
	in := b.byHash[scriptHash]
	b.mu.RUnlock()
	return b.Backend.SetMarker(scriptHash, in.edited(at), condition)
}

// SkipRanges implements backend.Backend.
func (b *Backend) SkipRanges(scriptID string, edges []backend.Position) {
	in, edges := b.script(scriptID), slices.Clone(edges)
	for i, edge := range edges {
		if in != nil && edge.Compare(in.Start) > 0 {
			edges[i] = in.edited(edge)
		}
	}
	b.Backend.SkipRanges(scriptID, edges)
}

// Stops implements backend.Backend.
func (b *Backend) Stops(ctx context.Context, query backend.StopQuery) (stops []backend.Stop, err error) {
	in := b.script(query.From.ScriptID)
	if query.From.At = in.edited(query.From.At); query.To != nil {
		query.To = new(in.edited(*query.To))
	}
	all, err := b.Backend.Stops(ctx, query)
	for _, stop := range all {
		var added bool
		if stop.At, added = in.original(stop.At); !added {
			stops = append(stops, stop)
		}
	}
	return stops, err
}
