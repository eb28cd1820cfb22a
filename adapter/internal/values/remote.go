package values

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
)

// These repeat the helper's bounds, for values that arrive without its help.
const (
	previewChars = 200
	memberChars  = 1000
	wholeChars   = 10000
)

// Preview writes a value from what the runtime sent with it, and asks the debuggee nothing.
func Preview(object *backend.Value) string {
	switch {
	case object == nil:
		return "undefined"
	case object.Type == "string":
		return Truncate(Literal(stringOf(object)), previewChars)
	case object.Subtype == "error":
		message, _, _ := strings.Cut(errorText(object), "\n    at ")
		return Truncate(message, previewChars)
	case object.Preview != nil:
		return Truncate(membersPreview(object.Preview), previewChars)
	case object.Subtype == "null":
		return "null"
	default:
		return Truncate(cmp.Or(object.UnserializableValue, object.Description, string(object.Value), object.Type), previewChars)
	}
}

// errorText returns an error's stack. A realm that hides stacks leaves the runtime's description empty.
func errorText(object *backend.Value) string {
	if object.Description != "" {
		return object.Description
	}
	name := cmp.Or(object.ClassName, "Error")
	if object.Preview != nil {
		for _, property := range object.Preview.Properties {
			if property.Name == "message" && property.Value != "" {
				return name + ": " + property.Value
			}
		}
	}
	return name
}

// ErrorText returns an error with its stack, and then its ErrorFields.
func ErrorText(object *backend.Value) string {
	return strings.TrimSuffix(errorText(object)+"\n"+ErrorFields(object), "\n")
}

// ErrorFields returns an error's cause and fields in braces, as far as the runtime sent them, or "".
func ErrorFields(object *backend.Value) string {
	if object.Subtype != "error" || object.Preview == nil {
		return ""
	}
	var fields []string
	for _, property := range object.Preview.Properties {
		if !slices.Contains([]string{"stack", "message", "name"}, property.Name) {
			fields = append(fields, property.Name+": "+propertyPreview(property))
		}
	}
	if len(fields) == 0 {
		return ""
	}
	if object.Preview.Overflow {
		fields = append(fields, "…")
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func stringOf(object *backend.Value) string {
	var text string
	_ = json.Unmarshal(object.Value, &text) // What is no string has no text.
	return text
}

func membersPreview(preview *backend.Preview) string {
	isList := preview.Subtype == "array" || preview.Subtype == "typedarray"
	var members []string
	switch preview.Subtype {
	case "map", "set", "weakmap", "weakset", "iterator":
		for _, entry := range preview.Entries {
			text := entryPreview(entry.Value)
			if entry.Key != nil {
				text = entryPreview(entry.Key) + " => " + text
			}
			members = append(members, text)
		}
	case "", "array", "typedarray", "promise", "proxy":
		for _, property := range preview.Properties {
			switch {
			case isList && strings.Trim(property.Name, "0123456789") == "":
				members = append(members, propertyPreview(property))
			case preview.Subtype != "typedarray":
				members = append(members, property.Name+": "+propertyPreview(property))
			}
		}
	default:
		return preview.Description
	}
	// The runtime sends nothing of what a Headers or a FormData holds, or of a class that has only getters.
	if preview.Overflow || len(members) == 0 && preview.Subtype == "" && preview.Description != "Object" {
		members = append(members, "…")
	}
	lead := preview.Description + " "
	if preview.Description == "Object" || strings.HasPrefix(lead, "Array(") {
		lead = ""
	}
	if isList {
		return lead + "[" + strings.Join(members, ", ") + "]"
	}
	return lead + "{" + strings.Join(members, ", ") + "}"
}

func entryPreview(preview *backend.Preview) string {
	if preview == nil {
		return "undefined"
	}
	return propertyPreview(backend.PreviewProperty{Type: preview.Type, Value: preview.Description})
}

func propertyPreview(property backend.PreviewProperty) string {
	switch property.Type {
	case "string":
		return Literal(property.Value)
	case "function":
		return "ƒ ()"
	case "accessor":
		return "(...)"
	default:
		// An error's description goes on with its stack.
		line, _, _ := strings.Cut(property.Value, "\n")
		return line
	}
}

// primitiveAnswer answers for the helper, about a value that the runtime has sent whole.
func primitiveAnswer(object *backend.Value, q question) answer {
	if object == nil {
		object = &backend.Value{Type: "undefined"}
	}
	it := item{Type: cmp.Or(object.Subtype, object.Type), Preview: Preview(object)}
	switch {
	case it.Type == "string":
		chars := memberChars
		if q.Whole {
			chars = wholeChars
		}
		text := stringOf(object)
		kept := Truncate(text, chars)
		it.JSON, it.Cut = []byte(Literal(kept)), kept != text
	case it.Type == "null", it.Preview == "-0":
		it.JSON = []byte(it.Preview)
	case object.UnserializableValue != "":
		it.JSON = []byte(`{"$` + it.Type + `":` + Literal(it.Preview) + `}`)
	case len(object.Value) > 0:
		it.JSON = []byte(object.Value)
	}
	if q.Op != "thrown" {
		return answer{Value: it}
	}
	return answer{Value: it, Threw: true, Message: Truncate(cmp.Or(consoleArgument(object), it.Preview), memberChars)}
}
