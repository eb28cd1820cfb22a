package mcpserver

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"stepgate/adapter/protocol"
	"stepgate/mcpserver/internal/schema"
)

// Tool is one MCP tool. Make it with NewTool.
type Tool struct {
	Name string
	// Effect is the least that a call needs to be allowed.
	Effect protocol.Effect

	description string
	hint        hint
	// exact keeps warnings and notices out of the result's object.
	exact bool
	// input is built at first need, so that the server starts at once.
	input func() *schema.Node
	// run takes arguments that input has checked.
	run func(context.Context, *Server, json.RawMessage) (Answer, error)

	// These serve the reference alone.
	chapter string
	needs   protocol.Needs
	output  reflect.Type
	word    string
}

// NewTool makes a tool whose input schema is derived from In, by the tags that package protocol describes.
// If run fails with a *protocol.Error, that is shown with its code, and any other error as internal_error.
func NewTool[In any](name string, effect protocol.Effect, description string, run func(context.Context, *Server, In) (Answer, error)) Tool {
	return newTool(name, effect, description, func(ctx context.Context, s *Server, in In, _ json.RawMessage) (Answer, error) {
		return run(ctx, s, in)
	})
}

// newTool also gives run the arguments as JSON.
func newTool[In any](name string, effect protocol.Effect, description string, run func(context.Context, *Server, In, json.RawMessage) (Answer, error)) Tool {
	tool := Tool{
		Name: name, Effect: effect, description: description, hint: hintFor(effect),
		input: sync.OnceValue(func() *schema.Node { return schema.For(reflect.TypeFor[In]()) }),
		run: func(ctx context.Context, s *Server, arguments json.RawMessage) (Answer, error) {
			var in In
			if err := json.Unmarshal(arguments, &in); err != nil {
				return s.invalid(name, err.Error()), nil
			}
			return run(ctx, s, in, arguments)
		},
	}
	if _, escalates := any((*In)(nil)).(protocol.Escalating); escalates {
		// Clients run a read-only tool without asking, whatever its arguments.
		tool.hint = max(tool.hint, changing)
	}
	return tool
}

// hint is what a client is told of a tool's consequences.
type hint int

const (
	readOnly hint = iota
	changing
	destructive
)

func hintFor(effect protocol.Effect) hint {
	switch effect {
	case protocol.Observe:
		return readOnly
	case protocol.Act:
		return changing
	default:
		return destructive
	}
}

// Description returns what a model is told of the tool.
func (t Tool) Description() string { return t.description }

// Changing marks a tool that every mode allows, but that is not read-only.
func (t Tool) Changing() Tool {
	t.hint = changing
	return t
}

// Destructive marks a tool that can end a program or lose its data, whatever its Effect.
func (t Tool) Destructive() Tool {
	t.hint = destructive
	return t
}

// Exact marks a tool whose result object may gain no field. A warning then follows in a block of its own.
func (t Tool) Exact() Tool {
	t.exact = true
	return t
}

func (t Tool) listing() *mcp.Tool {
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: t.hint == readOnly}
	if t.hint != readOnly {
		annotations.DestructiveHint = new(t.hint == destructive)
	}
	return &mcp.Tool{Name: t.Name, Description: t.description, InputSchema: t.input(), Annotations: annotations}
}

// ToolSet is a group of tools that are served together.
type ToolSet struct {
	// Instructions tell a model how to begin.
	Instructions string
	Tools        []Tool
	// InvalidPrefix starts the answer to a schema violation or an unknown tool.
	InvalidPrefix string
	// Logging declares that capability, for Server.Notify.
	Logging bool
	// Close, if set, is called by Server.Close.
	Close func()

	// leftOut holds the default tools that a smaller set lacks. Those for a page can still be steps of a trigger.
	leftOut map[string]Tool
}
