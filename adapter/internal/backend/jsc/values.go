package jsc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"stepgate/adapter/internal/backend"
)

type remoteObject struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype"`
	ClassName   string          `json:"className"`
	Value       json.RawMessage `json:"value"`
	Description string          `json:"description"`
	ObjectID    string          `json:"objectId"`
	Size        *int            `json:"size"`
	Preview     *preview        `json:"preview"`
}

// plain returns nil for nil.
func (o *remoteObject) plain() *backend.Value {
	if o == nil {
		return nil
	}
	value := &backend.Value{
		Type: o.Type, Subtype: o.Subtype, ClassName: o.ClassName, Value: o.Value,
		Description: sized(o.Description, o.Size), ObjectID: o.ObjectID, Preview: o.Preview.plain(),
	}
	switch {
	case o.Type == "bigint", o.Type == "number" && slices.Contains([]string{"NaN", "Infinity", "-Infinity", "-0"}, o.Description):
		value.Value, value.UnserializableValue = nil, o.Description
	case o.Subtype == "class":
		value.Subtype = ""
	case o.ClassName == "Promise":
		value.Subtype = "promise"
	}
	return value
}

// sized writes a collection as V8 does, such as Map(2).
func sized(description string, size *int) string {
	if size == nil {
		return description
	}
	return fmt.Sprintf("%s(%d)", description, *size)
}

type preview struct {
	Type        string `json:"type"`
	Subtype     string `json:"subtype"`
	Description string `json:"description"`
	Overflow    bool   `json:"overflow"`
	Size        *int   `json:"size"`
	Properties  []struct {
		backend.PreviewProperty
		ValuePreview *preview `json:"valuePreview"`
		IsPrivate    bool     `json:"isPrivate"`
		Internal     bool     `json:"internal"`
	} `json:"properties"`
	Entries []struct{ Key, Value *preview } `json:"entries"`
}

// errorPlaces are the properties in which the runtime keeps where any error was made.
var errorPlaces = []string{"line", "column", "originalLine", "originalColumn", "sourceURL", "stack"}

func (p *preview) plain() *backend.Preview {
	if p == nil {
		return nil
	}
	plain := &backend.Preview{Type: p.Type, Subtype: p.Subtype, Description: sized(p.Description, p.Size), Overflow: p.Overflow && p.Subtype != "error"}
	for _, property := range p.Properties {
		if property.IsPrivate || property.Internal || p.Subtype == "error" && slices.Contains(errorPlaces, property.Name) {
			continue
		}
		if inner := property.ValuePreview; inner != nil {
			property.Value = cmp.Or(property.Value, sized(inner.Description, inner.Size))
		}
		plain.Properties = append(plain.Properties, property.PreviewProperty)
	}
	for _, entry := range p.Entries {
		plain.Entries = append(plain.Entries, struct{ Key, Value *backend.Preview }{entry.Key.plain(), entry.Value.plain()})
	}
	return plain
}

type messageAdded struct {
	Message struct {
		Source     string          `json:"source"`
		Level      string          `json:"level"`
		Type       string          `json:"type"`
		Text       string          `json:"text"`
		Timestamp  float64         `json:"timestamp"`
		Parameters []*remoteObject `json:"parameters"`
		StackTrace *stackTrace     `json:"stackTrace"`
	} `json:"message"`
}

// messageAdded runs on the reader.
func (t *Thread) messageAdded(e *messageAdded) {
	m := &e.Message
	if t.lastConsole = nil; m.Source != "console-api" {
		return
	}
	call := &backend.ConsoleCall{Method: m.Level, Stack: m.StackTrace.frames(), Time: time.UnixMilli(int64(m.Timestamp * 1000))}
	if m.Timestamp == 0 {
		call.Time = time.Now()
	}
	if slices.Contains([]string{"assert", "trace", "endGroup", "clear"}, m.Type) {
		call.Method = m.Type
	}
	for _, argument := range m.Parameters {
		call.Arguments = append(call.Arguments, argument.plain())
	}
	if len(call.Arguments) == 0 && m.Text != "" {
		call.Arguments = []*backend.Value{{Type: "string", Value: json.RawMessage(literal(m.Text))}}
	}
	t.lastConsole = call
	t.emit(call)
}
