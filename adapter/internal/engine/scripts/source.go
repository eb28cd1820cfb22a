package scripts

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"stepgate/internal/realpath"
	"stepgate/sourcemaps"
)

// selfIndex is the index of a Source that is the script itself.
const selfIndex = -1

// Source is a file that a script comes from: an entry of its map, or the script itself.
type Source struct {
	Script *Script
	// Name is the path or URL that the map or the runtime gives.
	Name string

	index   int
	ignored bool
	// knownExtent is what extent has found.
	knownExtent atomic.Pointer[[2]Position]

	mu   sync.Mutex
	path string
	// searched is one more than Project.hints was when path was last looked for.
	searched int64
}

// Mapped reports whether the source is an entry of a source map.
func (o *Source) Mapped() bool { return o.index != selfIndex }

// Project returns the project that the source belongs to.
func (o *Source) Project() *Project { return o.Script.set.project }

// Path returns the source's real path on this machine, or "" if it is not found there.
func (o *Source) Path() string {
	if o.Name == "" || o.Script.internal {
		return ""
	}
	s := o.Project()
	o.mu.Lock()
	defer o.mu.Unlock()
	if now := s.hints.Load() + 1; o.path == "" && o.searched != now {
		o.searched = now
		o.path, _ = s.finder.Find(o.Name, o.embeddedText)
	}
	return o.path
}

// File returns the source's identity: its path, or else its name.
func (o *Source) File() string {
	return cmp.Or(o.Path(), o.Name, "<eval>/VM"+o.Script.ID)
}

// Is reports whether the source is the file that a breakpoint names.
func (o *Source) Is(file string) bool {
	if o.File() == file || o.Name == file {
		return true
	}
	// A name that fitted no file when it was given, and any path when there is
	// no disk to look at, can only be compared by its end.
	unresolved := !filepath.IsAbs(file) && !strings.Contains(file, "://")
	return (unresolved || o.Project().options.Files.NoDisk) && eitherEndsWithOther(o.Name, file)
}

// Stem returns the stem of the file that the source is. Only an override can change a file's name.
func (o *Source) Stem() string {
	if len(o.Project().options.Files.Overrides) > 0 {
		return Stem(o.File())
	}
	return Stem(o.Name)
}

// embeddedText returns the text that the debuggee's side has of the source.
func (o *Source) embeddedText() (string, bool) {
	ctx, cancel := context.WithTimeout(o.Project().ctx, Patience)
	defer cancel()
	if !o.Mapped() {
		text, err := o.Script.Text(ctx)
		return text, err == nil
	}
	if m := o.Script.Map(ctx); m != nil {
		return m.Content(o.index)
	}
	return "", false
}

// diskText returns the file as it is now.
func (o *Source) diskText() (string, bool) {
	path := o.Path()
	if path == "" {
		return "", false
	}
	data, err := o.Project().readFile(path)
	return string(data), err == nil
}

// Origins of a source's text.
const (
	OriginMap    = "source_map"
	OriginDisk   = "disk"
	OriginScript = "script"
)

// Content returns the text that the script was made from, as nearly as it can
// be had, and its origin. The origin is empty when there is no text.
func (o *Source) Content() (text, origin string) {
	if o.Mapped() {
		if text, ok := o.embeddedText(); ok {
			return text, OriginMap
		}
	}
	// A page can name any file as its source, so only the project's are read for it.
	if s := o.Project(); (o.Script.traits().LocalFiles || s.inProject(o.Path())) && !o.linesAreOff() {
		if text, ok := o.diskText(); ok {
			return text, OriginDisk
		}
	}
	if !o.Mapped() {
		if text, ok := o.embeddedText(); ok {
			// An inline script's lines are counted from the top of its page.
			return strings.Repeat("\n", o.Script.Start.Line) + text, OriginScript
		}
	}
	return "", ""
}

func (o *Source) compiledText() (string, bool) {
	text, origin := o.Content()
	return text, origin != ""
}

// Lines returns Content split into lines, or nil.
func (o *Source) Lines() *sourcemaps.Text {
	type sized struct {
		text  *sourcemaps.Text
		bytes int
	}
	lines, _ := cached(o.Project().cache, cacheKey{o, "lines"}, func(s sized) int { return s.bytes }, func() (sized, error) {
		text, ok := o.compiledText()
		if !ok {
			return sized{}, errors.New("no text")
		}
		return sized{sourcemaps.NewText(text), len(text)}, nil
	})
	return lines.text
}

// toEngine turns an editor's position into one as compilers and V8 count lines.
func (o *Source) toEngine(at Position) Position {
	if lines := o.Lines(); lines != nil {
		return lines.ToEngine(at)
	}
	return at
}

func (o *Source) toEditor(at Position) Position {
	if o.Script.internal {
		return at
	}
	if lines := o.Lines(); lines != nil {
		return lines.ToEditor(at)
	}
	return at
}

// spans returns the code that comes from one engine line, in V8's positions.
// The script's own line is cut at column, since it has a "mapping" at every one.
func (o *Source) spans(ctx context.Context, line, column int) []sourcemaps.Span {
	script := o.Script
	if !o.Mapped() {
		if line < script.Start.Line || line > script.End.Line {
			return nil
		}
		return []sourcemaps.Span{{Start: Position{Line: line, Column: column}, End: Position{Line: line + 1}, Column: column}}
	}
	m := script.Map(ctx)
	if m == nil {
		return nil
	}
	var spans []sourcemaps.Span
	for _, span := range o.evaluating(ctx, m.Spans(o.index, line)) {
		spans = append(spans, sourcemaps.Span{Start: script.global(span.Start), End: script.global(span.End), Column: span.Column})
	}
	return spans
}

// Files returns every source that a breakpoint in this script may name. A
// script that was transformed in memory has its source's name, and is not that file.
func (c *Script) Files(ctx context.Context) []*Source {
	if c.StandIn() {
		return nil
	}
	sources := c.Sources(ctx)
	for _, source := range sources {
		if sourcemaps.Normalize(source.Name) == sourcemaps.Normalize(c.self.Name) ||
			len(sources) == 1 && BaseName(source.Name) == BaseName(c.self.Name) && strings.HasPrefix(c.MapURL, "data:") && source.File() == c.self.File() {
			return sources
		}
	}
	if c.URL == "" || len(sources) > 0 && c.traits().OwnMap != nil || c.MapError(ctx) != nil && !IsJavaScript(c.self.Name) {
		return sources
	}
	return append(sources[:len(sources):len(sources)], c.self)
}

// OwnText returns the text of a source that the project's author wrote, and else "".
func (o *Source) OwnText() string {
	if !o.Authored() {
		return ""
	}
	text, _ := o.Content()
	return text
}

// Authored reports whether the source is one that the project's author wrote. Its script's map must have been read.
func (o *Source) Authored() bool {
	return !InDependency(o.Name) && !o.Skipped() && (o.Mapped() || len(o.Script.sources) == 0)
}

// ComesFrom reports whether the script is made from a file, whose extension may be missing as in "node main".
func (c *Script) ComesFrom(ctx context.Context, file string) bool {
	file = realpath.OrSame(file)
	for _, source := range append([]*Source{c.self}, c.Files(ctx)...) {
		path := source.Name
		if source.Is(file) || strings.TrimSuffix(path, filepath.Ext(path)) == file {
			return true
		}
	}
	return false
}
