package scripts

import (
	"context"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/sourcemaps"
)

// Ahead is Draft for a text that is on its way to the thread. The script that it becomes need not fetch the map again.
func (t *Set) Ahead(described backend.Script, of Rewriting) *Script {
	script := t.Draft(described, of)
	script.ahead = true
	return script
}

// mapRead is what came of reading a map ahead.
type mapRead struct {
	loaded sourcemaps.Loaded
	err    error
	at     time.Time
}

func (c *Script) readMapOnce(ctx context.Context) (sourcemaps.Loaded, error) {
	if strings.HasPrefix(c.MapURL, "data:") {
		return c.readMap(ctx)
	}
	cache, key := c.set.project.cache, cacheKey{[2]string{c.URL, c.MapURL}, "read ahead"}
	// An older one was for a text that never ran, and the build may have changed since.
	if read, ok := cache.take(key).(mapRead); ok && !c.ahead && time.Since(read.at) < mapTimeout {
		return read.loaded, read.err
	}
	loaded, err := c.readMap(ctx)
	if c.ahead && ctx.Err() == nil {
		size := len(c.URL)
		if err == nil {
			size = loaded.Size()
		}
		cache.put(key, mapRead{loaded, err, time.Now()}, size)
	}
	return loaded, err
}
