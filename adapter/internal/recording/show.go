package recording

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/protocol/wire"
)

// StaleMark follows the id of an object that was not read again at that moment.
const StaleMark = "~"

// ID returns an object's identity, as "#12". From the second thread on, that thread's number comes first, as in "#1.12".
func (v Value) ID() string {
	if v.Thread.Number == 0 {
		return fmt.Sprintf("#%d", v.Int())
	}
	return fmt.Sprintf("#%d.%d", v.Thread.Number, v.Int())
}

// Preview returns a value in about room bytes. An object has its identity after its class, as in Cart#12 {total: 3}.
func (r *Recording) Preview(v Value, room int) string { return r.preview(v, room, previewDepth) }

const previewDepth = 3

func (r *Recording) preview(v Value, room, depth int) string {
	switch v.Kind {
	case format.Ref:
		return r.previewObject(v, room, depth)
	case format.String:
		text, cut := Shorten(v.Text, max(room, 12))
		quoted, _ := wire.Encode(text)
		if cut || v.Cut {
			return fmt.Sprintf(`%s…" (%d long)`, quoted[:len(quoted)-1], v.Int())
		}
		return string(quoted)
	}
	return primitiveText(v.Value)
}

// Shorten cuts a text to at most room bytes, between characters.
func Shorten(text string, room int) (_ string, cut bool) {
	if len(text) <= room {
		return text, false
	}
	return strings.ToValidUTF8(text[:room], ""), true
}

// Brief is Shorten that marks the cut.
func Brief(text string, room int) string {
	if short, cut := Shorten(text, room); cut {
		return short + "…"
	}
	return text
}

func primitiveText(v format.Value) string {
	switch v.Kind {
	case format.Number:
		return NumberText(v.Number)
	case format.BigInt:
		return v.Text + "n"
	case format.String, format.Symbol:
		return v.Text
	}
	return map[format.Kind]string{
		format.Unknown: "<not kept>", format.Undefined: "undefined", format.Null: "null", format.False: "false", format.True: "true", format.Accessor: "(...)",
	}[v.Kind]
}

// NumberText spells a number as JavaScript does, but keeps the sign of -0.
func NumberText(n float64) string {
	switch size := math.Abs(n); {
	case math.IsInf(n, 0):
		return strings.TrimPrefix(strconv.FormatFloat(n, 'f', -1, 64), "+") + "inity"
	case size >= 1e21 || size < 1e-6 && size != 0:
		return strings.Replace(strconv.FormatFloat(n, 'e', -1, 64), "e-0", "e-", 1)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func (r *Recording) previewObject(v Value, room, depth int) string {
	o := r.Object(v)
	head := o.Class + v.ID()
	if o.Class == "Object" || o.Class == "Array" {
		head = v.ID()
	}
	switch o.Shape {
	case format.Unread:
		return head
	case format.Callable:
		return "function " + cmp.Or(o.Text, v.ID())
	case format.Error:
		return head + ": " + Brief(strings.Join(strings.Fields(o.Text), " "), max(room, 60))
	case format.Opaque:
		if o.Text != "" {
			head += "(" + Brief(o.Text, max(room, 30)) + ")"
		}
		return head
	}
	if o.Stale {
		head += StaleMark
	}
	var parts []string
	room -= len(head)
	for _, member := range o.Members {
		if room <= 0 || depth == 0 {
			break
		}
		// The first members must not take all the room.
		share := max(room/min(len(o.Members)-len(parts), 3), min(room, 24))
		member.Value.Stale = member.Value.Stale || o.Stale
		part := r.keyText(o, member) + r.preview(member.Value, share, depth-1)
		parts, room = append(parts, part), room-len(part)-len(", ")
	}
	if left := o.Size - len(parts); left > 0 && len(parts) > 0 {
		parts = append(parts, fmt.Sprintf("… %d more", left))
	} else if left > 0 {
		parts = append(parts, "…")
	}
	if o.Shape == format.Array {
		return head + " [" + strings.Join(parts, ", ") + "]"
	}
	return head + " {" + strings.Join(parts, ", ") + "}"
}

func (r *Recording) keyText(o Object, member Member) string {
	const keyRoom = 30
	switch name := member.Name(); {
	case o.Shape == format.Array || o.Shape == format.Set:
		return ""
	case o.Shape == format.Map:
		return r.preview(member.Key, keyRoom, 0) + " => "
	case jssyntax.IsIdentifier(strings.TrimPrefix(name, "#")):
		return name + ": "
	}
	return r.preview(member.Key, keyRoom, 0) + ": "
}

// AppendJSON adds a value as a trace's rows have it. What was not kept is {"$unknown":true}.
func (r *Recording) AppendJSON(out []byte, v Value) []byte { return r.appendJSON(out, v, previewDepth) }

func (r *Recording) appendJSON(out []byte, v Value, depth int) []byte {
	switch text := primitiveText(v.Value); {
	case v.IsObject():
		return r.appendObject(out, v, depth)
	case v.Kind == format.String && v.Cut:
		return tagged(out, "$cut", r.Preview(v, len(text)))
	case v.Kind == format.String:
		return appendString(out, text)
	case v.Kind == format.Number && (math.IsNaN(v.Number) || math.IsInf(v.Number, 0) || text == "-0"):
		return tagged(out, "$number", text)
	case v.Kind == format.BigInt:
		return tagged(out, "$bigint", v.Text)
	case v.Kind == format.Symbol:
		return tagged(out, "$symbol", text)
	case v.Kind == format.Undefined:
		return append(out, `{"$undefined":true}`...)
	case v.Kind == format.Accessor:
		return append(out, `{"$accessor":true}`...)
	case v.Kind == format.Unknown:
		return append(out, `{"$unknown":true}`...)
	default:
		return append(out, text...)
	}
}

func appendString(out []byte, text string) []byte {
	quoted, _ := wire.Encode(text)
	return append(out, quoted...)
}

func tagged(out []byte, tag, text string) []byte {
	return append(appendString(append(appendString(append(out, '{'), tag), ':'), text), '}')
}

// appendObject gives an array or an object whole, or else its preview.
func (r *Recording) appendObject(out []byte, v Value, depth int) []byte {
	const previewRoom = 120
	o := r.Object(v)
	if depth == 0 || o.Stale || len(o.Members) < o.Size || o.Shape != format.Object && o.Shape != format.Array {
		return tagged(out, "$cut", r.Preview(v, previewRoom))
	}
	opening, closing := "{", "}"
	if o.Shape == format.Array {
		opening, closing = "[", "]"
	}
	out = append(out, opening...)
	named := o.Shape == format.Object && o.Class != "Object"
	if named {
		out = appendString(append(out, `"$class":`...), o.Class)
	}
	for i, member := range o.Members {
		if i > 0 || named {
			out = append(out, ',')
		}
		if o.Shape == format.Object {
			out = append(appendString(out, member.Name()), ':')
		}
		out = r.appendJSON(out, member.Value, depth-1)
	}
	return append(out, closing...)
}
