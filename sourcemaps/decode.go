package sourcemaps

import (
	"bytes"
	"math"
	"unsafe"
)

// maxSegments bounds a decoded map at about 1 GB. A real map of MaxSize has fewer.
const maxSegments = 40 << 20

// none stands for a segment's missing source or name.
const none = -1

// segment is a decoded mapping. It holds no pointer, so the collector skips it.
type segment struct {
	generatedLine, generatedColumn int32
	source, line, column, name     int32
}

func (s segment) generated() Position {
	return Position{int(s.generatedLine), int(s.generatedColumn)}
}

func (s segment) original() Position { return Position{int(s.line), int(s.column)} }

// table is the decoded part of a map.
type table struct {
	segments segmentList // in generated order
	names    []jsonValue
	problems problemList
	flaws    []flaw
}

func (t *table) size() int64 {
	return t.segments.size() + int64(cap(t.names))*int64(unsafe.Sizeof(jsonValue{}))
}

func (m *Map) table() *table {
	m.decodeOnce.Do(func() {
		m.decoded = decode(m.sections)
		m.size.Add(m.decoded.size())
	})
	return &m.decoded
}

// decoder builds a table, one section after another.
type decoder struct {
	table
	unsorted bool
	// section and sectionEnd bound the section that is being read, and spoiled says that it has a flaw up to its end.
	section, sectionEnd Position
	spoiled             bool
}

func decode(sections []section) table {
	most := 0
	for _, s := range sections {
		separators := bytes.Count(s.mappings, []byte(",")) + bytes.Count(s.mappings, []byte(";"))
		most += min(separators, len(s.mappings)/2) + 2
	}
	d := decoder{table: table{segments: newSegmentList(most)}}
	for i, s := range sections {
		if i > 0 {
			d.closeSection(sections[i-1].offset, s.offset)
		}
		d.section, d.sectionEnd, d.spoiled = s.offset, pastAll, false
		if i+1 < len(sections) && sections[i+1].offset.Compare(s.offset) > 0 {
			d.sectionEnd = Position{sections[i+1].offset.Line, sections[i+1].offset.Column - 1}
		}
		d.readSection(s)
	}
	if d.unsorted {
		d.segments.sort()
	}
	return d.table
}

// closeSection keeps the last mapping of one section from reaching into the next.
func (d *decoder) closeSection(offset, next Position) {
	if next.Compare(offset) < 0 {
		d.problems.addf("the sections are out of order")
	}
	if d.segments.len() == 0 {
		return
	}
	last := d.segments.at(d.segments.len() - 1)
	if next.Compare(last.generated()) <= 0 {
		d.problems.addf("two sections overlap")
		d.addFlaw(flaw{next, last.generated(), "two sections overlap"})
		d.unsorted = true
	} else if next.Line == int(last.generatedLine) && next.Column <= math.MaxInt32 {
		d.segments.add(segment{last.generatedLine, int32(next.Column), none, 0, 0, none})
	}
}

func (d *decoder) readNames(list jsonValue) {
	if present(list) && !list.isArray() {
		d.problems.addf(`"names" is not a list`)
	}
	for name := range list.items() {
		if !name.isString() {
			d.problems.addf(`an entry of "names" is not a string`)
		}
		if len(d.names) == maxSegments {
			return
		}
		d.names = append(d.names, name)
	}
}

// readSection is the hot loop. A segment with a value out of range is dropped
// or loses its origin, but its deltas still count for those that follow. After
// text that is not VLQ no delta can be trusted, so the rest is given up.
func (d *decoder) readSection(s section) {
	firstName := len(d.names)
	d.readNames(s.names)
	names := uint64(len(d.names) - firstName)
	text, ok := s.mappings.unquoted()
	if !ok {
		d.spoil(`"mappings" is not a valid string`)
	}
	generatedLine, generatedColumn := int64(s.offset.Line), int64(s.offset.Column)
	leftmost := generatedColumn
	var source, line, column, name int64
	var fields [5]int64
	for at := 0; at < len(text); {
		if text[at] == ';' {
			generatedLine, generatedColumn, leftmost = generatedLine+1, 0, 0
			at++
			continue
		}
		count, end := readFields(text, at, &fields)
		if count < 0 || d.segments.len() >= maxSegments {
			d.giveUp(count, generatedLine)
			return
		}
		if at = end; at < len(text) && text[at] == ',' {
			if at++; at == len(text) || text[at] == ';' {
				d.problems.addf("generated line %d ends in a comma", generatedLine+1)
			}
		}
		if count != 1 && count < 4 {
			d.spoil("a mapping on generated line %d has %d fields", generatedLine+1, count)
			if count == 0 {
				continue
			}
		}
		generatedColumn += fields[0]
		d.unsorted = d.unsorted || fields[0] < 0
		next := segment{int32(generatedLine), int32(generatedColumn), none, 0, 0, none}
		if count >= 4 {
			source, line, column = source+fields[1], line+fields[2], column+fields[3]
			if uint64(source) < uint64(s.sources) && uint64(line|column) <= math.MaxInt32 {
				next.source, next.line, next.column = int32(source)+int32(s.firstSource), int32(line), int32(column)
			} else {
				d.spoil("a mapping on generated line %d has a source, line or column out of range", generatedLine+1)
			}
		}
		if count == 5 {
			if name += fields[4]; uint64(name) >= names {
				d.problems.addf("a mapping on generated line %d has a name out of range", generatedLine+1)
			} else if next.source != none {
				next.name = int32(name) + int32(firstName)
			}
		}
		if generatedColumn < leftmost || generatedLine|generatedColumn > math.MaxInt32 {
			d.spoil("a mapping on generated line %d has a position out of range", generatedLine+1)
			continue
		}
		d.segments.add(next)
	}
}

func (d *decoder) giveUp(count int, generatedLine int64) {
	if count < 0 {
		d.spoil("the mappings are unreadable from generated line %d on", generatedLine+1)
	} else {
		d.spoil("there are more than %d mappings: those from generated line %d on are left out", maxSegments, generatedLine+1)
	}
}

const (
	continuationBit = 32
	separator       = 64
	notADigit       = 65
)

var digitValues = func() (values [256]uint8) {
	for c := range values {
		values[c] = notADigit
	}
	for value, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") {
		values[c] = uint8(value)
	}
	values[','], values[';'] = separator, separator
	return values
}()

// readFields decodes the segment at text[at:], and returns its number of
// fields, or -1 if it is malformed, and where it ends.
func readFields(text []byte, at int, fields *[5]int64) (count, end int) {
	for ; at < len(text); count++ {
		digit := digitValues[text[at]]
		if digit == separator {
			break
		}
		if digit == notADigit || count == len(fields) {
			return -1, at
		}
		at++
		value := int64(digit % continuationBit)
		// Any number of zero digits may follow, so the shift is held where it cannot overflow.
		for shift := uint(5); digit >= continuationBit; shift = min(shift+5, 35) {
			if at == len(text) || digitValues[text[at]] >= separator {
				return -1, at
			}
			digit = digitValues[text[at]]
			at++
			if value |= int64(digit%continuationBit) << shift; value > math.MaxUint32 {
				return -1, at
			}
		}
		// The lowest bit is the sign, which no branch predictor can guess.
		sign := value & 1
		fields[count] = (value>>1 ^ -sign) + sign
	}
	return count, at
}
