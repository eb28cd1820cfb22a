package format

import (
	"encoding/binary"
	"math"
	"unicode/utf16"
)

// An event is a varint, four times its code plus the number of its values, and then the values.
// For three or more, that number is 3 and a varint with the true one follows.
// A code from FirstSite on is a site. Those below are listed here, each with its values.
const (
	Switch    = iota // the id of the call that the next events belong to. An Enter event switches too
	Snapshot         // an object's id, Shape, class, text and size, and then its members
	Exit             // none: the call has ended
	Threw            // the error with which the call is about to end
	TestStart        // the test's number in its thread, and its name
	TestEnd          // its number, its Outcome, its error, and whether this is the runner's own verdict
	Uncaught         // the error
	Gap              // none: events were dropped here

	FirstSite = 16
)

// The places of an Enter event's values.
const (
	EnterID = iota
	EnterCaller
	EnterOuter
	EnterThis
	EnterParams
)

// Outcome is how a test ended.
type Outcome int

// The outcomes.
const (
	Unfinished Outcome = iota
	Passed
	Failed
	Skipped
)

// Shape says how a snapshot's members are laid out.
type Shape int

// The shapes. An array and a Set list values; the others list a key and a value in turn.
const (
	Unread Shape = iota // only the class is known
	Object
	Array
	Map
	Set
	Callable // the text is its name
	Error    // the text is its message
	Opaque   // a promise, a proxy or a built-in, of which at most a text is known
)

// Kind is a value's type.
type Kind uint8

// The kinds of value, which are also the tags that start them in a file.
const (
	// Unknown stands for what was not kept.
	Unknown Kind = iota
	Undefined
	Null
	False
	True
	Number // 8 bytes of a float, little-endian
	String // its length, the length in bytes of what was kept (2 bytes), and that as a varint for each UTF-16 unit
	BigInt // as String
	Symbol // as String
	Ref    // an object's id
	// Accessor is a member whose getter was not run.
	Accessor

	staleRef = 11 // as Ref, for an object that was not read again at this moment
	natural  = 12 // a varint
	// Tags from smallInteger on are the numbers from 0, and those from shortText on the length of the ASCII bytes that follow.
	smallInteger = 16
	shortText    = 128
)

// Value is a value as it was at one moment.
type Value struct {
	Kind Kind
	// Stale is set for an object whose members are as they were last seen.
	Stale bool
	// Number is also an object's id, and the whole length of a text.
	Number float64
	Text   string
	// Cut is set where Text is only the start.
	Cut bool
}

// Int returns a number or an object's id.
func (v Value) Int() uint32 { return uint32(int64(v.Number)) }

// Values is a run of encoded values that is known to be whole.
type Values []byte

// At returns one value, or an Unknown one past the end.
func (v Values) At(index int) Value {
	for ; index > 0 && len(v) > 0; index-- {
		v = v[valueSize(v):]
	}
	value, _ := v.Next()
	return value
}

// Next returns the first value, and those after it.
func (v Values) Next() (Value, Values) {
	if len(v) == 0 {
		return Value{}, nil
	}
	tag, rest := v[0], v[valueSize(v):]
	body := v[1 : len(v)-len(rest)]
	switch {
	case tag >= shortText:
		return Value{Kind: String, Text: string(body), Number: float64(len(body))}, rest
	case tag >= smallInteger:
		return Value{Kind: Number, Number: float64(tag - smallInteger)}, rest
	case Kind(tag) == Number:
		return Value{Kind: Number, Number: math.Float64frombits(binary.LittleEndian.Uint64(body))}, rest
	case tag == natural:
		n, _ := binary.Uvarint(body)
		return Value{Kind: Number, Number: float64(n)}, rest
	case Kind(tag) == Ref, tag == staleRef:
		id, _ := binary.Uvarint(body)
		return Value{Kind: Ref, Number: float64(id), Stale: tag == staleRef}, rest
	case Kind(tag) >= String && Kind(tag) <= Symbol:
		return longText(Kind(tag), body), rest
	}
	return Value{Kind: Kind(tag)}, rest
}

func longText(kind Kind, body []byte) Value {
	length, size := binary.Uvarint(body)
	units := make([]uint16, 0, len(body))
	for body = body[size+2:]; len(body) > 0; body = body[size:] {
		var unit uint64
		if unit, size = binary.Uvarint(body); size <= 0 {
			break
		}
		units = append(units, uint16(unit))
	}
	return Value{Kind: kind, Number: float64(length), Text: string(utf16.Decode(units)), Cut: uint64(len(units)) < length}
}

// valueSize returns the length of the value that starts data, which may be more than data has, or 0 if it is none.
func valueSize(data []byte) int {
	switch tag := data[0]; {
	case tag >= shortText:
		return 1 + int(tag-shortText)
	case tag >= smallInteger, Kind(tag) <= True, Kind(tag) == Accessor:
		return 1
	case Kind(tag) == Number:
		return 9
	case tag > natural:
		return 0
	}
	_, size := binary.Uvarint(data[1:])
	switch kind := Kind(data[0]); {
	case size <= 0:
		return 0
	case kind < String || kind > Symbol:
		return 1 + size
	case len(data) < size+3:
		return 0
	}
	return size + 3 + int(binary.LittleEndian.Uint16(data[1+size:]))
}

// NextEvent reads the event that starts data. Its size is 0 if data holds no whole one.
func NextEvent(data []byte) (code int32, values Values, size int) {
	head, start := binary.Uvarint(data)
	if start <= 0 || head > math.MaxInt32 {
		return 0, nil, 0
	}
	count := head & 3
	if count == 3 {
		if count, size = binary.Uvarint(data[start:]); size <= 0 {
			return 0, nil, 0
		}
		start += size
	}
	for size = start; count > 0; count-- {
		if size >= len(data) {
			return 0, nil, 0
		}
		length := valueSize(data[size:])
		if size += length; length == 0 || size > len(data) {
			return 0, nil, 0
		}
	}
	return int32(head >> 2), data[start:size], size
}

// AppendSwitch adds the event that switches to a call.
func AppendSwitch(out []byte, call uint32) []byte {
	return binary.AppendUvarint(append(out, Switch<<2|1, natural), uint64(call))
}

// AppendGap adds the event that marks dropped events.
func AppendGap(out []byte) []byte { return append(out, Gap<<2) }
