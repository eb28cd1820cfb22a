package sourcemaps

import (
	"math/bits"
	"slices"
	"unsafe"
)

const (
	// manySegments is how many a map has from which they are packed. That takes about a quarter of the room, and longer to read.
	manySegments = 1 << 20
	pageSegments = 256
	fieldCount   = 6
)

// segmentList holds segments: the earlier ones packed into pages, if packs is set, and the rest as they are.
type segmentList struct {
	packs bool
	pages []page
	rest  []segment
}

// page holds each field of its segments as the distance from the least, in as few bytes as the greatest needs.
type page struct {
	least  [fieldCount]int32
	widths [fieldCount]uint8
	data   []byte
}

// newSegmentList is told how many there will be at most.
func newSegmentList(most int) segmentList {
	if most >= manySegments {
		return segmentList{packs: true}
	}
	return segmentList{rest: make([]segment, 0, most)}
}

func (l *segmentList) len() int { return len(l.pages)*pageSegments + len(l.rest) }

func (l *segmentList) add(s segment) {
	if l.packs && len(l.rest) == pageSegments {
		l.pages, l.rest = append(l.pages, pack(l.rest)), l.rest[:0]
	}
	l.rest = append(l.rest, s)
}

func (l *segmentList) at(i int) segment {
	if packed := len(l.pages) * pageSegments; i >= packed {
		return l.rest[i-packed]
	}
	return l.pages[i/pageSegments].at(i % pageSegments)
}

// sort puts them in generated order, and leaves them unpacked.
func (l *segmentList) sort() {
	if len(l.pages) > 0 {
		all := make([]segment, l.len())
		for i := range all {
			all[i] = l.at(i)
		}
		*l = segmentList{rest: all}
	}
	slices.SortStableFunc(l.rest, func(a, b segment) int { return a.generated().Compare(b.generated()) })
}

func (l *segmentList) size() int64 {
	size := int64(cap(l.rest))*int64(unsafe.Sizeof(segment{})) + int64(cap(l.pages))*int64(unsafe.Sizeof(page{}))
	for i := range l.pages {
		size += int64(cap(l.pages[i].data))
	}
	return size
}

func (s segment) fields() [fieldCount]int32 {
	return [...]int32{s.generatedLine, s.generatedColumn, s.source, s.line, s.column, s.name}
}

func pack(segments []segment) page {
	p := page{least: segments[0].fields()}
	greatest, width := p.least, 0
	for _, s := range segments {
		for i, value := range s.fields() {
			p.least[i], greatest[i] = min(p.least[i], value), max(greatest[i], value)
		}
	}
	for i := range p.widths {
		p.widths[i] = uint8((bits.Len32(uint32(greatest[i]-p.least[i])) + 7) / 8)
		width += int(p.widths[i])
	}
	p.data = make([]byte, 0, width*len(segments))
	for _, s := range segments {
		for i, value := range s.fields() {
			for n := range p.widths[i] {
				p.data = append(p.data, byte(uint32(value-p.least[i])>>(8*n)))
			}
		}
	}
	return p
}

func (p *page) at(index int) segment {
	f, at := p.least, index*(len(p.data)/pageSegments)
	for i, width := range p.widths {
		for n := range width {
			f[i] += int32(p.data[at]) << (8 * n)
			at++
		}
	}
	return segment{f[0], f[1], f[2], f[3], f[4], f[5]}
}
