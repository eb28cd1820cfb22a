package sourcemaps

import (
	"encoding/json"
)

// New returns a map of one source, whose text is content. Of each mapping, only the two positions count.
func New(ref, content string, mappings []Mapping) *Map {
	quoted, _ := json.Marshal(content) // A string always has an encoding.
	m := &Map{sources: []Source{{Ref: ref}}, contents: []jsonValue{quoted}, textSize: len(quoted)}
	var t table
	for _, one := range mappings {
		t.segments.add(segment{
			int32(one.Generated.Line), int32(one.Generated.Column), 0, int32(one.Original.Line), int32(one.Original.Column), none,
		})
	}
	t.segments.sort()
	m.decodeOnce.Do(func() { m.decoded = t })
	m.size.Store(int64(m.textSize) + t.size())
	return m
}
