package protocol

import "encoding/json"

// Requests that read a program's state.
var (
	GetCallStack        = Command[CallStackArgs, List[Frame]]{Name: "get_call_stack", Effect: Observe, Needs: NeedsPause}
	GetScope            = Command[GetScopeArgs, Scope]{Name: "get_scope", Effect: Observe, Needs: NeedsPause}
	Evaluate            = Command[EvaluateArgs, Evaluated]{Name: "evaluate", Effect: RunCode, Needs: NeedsRunning}
	GetObjectProperties = Command[PropertiesArgs, Properties]{Name: "get_object_properties", Effect: Observe, Needs: NeedsRunning}
)

// CallStackArgs pages GetCallStack.
type CallStackArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
	InTarget
	InSession
}

// Item is a variable or a property.
type Item struct {
	Name string `json:"name"`
	Brief
	ObjectID   string   `json:"objectId,omitempty"`
	SessionID  TargetID `json:"session_id"`
	Writable   *bool    `json:"writable,omitempty"`
	Enumerable bool     `json:"enumerable"`
}

// Properties is a page of variables or properties.
type Properties struct {
	SessionID TargetID `json:"session_id"`
	Items     []Item   `json:"items"`
	Truncated bool     `json:"truncated"`
	Note      string   `json:"note,omitempty"`
}

// GetScopeArgs names a scope. Without a type, the frame's blocks and locals are merged.
type GetScopeArgs struct {
	FrameIndex int    `json:"frame_index,omitempty" min:"0"`
	ScopeType  string `json:"scope_type,omitempty" enum:"local,closure,global,block,catch,with,script,eval,module"`
	MaxProps   int    `json:"max_props,omitempty" desc:"Default 50"`
	Offset     int    `json:"offset,omitempty" min:"0"`
	InTarget
	InSession
}

// Scope is the result of GetScope.
type Scope struct {
	FrameIndex       int      `json:"frame_index"`
	ScopeType        string   `json:"scope_type"`
	MergedScopeTypes []string `json:"merged_scope_types,omitempty"`
	Properties
}

// EvaluateArgs are the arguments of Evaluate.
type EvaluateArgs struct {
	Expression    string `json:"expression"`
	File          string `json:"file,omitempty" desc:"Read this module's top-level variables; needs no pause"`
	FrameIndex    *int   `json:"frame_index,omitempty" min:"0"`
	ReturnByValue bool   `json:"return_by_value,omitempty"`
	TimeoutMS     int    `json:"timeout_ms,omitempty"`
	InTarget
	InSession
}

// FileName implements FileNaming.
func (a EvaluateArgs) FileName() string { return a.File }

// Evaluated is a value, a throw, or the interruption that came before either.
type Evaluated struct {
	// Session is set where File chose it among several.
	Session string          `json:"session,omitempty"`
	Type    string          `json:"type,omitempty"`
	Preview string          `json:"preview,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	// Error is set when the expression threw, with Message.
	Error     bool     `json:"error,omitempty"`
	Message   string   `json:"message,omitempty"`
	ObjectID  string   `json:"object_id,omitempty"`
	SessionID TargetID `json:"session_id"`
	Note      string   `json:"note,omitempty"`
	Interruption
}

// PropertiesArgs names an object.
type PropertiesArgs struct {
	ObjectID string `json:"object_id"`
	OwnOnly  *bool  `json:"own_only,omitempty" desc:"Default true"`
	MaxProps int    `json:"max_props,omitempty" desc:"Default 50"`
	Offset   int    `json:"offset,omitempty" min:"0"`
	InTarget
	InSession
}
