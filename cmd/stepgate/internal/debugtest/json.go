package debugtest

import (
	"encoding/json"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

// Args are the arguments of a call.
type Args map[string]any

// With returns a copy with one more argument.
func (a Args) With(name string, value any) Args {
	extended := Args{name: value}
	maps.Copy(extended, a)
	extended[name] = value
	return extended
}

// JSON is an answer, read as a client would read it, with none of our types.
// A path such as "items.0.text" names a part; -1 is a list's last index, and ""
// is the whole. Asking for a part that is absent or of another type fails the test.
type JSON struct {
	// Text is the answer as it was sent.
	Text string

	t     testing.TB
	value any
	// narrow is value without the context columns of a trace's tables.
	narrow any
}

// ParseJSON reads a text. One that is not JSON, such as a bare word, counts as a string.
func ParseJSON(t testing.TB, text string) JSON {
	parsed := JSON{Text: text, t: t}
	if json.Unmarshal([]byte(text), &parsed.value) != nil {
		parsed.value = text
	}
	parsed.narrow = withoutContext(parsed.value)
	return parsed
}

func (j JSON) find(path string) (any, bool) { return find(j.value, path) }

func find(value any, path string) (any, bool) {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		found := false
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			if index < 0 {
				index += len(parent)
			}
			if found = err == nil && index >= 0 && index < len(parent); found {
				value = parent[index]
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

func part[T any](j JSON, path string) T {
	j.t.Helper()
	value, found := j.find(path)
	typed, ok := value.(T)
	if !found || !ok {
		j.t.Fatalf("no %T at %q in %.3000s", typed, path, j.Text)
	}
	return typed
}

func (j JSON) wrap(value any) JSON {
	return JSON{Text: encode(j.t, value), t: j.t, value: value, narrow: value}
}

func encode(t testing.TB, value any) string {
	t.Helper()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	must(t, encoder.Encode(value))
	return strings.TrimSuffix(text.String(), "\n")
}

// Has reports whether a part is present, even as null.
func (j JSON) Has(path string) bool {
	_, found := j.find(path)
	return found
}

// Get returns a part.
func (j JSON) Get(path string) JSON {
	j.t.Helper()
	value, found := j.find(path)
	if !found {
		j.t.Fatalf("no %q in %.3000s", path, j.Text)
	}
	got := j.wrap(value)
	got.narrow, _ = find(j.narrow, path)
	return got
}

// Str returns a string.
func (j JSON) Str(path string) string { j.t.Helper(); return part[string](j, path) }

// Int returns a number.
func (j JSON) Int(path string) int { j.t.Helper(); return int(part[float64](j, path)) }

// Bool returns a boolean.
func (j JSON) Bool(path string) bool { j.t.Helper(); return part[bool](j, path) }

// List returns the items of a list.
func (j JSON) List(path string) []JSON {
	j.t.Helper()
	items := []JSON{}
	for i, item := range part[[]any](j, path) {
		items = append(items, j.wrap(item))
		items[i].narrow, _ = find(j.narrow, path+"."+strconv.Itoa(i))
	}
	return items
}

// Pluck returns a list of one field from each item of a list that has it.
func (j JSON) Pluck(path, field string) JSON {
	j.t.Helper()
	values := []any{}
	for _, item := range j.List(path) {
		if value, found := item.find(field); found {
			values = append(values, value)
		}
	}
	return j.wrap(values)
}

// Find returns the first item of a list whose field has a value.
func (j JSON) Find(path, field string, value any) JSON {
	j.t.Helper()
	for _, item := range j.List(path) {
		if item.Is(field, value) {
			return item
		}
	}
	j.t.Fatalf("no item of %q has %s = %v in %.3000s", path, field, value, j.Text)
	return JSON{}
}

// Is reports whether a part is present, and equal to the JSON form of a value.
// A trace's rows and columns may be given with all of their context columns, or with none.
func (j JSON) Is(path string, want any) bool {
	j.t.Helper()
	got, found := j.find(path)
	narrow, _ := find(j.narrow, path)
	wanted := ParseJSON(j.t, encode(j.t, want)).value
	return found && (reflect.DeepEqual(got, wanted) || narrow != nil && reflect.DeepEqual(narrow, wanted))
}

// Want checks that a part is equal to the JSON form of a value.
func (j JSON) Want(path string, want any) JSON {
	j.t.Helper()
	if !j.Is(path, want) {
		j.t.Fatalf("%q is %.1000s, want %s, in %.3000s", path, j.Get(path).Text, encode(j.t, want), j.Text)
	}
	return j
}

// WantContains checks that a string, or the JSON text of another part, holds each of some texts.
func (j JSON) WantContains(path string, texts ...string) JSON {
	j.t.Helper()
	got := j.Get(path)
	whole, isString := got.value.(string)
	if !isString {
		whole = got.Text
	}
	for _, text := range texts {
		if !strings.Contains(whole, text) {
			j.t.Fatalf("%q lacks %q in %.3000s", path, text, j.Text)
		}
	}
	return j
}

// WantAbsent checks that a part is not there.
func (j JSON) WantAbsent(path string) JSON {
	j.t.Helper()
	if j.Has(path) {
		j.t.Fatalf("%q should be absent from %.3000s", path, j.Text)
	}
	return j
}

// Decode reads the whole into a Go value.
func (j JSON) Decode(into any) {
	j.t.Helper()
	must(j.t, json.Unmarshal([]byte(j.Text), into))
}
