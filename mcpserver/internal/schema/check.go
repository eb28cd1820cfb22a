package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
)

const (
	// Larger integers are not exact in a JavaScript client.
	maxInteger = 1<<53 - 1
	// An answer names this many slips of a kind, whatever the size of the input.
	maxReports = 8
)

var sessionName = regexp.MustCompile(`^(` + string(protocol.KindNode) + `|` + string(protocol.KindBrowser) + `)_\d+$`)

// Check holds arguments to the node. It returns them as the node's Go type can
// decode them: "3" and "true" have become 3 and true, and nulls and unknown
// names are gone. The warnings, which name what was unknown, come with an error too.
func (n *Node) Check(arguments json.RawMessage) (clean json.RawMessage, warnings []string, err error) {
	return n.CheckWith(arguments, func(string) *Node { return nil })
}

// CheckWith is Check for arguments that may hold those of other tools. inputOf returns nil for an unknown one.
func (n *Node) CheckWith(arguments json.RawMessage, inputOf func(tool string) *Node) (clean json.RawMessage, warnings []string, err error) {
	var value any
	if len(bytes.TrimSpace(arguments)) > 0 {
		if value, err = decode(arguments); err != nil {
			return nil, nil, fmt.Errorf("the arguments are not JSON: %w", err)
		}
	}
	if value == nil {
		value = map[string]any{}
	}
	c := checker{inputOf: inputOf}
	value = c.check(n, value, "")
	if len(c.problems) > 0 {
		return nil, c.warnings, errors.New(strings.Join(c.problems, "; "))
	}
	clean, err = json.Marshal(value)
	return clean, c.warnings, err
}

func decode(text []byte) (any, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

type checker struct {
	problems, warnings []string
	inputOf            func(tool string) *Node
}

func report(reports *[]string, text string) {
	if len(*reports) < maxReports {
		*reports = append(*reports, text)
	} else if len(*reports) == maxReports {
		*reports = append(*reports, "and more")
	}
}

func (c *checker) refuse(path, want string, got any) {
	if path == "" {
		path = "the arguments"
	}
	shown, _ := json.Marshal(got) // It was decoded from JSON.
	report(&c.problems, fmt.Sprintf("%.80s must be %s, not %.80s", path, want, shown))
}

func (c *checker) check(n *Node, value any, path string) any {
	switch n.Type {
	case Object:
		return c.object(n, unquoted(value, "{"), path)
	case Array:
		return c.list(n, value, path)
	case String:
		c.text(n, value, path)
	case Integer, Number:
		return c.number(n, value, path)
	case Boolean:
		if value == "true" || value == "false" {
			return value == "true"
		}
		if _, ok := value.(bool); !ok {
			c.refuse(path, "true or false", value)
		}
	}
	return value
}

// unquoted undoes a common slip of models: a list or an object sent as its JSON text.
func unquoted(value any, opening string) any {
	if text, ok := value.(string); ok && strings.HasPrefix(text, opening) && json.Valid([]byte(text)) {
		value, _ = decode([]byte(text)) // It is valid.
	}
	return value
}

func (c *checker) object(n *Node, value any, path string) any {
	members, ok := value.(map[string]any)
	if !ok {
		c.refuse(path, "an object", value)
		return nil
	}
	if path != "" {
		path += "."
	}
	clean := make(map[string]any, len(members))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		field, known := n.Field(name)
		_, isObject := members[name].(map[string]any)
		switch {
		case n.calls && isObject && c.inputOf(name) != nil:
			clean[name] = c.check(c.inputOf(name), members[name], path+name)
		case n.Element != nil:
			clean[name] = c.check(n.Element, members[name], path+name)
		case !known:
			report(&c.warnings, n.unknown(path, name))
		case members[name] != nil:
			clean[name] = c.check(field.Node, members[name], path+name)
		}
	}
	for _, field := range n.Fields {
		if field.Required && members[field.Name] == nil {
			report(&c.problems, path+field.Name+" is required")
		}
	}
	return clean
}

func (n *Node) unknown(path, name string) string {
	warning := fmt.Sprintf("unknown argument %.80q was ignored", path+name)
	names := make([]string, len(n.Fields))
	for i, field := range n.Fields {
		names[i] = field.Name
	}
	if len(names) == 0 {
		return warning
	}
	return fmt.Sprintf("%s (nearest known: %q)", warning, path+Nearest(name, names))
}

func (c *checker) list(n *Node, value any, path string) any {
	if _, many := value.([]any); n.OneOrMany && !many {
		value = []any{value}
	}
	elements, ok := unquoted(value, "[").([]any)
	if !ok {
		c.refuse(path, "a list", value)
		return nil
	}
	if len(elements) < n.minItems {
		c.refuse(path, fmt.Sprintf("a list of at least %d", n.minItems), value)
	}
	for i, element := range elements {
		elements[i] = c.check(n.Element, element, fmt.Sprintf("%s[%d]", path, i))
	}
	return elements
}

func (c *checker) text(n *Node, value any, path string) {
	text, ok := value.(string)
	switch {
	case n.Enum != nil && !slices.Contains(n.Enum, text):
		c.refuse(path, "one of "+strings.Join(n.Enum, ", "), value)
	case !ok:
		c.refuse(path, "a string", value)
	case n.minimum != nil && len(text) < int(*n.minimum):
		c.refuse(path, fmt.Sprintf("a string of length %d or more", int(*n.minimum)), value)
	case n.target && sessionName.MatchString(text):
		report(&c.problems, fmt.Sprintf("%s names a worker, iframe or child process; %.80q is a session, so pass it as session", path, text))
	}
}

func (c *checker) number(n *Node, value any, path string) any {
	var text string
	switch value := value.(type) {
	case json.Number:
		text = value.String()
	case string:
		text = strings.TrimSpace(value)
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case n.Type == Integer && (err != nil || number != math.Trunc(number) || math.Abs(number) > maxInteger):
		c.refuse(path, "an integer", value)
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		c.refuse(path, "a number", value)
	case n.minimum != nil && number < *n.minimum:
		c.refuse(path, fmt.Sprintf("at least %v", *n.minimum), value)
	case n.maximum != nil && number > *n.maximum:
		c.refuse(path, fmt.Sprintf("at most %v", *n.maximum), value)
	case n.Type == Integer:
		return int64(number)
	}
	return number
}
