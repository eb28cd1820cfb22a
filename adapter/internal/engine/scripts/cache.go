package scripts

import (
	"container/list"
	"sync"
)

const (
	// maxCacheBytes bounds the maps, texts and name indexes that one session keeps.
	maxCacheBytes = 48 << 20
	// minCacheEntries are kept whatever their size, so that work on one huge
	// bundle does not evict its own map between two lookups.
	minCacheEntries = 8
)

type cacheKey struct {
	owner any
	what  string
}

type cacheEntry struct {
	key   cacheKey
	value any
	bytes int
}

// cache holds what can be had again, and evicts what was used least recently.
type cache struct {
	mu      sync.Mutex
	entries map[cacheKey]*list.Element
	byUse   list.List
	bytes   int
}

func newCache() *cache { return &cache{entries: map[cacheKey]*list.Element{}} }

// cached returns the value of key, from load if need be. Failures are not kept.
// The size is taken at each use, because a map grows when it is decoded.
func cached[V any](c *cache, key cacheKey, size func(V) int, load func() (V, error)) (V, error) {
	value, ok := c.get(key).(V)
	if !ok {
		var err error
		if value, err = load(); err != nil {
			return value, err
		}
	}
	c.put(key, value, size(value))
	return value, nil
}

func (c *cache) get(key cacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		return element.Value.(*cacheEntry).value
	}
	return nil
}

// take is get, and removes the value.
func (c *cache) take(key cacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		return nil
	}
	return c.remove(element).value
}

// remove needs mu.
func (c *cache) remove(element *list.Element) *cacheEntry {
	entry := c.byUse.Remove(element).(*cacheEntry)
	delete(c.entries, entry.key)
	c.bytes -= entry.bytes
	return entry
}

func (c *cache) put(key cacheKey, value any, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		element = c.byUse.PushFront(&cacheEntry{key: key})
		c.entries[key] = element
	}
	c.byUse.MoveToFront(element)
	entry := element.Value.(*cacheEntry)
	c.bytes += bytes - entry.bytes
	entry.value, entry.bytes = value, bytes
	for c.bytes > maxCacheBytes && c.byUse.Len() > minCacheEntries {
		c.remove(c.byUse.Back())
	}
}
