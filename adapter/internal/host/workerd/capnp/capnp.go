// Package capnp reads a Cap'n Proto message into a tree, and writes a tree as a message. It needs no schema,
// so whatever the caller does not change is kept, including fields that are newer than this code.
package capnp

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Kind tells the shapes of a Value apart.
type Kind int

// The kinds.
const (
	Struct Kind = iota
	// Scalars is a list of numbers, bits or bytes, such as a text.
	Scalars
	// Pointers is a list of lists or texts.
	Pointers
	// Structs is a list of structs, all of one size.
	Structs
)

// Value is a struct or a list. A null pointer is nil.
type Value struct {
	Kind Kind
	// Data is a struct's data section, or the elements of Scalars. It is padded to whole words.
	Data []byte
	// Children holds a struct's pointers, or a list's elements.
	Children []*Value
	// size is the format's code for the size of a scalar, and count their number.
	size, count uint64
}

const (
	word = 8
	// The low two bits of a pointer.
	structPointer, listPointer, farPointer = 0, 1, 2
	// Codes for the size of a list's elements.
	byteElements, pointerElements, structElements = 2, 6, 7
	// maxDepth is that of the format's own readers.
	maxDepth = 64
)

// Text returns a new text.
func Text(text string) *Value {
	data := append([]byte(text), make([]byte, word-len(text)%word)...)
	return &Value{Kind: Scalars, Data: data, size: byteElements, count: uint64(len(text)) + 1}
}

// Text returns "" for anything but a text.
func (v *Value) Text() string {
	if v == nil || v.Kind != Scalars || v.size != byteElements || v.count == 0 {
		return ""
	}
	return string(v.Data[:v.count-1])
}

// Child returns nil where there is none.
func (v *Value) Child(i int) *Value {
	if v == nil || i >= len(v.Children) {
		return nil
	}
	return v.Children[i]
}

// Elements returns those of a list of structs.
func (v *Value) Elements() []*Value {
	if v == nil || v.Kind != Structs {
		return nil
	}
	return v.Children
}

// Tag returns a struct's first 16 bits, which say which member of its union is set if it has no other data.
func (v *Value) Tag() uint16 {
	if v == nil || len(v.Data) == 0 {
		return 0
	}
	return binary.LittleEndian.Uint16(v.Data)
}

var errMalformed = errors.New("it is no whole Cap'n Proto message")

// reader goes on with zeros after a fault.
type reader struct {
	segments [][]byte
	// left is how many more words may be read. Pointers that share or loop would otherwise multiply them.
	left   uint64
	failed bool
}

// Read returns a message's root. The tree shares the message's bytes.
func Read(message []byte) (*Value, error) {
	if len(message) < word {
		return nil, errMalformed
	}
	count := uint64(binary.LittleEndian.Uint32(message)) + 1
	table := (count/2 + 1) * word
	if table > uint64(len(message)) {
		return nil, errMalformed
	}
	r, rest := &reader{left: uint64(len(message))}, message[table:]
	for i := range count {
		size := uint64(binary.LittleEndian.Uint32(message[4+4*i:])) * word
		if size > uint64(len(rest)) {
			return nil, errMalformed
		}
		r.segments, rest = append(r.segments, rest[:size]), rest[size:]
	}
	root := r.follow(place{}, 0)
	if r.failed || len(rest) > 0 || root == nil || root.Kind != Struct {
		return nil, errMalformed
	}
	return root, nil
}

// place counts in words.
type place struct{ segment, at uint64 }

func (p place) plus(words uint64) place { return place{p.segment, p.at + words} }

func (r *reader) words(from place, count uint64) []byte {
	if !r.failed && from.segment < uint64(len(r.segments)) && count < r.left {
		segment := r.segments[from.segment]
		if size := uint64(len(segment)) / word; from.at <= size && count <= size-from.at {
			r.left -= count + 1
			return slices.Clip(segment[from.at*word : (from.at+count)*word])
		}
	}
	r.failed = true
	return nil
}

func (r *reader) word(at place) uint64 {
	if bytes := r.words(at, 1); bytes != nil {
		return binary.LittleEndian.Uint64(bytes)
	}
	return 0
}

func farTarget(pointer uint64) place { return place{pointer >> 32, pointer & 0xffffffff >> 3} }

func nearTarget(at place, pointer uint64) place { return at.plus(uint64(int32(pointer)>>2) + 1) }

// follow reads what the pointer at a place points to.
func (r *reader) follow(at place, depth int) *Value {
	pointer := r.word(at)
	start := nearTarget(at, pointer)
	switch pad := farTarget(pointer); {
	case pointer == 0:
		return nil
	case pointer&7 == farPointer:
		pointer = r.word(pad)
		start = nearTarget(pad, pointer)
	case pointer&3 == farPointer:
		// The landing pad has two words: where the content is, and what it is.
		start, pointer = farTarget(r.word(pad)), r.word(pad.plus(1))
	}
	switch {
	case pointer&3 > listPointer || depth > maxDepth:
		r.failed = true
		return nil
	case pointer&3 == structPointer:
		return r.structAt(start, pointer, depth)
	}
	return r.listAt(start, pointer>>32&7, pointer>>35, depth)
}

func structSize(pointer uint64) (data, pointers uint64) { return pointer >> 32 & 0xffff, pointer >> 48 }

func (r *reader) structAt(start place, pointer uint64, depth int) *Value {
	data, pointers := structSize(pointer)
	return &Value{Kind: Struct, Data: r.words(start, data), Children: r.followEach(start.plus(data), pointers, depth)}
}

func (r *reader) followEach(start place, count uint64, depth int) (values []*Value) {
	for i := uint64(0); i < count && !r.failed; i++ {
		values = append(values, r.follow(start.plus(i), depth+1))
	}
	return values
}

func (r *reader) listAt(start place, size, count uint64, depth int) *Value {
	switch size {
	case pointerElements:
		return &Value{Kind: Pointers, Children: r.followEach(start, count, depth)}
	case structElements:
		list, tag := &Value{Kind: Structs}, r.word(start)
		data, pointers := structSize(tag)
		for i := uint64(0); i < tag&0xffffffff>>2 && !r.failed; i++ {
			list.Children = append(list.Children, r.structAt(start.plus(1+i*(data+pointers)), tag, depth))
		}
		return list
	}
	bits := [...]uint64{0, 1, 8, 16, 32, 64}[size]
	return &Value{Kind: Scalars, Data: r.words(start, (count*bits+63)/64), size: size, count: count}
}

// Write returns a message of one segment.
func Write(root *Value) []byte {
	// The first word is the table of segments, and the second the root's pointer.
	w := &writer{out: make([]byte, 2*word)}
	w.value(word, root)
	binary.LittleEndian.PutUint32(w.out[4:], uint32(len(w.out)/word-1))
	return w.out
}

// writer counts in bytes.
type writer struct{ out []byte }

func (w *writer) reserve(size int) (start int) {
	w.out = append(w.out, make([]byte, size)...)
	return len(w.out) - size
}

// extent returns the bytes that a value takes, without those that it points to.
func (v *Value) extent() int { return len(v.Data) + len(v.Children)*word }

func (v *Value) sizeBits() uint64 { return uint64(len(v.Data)/word)<<32 | uint64(len(v.Children))<<48 }

// value appends a value, and points to it from at.
func (w *writer) value(at int, v *Value) {
	if v == nil {
		return
	}
	start := len(w.out)
	var pointer uint64
	switch v.Kind {
	case Struct:
		if pointer = v.sizeBits(); v.extent() == 0 {
			// It points at itself, so that it cannot be taken for null.
			start = at
		}
	case Scalars:
		pointer = listPointer | v.size<<32 | v.count<<35
	case Pointers:
		pointer = listPointer | pointerElements<<32 | uint64(len(v.Children))<<35
	case Structs:
		pointer = listPointer | structElements<<32 | w.structs(v.Children)<<35
	}
	if v.Kind != Structs {
		w.fill(w.reserve(v.extent()), v)
	}
	binary.LittleEndian.PutUint64(w.out[at:], pointer|uint64(uint32((start-at)/word-1)<<2))
}

func (w *writer) structs(elements []*Value) (words uint64) {
	model := &Value{}
	if len(elements) > 0 {
		model = elements[0]
	}
	start := w.reserve(word + len(elements)*model.extent())
	binary.LittleEndian.PutUint64(w.out[start:], model.sizeBits()|uint64(len(elements))<<2)
	for i, element := range elements {
		w.fill(start+word+i*model.extent(), element)
	}
	return uint64(len(elements) * model.extent() / word)
}

func (w *writer) fill(start int, v *Value) {
	start += copy(w.out[start:], v.Data)
	for i, child := range v.Children {
		w.value(start+i*word, child)
	}
}
