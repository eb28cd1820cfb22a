package schema

import (
	"bytes"
	"encoding/json"
)

// document is a JSON Schema with no more keywords than a model needs. It has
// no additionalProperties:false, since unknown arguments only draw a warning.
// Type is never a list, for which Gemini refuses every tool. Null passes for any absent argument all the same.
type document struct {
	Type                 string     `json:"type,omitempty"`
	AnyOf                []document `json:"anyOf,omitempty"`
	Description          string     `json:"description,omitempty"`
	Enum                 []string   `json:"enum,omitempty"`
	Minimum              *float64   `json:"minimum,omitempty"`
	Maximum              *float64   `json:"maximum,omitempty"`
	MinLength            *float64   `json:"minLength,omitempty"`
	MinItems             int        `json:"minItems,omitempty"`
	Items                *Node      `json:"items,omitempty"`
	AdditionalProperties *Node      `json:"additionalProperties,omitempty"`
	Properties           properties `json:"properties,omitzero"`
	Required             []string   `json:"required,omitempty"`
}

// MarshalJSON gives the node as a JSON Schema.
func (n *Node) MarshalJSON() ([]byte, error) { return json.Marshal(n.document()) }

func (n *Node) document() document {
	doc := document{Type: n.Type, Description: n.Description, Enum: n.Enum}
	switch {
	case n.OneOrMany:
		doc.Type, doc.AnyOf = "", []document{n.Element.document(), {Type: Array, Items: n.Element}}
	case n.Type == String:
		doc.MinLength = n.minimum
	case n.Type == Array:
		doc.Items, doc.MinItems = n.Element, n.minItems
	case n.Type != Object:
		doc.Minimum, doc.Maximum = n.minimum, n.maximum
	case n.calls:
	case n.Element != nil:
		doc.AdditionalProperties = n.Element
	case !n.brief:
		doc.Properties = n.Fields
		for _, field := range n.Fields {
			if field.Required {
				doc.Required = append(doc.Required, field.Name)
			}
		}
	}
	return doc
}

// properties keeps fields in the order of their declaration, which puts what matters first.
type properties []Field

func (p properties) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, field := range p {
		if field.Hidden {
			continue
		}
		member, err := json.Marshal(map[string]*Node{field.Name: field.Node})
		if err != nil {
			return nil, err
		}
		members = append(members, member[1:len(member)-1])
	}
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}'), nil
}
