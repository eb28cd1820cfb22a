package v8

import (
	"cmp"

	"stepgate/adapter/internal/backend"
)

// The fields of these types have tags because a program waits while they are
// decoded, and a name that matches only without its case is found more slowly.

type location struct {
	ScriptID string `json:"scriptId"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

func (l location) plain() backend.Location {
	return backend.Location{ScriptID: l.ScriptID, At: backend.Position{Line: l.Line, Column: l.Column}}
}

type callFrame struct {
	CallFrameID      string   `json:"callFrameId"`
	FunctionName     string   `json:"functionName"`
	FunctionLocation location `json:"functionLocation"`
	Location         location `json:"location"`
	ScopeChain       []struct {
		Type          string         `json:"type"`
		Name          string         `json:"name"`
		Object        *backend.Value `json:"object"`
		StartLocation location       `json:"startLocation"`
		EndLocation   location       `json:"endLocation"`
	} `json:"scopeChain"`
	This           *backend.Value `json:"this"`
	ReturnValue    *backend.Value `json:"returnValue"`
	CanBeRestarted bool           `json:"canBeRestarted"`
}

func (f *callFrame) plain() backend.Frame {
	frame := backend.Frame{
		ID: f.CallFrameID, Context: contextOf(f.CallFrameID), Function: f.FunctionName,
		Location: f.Location.plain(), Definition: f.FunctionLocation.plain(),
		Scopes: make([]backend.Scope, len(f.ScopeChain)), This: f.This, Returned: f.ReturnValue, CanRestart: f.CanBeRestarted,
	}
	for i, scope := range f.ScopeChain {
		frame.Scopes[i] = backend.Scope{Type: scope.Type, Name: scope.Name, Object: scope.Object, Start: scope.StartLocation.plain().At, End: scope.EndLocation.plain().At}
	}
	return frame
}

type stackFrame struct {
	location
	FunctionName string `json:"functionName"`
	URL          string `json:"url"`
}

// StackTrace is a recorded stack as CDP sends it, in any domain.
type StackTrace struct {
	Description string       `json:"description"`
	CallFrames  []stackFrame `json:"callFrames"`
	Parent      *StackTrace  `json:"parent"`
}

// Frames returns the stack with its async parents, innermost first. The receiver may be nil.
func (s *StackTrace) Frames() []backend.StackFrame { return s.appendTo(nil, false) }

func (s *StackTrace) appendTo(frames []backend.StackFrame, async bool) []backend.StackFrame {
	for ; s != nil; s, async = s.Parent, true {
		for i, call := range s.CallFrames {
			frame := backend.StackFrame{Function: call.FunctionName, URL: call.URL, Location: call.plain()}
			if async && i == 0 {
				frame.Boundary = cmp.Or(s.Description, "async")
			}
			frames = append(frames, frame)
		}
	}
	return frames
}
