package scripts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"stepgate/adapter/internal/loopback"
	"stepgate/sourcemaps"
)

// mapTimeout bounds the reading of one map, for which its script may be held.
const mapTimeout = 20 * time.Second

// Sources returns the original files in the script's map, which is read at
// first need. It returns nothing if ctx ends first.
func (c *Script) Sources(ctx context.Context) []*Source {
	if !c.awaitIndex(ctx) {
		return nil
	}
	return c.sources
}

// MapError says why the script's map cannot be used. It is nil for a script that has none.
func (c *Script) MapError(ctx context.Context) error {
	if !c.awaitIndex(ctx) {
		return nil
	}
	return c.mapErr
}

// Map returns the script's source map, or nil.
func (c *Script) Map(ctx context.Context) *sourcemaps.Map {
	if len(c.Sources(ctx)) == 0 {
		return nil
	}
	loaded, _ := cached(c.set.project.cache, cacheKey{c, "map"}, (*sourcemaps.Map).Size, func() (*sourcemaps.Map, error) {
		again, err := c.readMap(ctx)
		if err == nil && again.Digest != c.mapSum {
			err = errors.New("the map has changed since its script was loaded")
		}
		if err != nil {
			return nil, err
		}
		return again.Map, nil
	})
	return loaded
}

func (c *Script) awaitIndex(ctx context.Context) bool {
	c.ReadMapAhead()
	select {
	case <-c.indexed:
		return true
	default:
	}
	select {
	case <-c.indexed:
		return true
	case <-ctx.Done():
		return false
	}
}

// ReadMapAhead begins to read the script's map. It never blocks.
func (c *Script) ReadMapAhead() {
	c.indexOnce.Do(func() {
		if c.internal || c.URL == "" && c.MapURL == "" {
			close(c.indexed)
			return
		}
		c.set.project.options.Spawn(c.index)
	})
}

func (c *Script) index() {
	defer close(c.indexed)
	s := c.set.project
	s.loading <- struct{}{}
	defer func() { <-s.loading }()
	ctx, cancel := context.WithTimeout(s.ctx, mapTimeout)
	defer cancel()

	loaded, err := c.readMapOnce(ctx)
	if err != nil {
		if !errors.Is(err, sourcemaps.ErrNoMap) {
			c.mapErr = err
		}
		return
	}
	c.mapSum = loaded.Digest
	if c.startsWithMark() {
		c.markWidth = 1
	}
	for i, source := range loaded.Sources() {
		c.sources = append(c.sources, &Source{Script: c, index: i, Name: loaded.SourceName(i), ignored: source.Ignored})
	}
	s.cache.put(cacheKey{c, "map"}, loaded.Map, loaded.Size())
}

const byteOrderMark = "\ufeff"

// startsWithMark looks only at CommonJS, since every other loader drops the mark.
func (c *Script) startsWithMark() bool {
	s := c.set.project
	if c.Module || !c.traits().CommonJS || !filepath.IsAbs(c.self.Name) || !s.mayRead(c.self.Name) {
		return false
	}
	// Opening a pipe might never end.
	if info, err := os.Stat(c.self.Name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(c.self.Name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, len(byteOrderMark))
	_, _ = io.ReadFull(file, head)
	// Any other kind of file was transformed in memory.
	return string(head) == byteOrderMark && IsJavaScript(c.self.Name)
}

func (c *Script) readMap(ctx context.Context) (sourcemaps.Loaded, error) {
	s, name := c.set.project, c.self.Name
	if c.MapURL == "" {
		loaded, err := sourcemaps.Load(name, "", func(location string) ([]byte, error) {
			switch {
			case filepath.IsAbs(location):
				return s.readFile(location)
			case loopback.IsURL(location) && strings.HasSuffix(location, "js.map"):
				return c.set.thread.Fetch(ctx, location)
			}
			return nil, sourcemaps.ErrNoMap
		})
		if err != nil {
			// Many servers answer any path with a page.
			return loaded, sourcemaps.ErrNoMap
		}
		return loaded, nil
	}
	ref := c.MapURL
	if own := c.traits().OwnMap; own != nil {
		ref = own(&c.Script)
	}
	loaded, err := c.readMapAt(ctx, name, ref)
	switch {
	case err == nil:
		loaded.Map = c.followChain(ctx, loaded)
	case loaded.Base == name:
		err = fmt.Errorf("the inline source map is unreadable: %w", err)
	default:
		err = fmt.Errorf("the source map %s is unreadable: %w", s.Display(loaded.Base), err)
	}
	return loaded, err
}

// readMapAt reads the map that the file called owner names by ref.
func (c *Script) readMapAt(ctx context.Context, owner, ref string) (sourcemaps.Loaded, error) {
	return sourcemaps.Load(owner, ref, func(location string) ([]byte, error) { return c.readBeside(ctx, owner, location, ref) })
}

// readBeside reads location, to which ref in the file called owner resolves.
func (c *Script) readBeside(ctx context.Context, owner, location, ref string) ([]byte, error) {
	s := c.set.project
	if !filepath.IsAbs(location) {
		return c.set.thread.Fetch(ctx, location)
	}
	if !c.traits().LocalFiles && !strings.HasPrefix(c.set.thread.URL(), "file:") {
		return nil, errors.New("a web page may not name a local file")
	}
	data, err := s.readFile(location)
	if err == nil || !c.traits().OtherDisk || s.options.MayRead != nil && !s.options.MayRead(location) {
		return data, err
	}
	if data, fetchErr := c.set.thread.Fetch(ctx, location); fetchErr == nil {
		return data, nil
	}
	if local := c.self.Path(); local != "" && local != owner {
		return s.readFile(sourcemaps.Resolve(local, ref))
	}
	return nil, err
}

// followChain composes a bundle's map with the maps of its inputs, where those
// are themselves compiler output that the bundler did not look behind, or part of a file.
func (c *Script) followChain(ctx context.Context, outer sourcemaps.Loaded) *sourcemaps.Map {
	s := c.set.project
	inner := map[int]sourcemaps.Loaded{}
	for i, source := range outer.Sources() {
		if toFile := c.excerptMap(outer, i); toFile != nil {
			inner[i] = sourcemaps.Loaded{Map: toFile}
			continue
		}
		if !strings.HasSuffix(source.Ref, "js") || source.Ignored || InDependency(source.Ref) {
			continue
		}
		path := outer.SourceName(i)
		if !filepath.IsAbs(path) || path == c.self.Name && c.traits().OwnMap == nil {
			continue
		}
		text, err := s.readFile(path)
		if err != nil {
			continue
		}
		if ref := sourcemaps.MapURLIn(text); ref != "" {
			if loaded, err := c.readMapAt(ctx, path, ref); err == nil {
				inner[i] = loaded
			}
		}
	}
	if len(inner) == 0 {
		return outer.Map
	}
	return sourcemaps.Compose(outer.Map, func(source int) (*sourcemaps.Map, func(string) string) {
		loaded := inner[source]
		return loaded.Map, func(ref string) string { return sourcemaps.Resolve(loaded.Base, ref) }
	})
}

// LacksMap reports whether the script is known to have no usable map, and why if it names one. It never blocks.
func (c *Script) LacksMap() (lacks bool, why error) {
	select {
	case <-c.indexed:
		return len(c.sources) == 0, c.mapErr
	default:
		return false, nil
	}
}
