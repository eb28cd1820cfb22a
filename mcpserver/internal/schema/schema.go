// Package schema derives a tool's input schema from a Go type, and holds
// arguments to it, forgiving the slips that models often make.
//
// Beside json, a field may have these tags:
//
//	desc    what the argument means
//	enum    the allowed strings, separated by commas
//	min     the least number, or the least length of a string; an integer's is 1 by default
//	max     the greatest number
//	items   the least length of a list
//	schema  "hidden": accepted but not listed; "brief": an object listed without its fields;
//	        "calls": an object that holds the arguments of other tools, under their names
//
// On a list, enum, min and max describe the elements. A list type with its own
// UnmarshalJSON also takes a single element.
package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
)

// The values of Node.Type.
const (
	Object  = "object"
	Array   = "array"
	String  = "string"
	Integer = "integer"
	Number  = "number"
	Boolean = "boolean"
)

// Node describes one value.
type Node struct {
	// Type is empty where any value will do.
	Type        string
	Description string
	Enum        []string
	// Fields is set for a struct, and Element for a list or a map.
	Fields  []Field
	Element *Node
	// OneOrMany lets a single element stand for a list.
	OneOrMany bool

	minimum, maximum *float64
	minItems         int
	target           bool
	brief, calls     bool
}

// Field is a named member of an object.
type Field struct {
	Name     string
	Required bool
	Hidden   bool
	*Node
}

// For describes the JSON form of a type. It panics on a type or a tag that it
// cannot describe, which is a mistake in a declaration.
func For(t reflect.Type) *Node { return describe(t, "") }

func describe(t reflect.Type, tag reflect.StructTag) *Node {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Interface || t == reflect.TypeFor[json.RawMessage]() {
		return &Node{}
	}
	switch t.Kind() {
	case reflect.Struct:
		return &Node{Type: Object, Fields: fieldsOf(t), brief: tag.Get("schema") == "brief"}
	case reflect.Map:
		return &Node{Type: Object, Element: describe(t.Elem(), tag), calls: tag.Get("schema") == "calls"}
	case reflect.Slice:
		list := &Node{Type: Array, Element: describe(t.Elem(), tag)}
		list.OneOrMany = reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
		if least := bound(tag, "items"); least != nil {
			list.minItems = int(*least)
		}
		return list
	default:
		return describeScalar(t, tag)
	}
}

func describeScalar(t reflect.Type, tag reflect.StructTag) *Node {
	node := &Node{minimum: bound(tag, "min"), maximum: bound(tag, "max")}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		node.Type = Boolean
	case t.Kind() == reflect.String:
		node.Type, node.target = String, t == reflect.TypeFor[protocol.TargetID]()
		if values := tag.Get("enum"); values != "" {
			node.Enum = strings.Split(values, ",")
		}
	case zero.CanInt() || zero.CanUint():
		node.Type = Integer
		if node.minimum == nil {
			node.minimum = new(1.0)
		}
	case zero.CanFloat():
		node.Type = Number
	default:
		panic(fmt.Sprintf("schema: %s has no JSON form", t))
	}
	return node
}

func bound(tag reflect.StructTag, key string) *float64 {
	text, found := tag.Lookup(key)
	if !found {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("schema: %s in `%s` is not a number", key, tag))
	}
	return &value
}

// fieldsOf flattens embedded structs. As in encoding/json, a struct's own
// field wins over an embedded one of the same name.
func fieldsOf(t reflect.Type) []Field {
	fields := []Field{}
	at := map[string]int{}
	add := func(field Field, own bool) {
		if i, taken := at[field.Name]; !taken {
			at[field.Name] = len(fields)
			fields = append(fields, field)
		} else if own {
			fields[i] = field
		}
	}
	for member := range t.Fields() {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		hidden := member.Tag.Get("schema") == "hidden"
		if name == "" && member.Anonymous {
			for _, field := range For(member.Type).Fields {
				field.Hidden = field.Hidden || hidden
				add(field, false)
			}
		} else if name != "" && name != "-" {
			node := describe(member.Type, member.Tag)
			node.Description = member.Tag.Get("desc")
			add(Field{Name: name, Required: !strings.Contains(options, "omit"), Hidden: hidden, Node: node}, true)
		}
	}
	return fields
}

// Field returns the field of that name, if the node has one.
func (n *Node) Field(name string) (Field, bool) {
	for _, field := range n.Fields {
		if field.Name == name {
			return field, true
		}
	}
	return Field{}, false
}
