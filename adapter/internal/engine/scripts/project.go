// Package scripts knows the code that a session has loaded: each thread's
// scripts, their source maps, and the files that they come from. It turns places
// in generated code into the author's, and back.
package scripts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/internal/realpath"
	"stepgate/sourcemaps"
)

// Position is a place in a text: both fields start at 0.
type Position = sourcemaps.Position

// Patience is how long an answer waits for a map or for a busy thread, before
// it is given without. The work itself goes on.
const Patience = 5 * time.Second

// Traits says how a kind of program gets its code.
type Traits struct {
	// Internal holds the URL prefixes of the runtime's own scripts.
	Internal []string
	// Skipped holds parts of the paths of sources that a tool adds to the program.
	Skipped []string
	// Unannounced, if set, returns the URL of a script that the runtime uses and never announces, or "".
	Unannounced func(id string) string
	// MissesLoad, if set, says why no breakpoint can be hit at a script's top level.
	MissesLoad string
	// LocalFiles says that scripts are read from a disk, and may name any file on
	// it. Otherwise they come from a server, which is not trusted with this machine's files.
	LocalFiles bool
	// OtherDisk says that the program may see other files than we do: in a container, or on another host.
	OtherDisk bool
	// CommonJS says that a script which is no ES module runs inside a function,
	// with require and exports. Otherwise its top-level variables are global.
	CommonJS bool
	// MapsOwnStacks says that a tool which transforms a file in memory also puts the original places in errors' stacks.
	MapsOwnStacks bool
	// OwnMap is set where the runtime itself transpiles every file as it loads. It returns the URL of the map to that file.
	OwnMap func(*backend.Script) string
	// FragileReturns says that the runtime crashes if a function loses its last breakpoint while it passes one at its return.
	FragileReturns bool
}

// Options configures a Project.
type Options struct {
	Traits Traits
	// Files says where sources are. Its Root is the session's working folder.
	Files     sourcemaps.FinderOptions
	SkipFiles []string
	// MayRead, if set, confines the files that are read.
	MayRead func(path string) bool
	// Global names the helper in the debuggee.
	Global string
	// Sets returns the scripts that count as loaded, thread by thread.
	Sets func() []*Set
	// Spawn runs work in a goroutine of its own.
	Spawn func(work func())
}

// Project is what the threads of one session share: the files on disk, and the
// maps and texts that have been read. It is safe for concurrent use.
type Project struct {
	ctx     context.Context
	options Options
	// realDir is the working folder without symbolic links.
	realDir string
	finder  *sourcemaps.Finder
	// hints counts the files named to finder, after which a failed search is worth repeating.
	hints atomic.Int64
	cache *cache
	// loading bounds the maps that are read at once.
	loading chan struct{}
}

// maxParallelMapLoads keeps a page with thousands of modules from opening as many requests.
const maxParallelMapLoads = 8

// NewProject returns a project that reads maps in the background until ctx ends.
func NewProject(ctx context.Context, options Options) *Project {
	realDir, err := realpath.Of(options.Files.Root)
	if err != nil {
		realDir = options.Files.Root
	}
	return &Project{
		ctx: ctx, options: options, realDir: realDir, finder: sourcemaps.NewFinder(options.Files),
		cache: newCache(), loading: make(chan struct{}, maxParallelMapLoads),
	}
}

// Dir returns the working folder, as it was given.
func (s *Project) Dir() string { return s.options.Files.Root }

// Scripts returns every thread's scripts in load order, then the runtime's own if asked.
func (s *Project) Scripts(internals bool) []*Script {
	var own, internal []*Script
	for _, set := range s.options.Sets() {
		set.mu.Lock()
		own = append(own, set.inOrder...)
		set.mu.Unlock()
		if internals {
			internal = append(internal, set.Internals()...)
		}
	}
	slices.SortFunc(internal, func(a, b *Script) int { return strings.Compare(a.URL, b.URL) })
	return append(own, internal...)
}

var errNoDisk = errors.New("this session may not read that file")

// readFile returns the contents of a local file that the session may read.
func (s *Project) readFile(path string) ([]byte, error) {
	if !s.mayRead(path) {
		return nil, errNoDisk
	}
	return sourcemaps.ReadFile(path)
}

func (s *Project) mayRead(path string) bool {
	return !s.options.Files.NoDisk && (s.options.MayRead == nil || s.options.MayRead(path))
}
