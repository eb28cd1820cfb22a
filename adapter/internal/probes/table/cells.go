package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

// Cell is one value of a row, which can be written at several sizes.
type Cell interface {
	// Within returns the cell with no value in it much longer than limit bytes.
	Within(limit int) json.RawMessage
}

// Encode returns a value as JSON.
func Encode(of any) json.RawMessage { return json.RawMessage(values.Literal(of)) }

// Tagged returns {"$tag":of}, the form of what JSON cannot say.
func Tagged(tag string, of any) json.RawMessage { return Encode(map[string]any{"$" + tag: of}) }

// Fixed is a cell with one size.
type Fixed json.RawMessage

// Within implements Cell.
func (f Fixed) Within(int) json.RawMessage { return json.RawMessage(f) }

// Text is a cell of our own words, or of the program's source.
type Text string

// Within implements Cell.
func (t Text) Within(limit int) json.RawMessage {
	return Encode(values.Truncate(string(t), max(limit, rowCellBytes)))
}

// Stack is a cell of frames, innermost first.
type Stack []string

// Within implements Cell.
func (s Stack) Within(limit int) json.RawMessage {
	if kept := max(limit/16, 4); len(s) > kept {
		s = append(s[:kept:kept], "…")
	}
	return Encode(append([]string{}, s...))
}

// Value is a cell that holds one of the program's values.
type Value logpoints.Value

// ValuesOf returns the values of a report as cells.
func ValuesOf(report logpoints.Report) []Value {
	read := make([]Value, len(report.Values))
	for i, one := range report.Values {
		read[i] = Value(one)
	}
	return read
}

// machineryBytes is the size past which a class's instance is taken for machinery, such as a socket, and not for data.
const machineryBytes = 1000

// Within implements Cell.
func (v Value) Within(limit int) json.RawMessage {
	isInstance := v.Type == "object" && !strings.HasPrefix(v.Preview, "{")
	switch {
	case v.Error != "":
		return Tagged("threw", values.Truncate(v.Error, max(limit, rowCellBytes)))
	case v.JSON == nil:
		return Tagged("undefined", true)
	case isInstance && len(v.JSON) > machineryBytes && bytes.Contains(v.JSON, []byte(`"$function"`)):
		class, _, _ := strings.Cut(v.Preview, " {")
		return Tagged("cut", class)
	case len(v.JSON) <= limit:
		return v.JSON
	case v.Type == "string":
		return Encode(values.Truncate(cmp.Or(v.Text, v.Preview), limit))
	}
	return Tagged("cut", values.Truncate(v.Preview, limit))
}

// Equals compares what was captured of two values.
func (v Value) Equals(other Value) bool {
	return v.Error == other.Error && bytes.Equal(v.JSON, other.JSON)
}

// maxMethods is how many functions an object may hold and still be data, not a library.
const maxMethods = 3

// IsData reports whether an outer variable is worth showing unasked.
func (v Value) IsData() bool {
	return v.Error == "" && v.JSON != nil && v.Type != "function" && bytes.Count(v.JSON, []byte(`"$function"`)) <= maxMethods
}

// memberKinds returns the kind of each member of an object that is a number, or is what a number goes wrong as.
func (v Value) memberKinds() map[string]string {
	var members map[string]json.RawMessage
	if v.Type != "object" || json.Unmarshal(v.JSON, &members) != nil {
		return nil
	}
	kinds := map[string]string{}
	for name, member := range members {
		switch first := member[0]; {
		case strings.HasPrefix(name, "$"):
		case first == '"':
			kinds[name] = "string"
		case first == '-' || '0' <= first && first <= '9':
			kinds[name] = "number"
		case string(member) == `{"$number":"NaN"}`:
			kinds[name] = "NaN"
		}
	}
	return kinds
}

// kind is what makes a value odd when it changes.
func (v Value) kind() string {
	switch {
	case v.Error != "":
		return ""
	case v.Type == "number" && v.Preview == "NaN":
		return "NaN"
	}
	return v.Type
}

// Variables is a cell that holds named values, in order.
type Variables struct {
	names  []string
	values []Value
}

// Add puts a variable last, or gives one that is there its new value.
func (v *Variables) Add(name string, of Value) {
	if earlier := slices.Index(v.names, name); earlier >= 0 {
		v.values[earlier] = of
		return
	}
	v.names, v.values = append(v.names, name), append(v.values, of)
}

// Len counts the variables.
func (v Variables) Len() int { return len(v.names) }

// Within implements Cell.
func (v Variables) Within(limit int) json.RawMessage {
	out := []byte{'{'}
	for i, name := range v.names {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, Encode(name)...), ':'), v.values[i].Within(limit)...)
	}
	return append(out, '}')
}
