package scripts

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/protocol"
)

// Script is a piece of generated code in one thread.
type Script struct {
	backend.Script
	// Rewriting is nil for a script that runs as it was loaded.
	Rewriting Rewriting

	set      *Set
	internal bool
	// ahead is set for a script that Ahead has made.
	ahead   bool
	dropped atomic.Bool
	// announced is when we learned of it.
	announced time.Time
	// evaluatedIn is the ES module whose eval made the script, if that is known. Otherwise
	// seesModule is set once one of its frames has had a module's scope.
	evaluatedIn *Script
	seesModule  atomic.Bool
	// self is the script as a source of its own.
	self *Source

	// indexed is closed once the map was read and the next four fields are final.
	indexOnce sync.Once
	indexed   chan struct{}
	sources   []*Source
	mapErr    error
	// mapSum identifies the map that sources came from.
	mapSum uint64
	// markWidth is 1 where the text starts with a byte-order mark, which V8 counts as a column and maps do not.
	markWidth int
}

// Internal reports whether the script is part of the runtime itself, or as little of the program.
func (c *Script) Internal() bool { return c.internal }

// Dropped reports whether the script is gone with its context.
func (c *Script) Dropped() bool { return c.dropped.Load() }

// Thread returns the thread that the script runs in.
func (c *Script) Thread() Thread { return c.set.thread }

// Classic reports whether the script has no map, and global top-level variables.
func (c *Script) Classic() bool { return !c.Module && c.MapURL == "" && !c.traits().CommonJS }

func (c *Script) traits() *Traits { return c.set.traits }

// PastEnd returns a position that is beyond all of the script's text.
func (c *Script) PastEnd() Position { return Position{Line: c.End.Line + 1} }

// Self returns the script as a source of its own.
func (c *Script) Self() *Source { return c.self }

// local turns V8's position into one in the script's own text, which its map describes.
// The script must have been indexed.
func (c *Script) local(at Position) Position {
	if at.Line == c.Start.Line {
		at.Column = max(at.Column-c.Start.Column-c.markWidth, 0)
	}
	at.Line -= c.Start.Line
	return at
}

// global is the inverse of local.
func (c *Script) global(at Position) Position {
	if at.Line == 0 {
		at.Column += c.Start.Column + c.markWidth
	}
	at.Line += c.Start.Line
	return at
}

// Location returns a position in the script as the runtime names it.
func (c *Script) Location(at Position) backend.Location {
	return backend.Location{ScriptID: c.ID, At: at}
}

// maxScriptChars bounds a script whose text is fetched, which takes several times
// its size in both processes. The largest bundles, inline map included, are below it.
const maxScriptChars = 128 << 20

// Text returns the code that is running, without what we have compiled into it.
func (c *Script) Text(ctx context.Context) (string, error) {
	if c.Rewriting != nil {
		return c.Rewriting.OriginalText(), nil
	}
	if c.Length > maxScriptChars {
		return "", protocol.Errorf(protocol.CodeLimitExceeded,
			"the script has %d characters, and the limit for reading one is %d. Breakpoints in it work; split the bundle to see its text", c.Length, maxScriptChars)
	}
	return cached(c.set.project.cache, cacheKey{c, "text"}, func(text string) int { return len(text) }, func() (string, error) {
		return c.set.thread.ScriptText(ctx, c.ID)
	})
}
