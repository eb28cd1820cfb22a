package recording

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/recording/format"
)

// Value is a value, and the moment at which an object in it is to be looked at. The zero Value is unknown.
type Value struct {
	format.Value
	Thread *Thread
	At     Time
}

// IsObject is also true of a function.
func (v Value) IsObject() bool { return v.Kind == format.Ref }

// Known reports whether the value was kept.
func (v Value) Known() bool { return v.Kind != format.Unknown && v.Kind != format.Accessor }

// Same reports whether two known values are one object, or equal as far as they were kept. NaN is the same as NaN.
func (v Value) Same(other Value) bool {
	if v.Kind != other.Kind || !v.Known() || v.IsObject() && v.Thread != other.Thread {
		return false
	}
	shorter := min(len(v.Text), len(other.Text))
	if v.Cut || other.Cut {
		// The cut may have split a character.
		shorter = max(shorter-3, 0)
	}
	return (v.Number == other.Number || math.IsNaN(v.Number) && math.IsNaN(other.Number)) && v.Text[:shorter] == other.Text[:shorter]
}

// When returns the value as it was at another time.
func (v Value) When(at Time) Value {
	v.At = at
	return v
}

// Member is a property, an element, or an entry of a Map or a Set.
type Member struct {
	// Key is an index for an array or a Set.
	Key, Value Value
}

// Name returns the key as a property's name.
func (m Member) Name() string { return KeyName(m.Key) }

// KeyName returns the name of the property that a value selects, or "" for an object.
func KeyName(key Value) string {
	switch key.Kind {
	case format.String, format.Symbol, format.BigInt:
		return key.Text
	case format.Ref, format.Unknown:
		return ""
	}
	return primitiveText(key.Value)
}

// Object is what is known of an object at one moment.
type Object struct {
	Class string
	Shape format.Shape
	// Text is a function's name, an error's message, or all of a date or a URL.
	Text    string
	Members []Member
	// Size counts the members, of which only the first may be listed.
	Size int
	// Stale is set if it may have changed in ways that were not seen.
	Stale bool
}

// Member returns a member's value. It is undefined only if the object is known to have no such member of its own.
func (o Object) Member(name string) (_ Value, found bool) {
	for _, member := range o.Members {
		if o.Shape != format.Map && o.Shape != format.Set && member.Name() == name {
			return member.Value, true
		}
	}
	switch {
	case name == "length" && o.Shape == format.Array, name == "size" && (o.Shape == format.Map || o.Shape == format.Set):
		return NumberValue(float64(o.Size)), true
	case name == "message" && o.Shape == format.Error, name == "name" && o.Shape == format.Callable:
		return StringValue(o.Text), true
	case len(o.Members) == o.Size && !o.Stale && (o.Class == "Object" && o.Shape == format.Object || o.Shape == format.Array && isIndex(name)):
		return Value{Value: format.Value{Kind: format.Undefined}}, false
	}
	return Value{}, false
}

func isIndex(name string) bool {
	_, err := strconv.ParseUint(name, 10, 32)
	return err == nil
}

// NumberValue returns a number as a value.
func NumberValue(n float64) Value { return Value{Value: format.Value{Kind: format.Number, Number: n}} }

// StringValue returns a text as a value.
func StringValue(text string) Value {
	length := 0
	for _, c := range text {
		if length++; c > math.MaxUint16 {
			length++
		}
	}
	return Value{Value: format.Value{Kind: format.String, Text: text, Number: float64(length)}}
}

// History returns the times of an object's snapshots and changes up to the value's own, in order.
func (v Value) History() History {
	if !v.IsObject() {
		return nil
	}
	id := uint64(v.Int()) << 32
	from, _ := slices.BinarySearch(v.Thread.history, id)
	to, found := slices.BinarySearch(v.Thread.history, id|uint64(v.At))
	if found {
		to++
	}
	return v.Thread.history[from:to]
}

// History is a list of times.
type History []uint64

// At returns one of them.
func (h History) At(index int) Time { return Time(h[index]) }

// maxReplay bounds the changes that are replayed over a snapshot.
const maxReplay = 200

// Object returns an object as its last snapshot has it, with the changes since.
func (r *Recording) Object(v Value) Object {
	object := Object{Stale: true}
	var changes []*Event
	history := v.History()
	for i := len(history) - 1; i >= 0 && len(history)-i <= maxReplay; i-- {
		switch e := r.Event(history.At(i)); {
		case e == nil:
		case e.Site != nil:
			// A snapshot has no private fields, so their writes count however old they are.
			if object.Shape == format.Unread || strings.HasPrefix(e.Site.Key, "#") {
				changes = append(changes, e)
			}
		case object.Shape == format.Unread:
			object = SnapshotOf(e, v.At)
			object.Stale = v.Stale || object.Shape == format.Unread || v.Thread.HasGap(e.At, v.At)
		}
		if object.Shape != format.Unread && (object.Class == "Object" || object.Shape != format.Object || !r.hasPrivateFields) {
			break
		}
	}
	if object.Class == "" && len(history) > 0 {
		if first := r.Event(history.At(0)); first != nil && first.Site == nil {
			object.Class = SnapshotOf(first, v.At).Class
		}
	}
	for _, change := range slices.Backward(changes) {
		object.Apply(change, v.At)
	}
	return object
}

// SnapshotOf decodes a Snapshot event. Its members are to be looked at at a time.
func SnapshotOf(e *Event, at Time) Object {
	rest := e.Values
	next := func() (v Value) {
		v.Value, rest = rest.Next()
		return Value{v.Value, e.Thread, at}
	}
	next()
	object := Object{Shape: format.Shape(next().Int()), Class: next().Text, Text: next().Text, Size: int(next().Int())}
	for len(rest) > 0 {
		if object.Shape == format.Array || object.Shape == format.Set {
			object.Members = append(object.Members, Member{NumberValue(float64(len(object.Members))), next()})
		} else {
			object.Members = append(object.Members, Member{next(), next()})
		}
	}
	return object
}

// Key returns the name of the member that a Read, Write or Delete event is about, or "".
func (e *Event) Key() string {
	if e.Site.Key != "" {
		return e.Site.Key
	}
	return KeyName(e.Value(2))
}

// Apply makes the change of one event of the object's history.
func (o *Object) Apply(e *Event, at Time) {
	if e.Site.Kind == format.Call {
		// The snapshot before the event has its effect, if there was credit for one.
		o.Stale = o.Stale || e.Value(1).Stale
		return
	}
	name, value := e.Key(), e.Value(0).When(at)
	i := slices.IndexFunc(o.Members, func(m Member) bool { return m.Name() == name })
	switch whole := len(o.Members) == o.Size; {
	case o.Shape == format.Map || o.Shape == format.Set || o.Shape == format.Opaque || e.Value(2).Kind == format.Symbol:
	case i >= 0 && o.Members[i].Value.Kind == format.Accessor:
	case i >= 0 && e.Site.Kind == format.Write:
		o.Members[i].Value = value
	case o.Shape == format.Array && (e.Site.Kind == format.Delete || name != strconv.Itoa(o.Size)), name == "":
		o.Stale = true
	case e.Site.Kind == format.Delete:
		if i >= 0 {
			o.Members, o.Size = slices.Delete(o.Members, i, i+1), o.Size-1
		}
	case whole:
		o.Members, o.Size = append(o.Members, Member{StringValue(name), value}), o.Size+1
	case o.Shape == format.Array:
		o.Size++
	}
}
