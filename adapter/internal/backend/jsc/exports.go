package jsc

import (
	"regexp"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/jssyntax"
)

// The runtime stops at the word export, where V8 stops in what follows. Transpilers map only
// the latter, so the word would count as part of the line before. Such a stop is therefore
// known to the engine by the place after the word, and left out if it runs no code.

var exportOfNoCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^export\s*(\{|\*|(default\s+)?(async\s+)?function\b)`)
})

func (p place) atExport() bool {
	return p.outline != nil && p.function == nil && p.WordAt(p.offset) == "export"
}

func (p place) onlyExports() bool {
	return p.atExport() && exportOfNoCode().MatchString(p.Text[p.offset:])
}

// pastExport returns the place by which the engine knows one of the runtime's stops.
func (t *Thread) pastExport(stop backend.Location, here place) backend.Position {
	if !here.atExport() {
		return stop.At
	}
	next, _ := jssyntax.SkipSpace(here.Text, int(here.offset)+len("export"))
	known := backend.Location{ScriptID: stop.ScriptID, At: here.lines.At(next)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.exports[known] = stop
	return known.At
}

// runtimePlace is the inverse of pastExport. It needs t.mu.
func (t *Thread) runtimePlace(known backend.Location) backend.Location {
	if stop, moved := t.exports[known]; moved {
		return stop
	}
	return known
}
