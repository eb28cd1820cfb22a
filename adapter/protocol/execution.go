package protocol

import "encoding/json"

// Requests that stop, step and resume. Where several targets are paused, they
// address the one that was last stepped, else the one that paused first.
var (
	WaitForPause = Command[WaitArgs, AwaitedPause]{Name: "wait_for_pause", Effect: Observe}
	Resume       = Command[ResumeArgs, None]{Name: "resume", Effect: Act, Needs: NeedsPause}
	StepOver     = Command[StepArgs, Stepped]{Name: "step_over", Effect: Act, Needs: NeedsPause}
	StepInto     = Command[StepArgs, Stepped]{Name: "step_into", Effect: Act, Needs: NeedsPause}
	StepOut      = Command[StepArgs, Stepped]{Name: "step_out", Effect: Act, Needs: NeedsPause}
	RequestPause = Command[RequestPauseArgs, PauseRequested]{Name: "pause", Effect: Act, Needs: NeedsRunning}
)

// Pause describes a stopped target.
type Pause struct {
	// Reason and Data are CDP's own: a breakpoint is "other", a throw "exception".
	Reason           string          `json:"reason"`
	HitBreakpointIDs []string        `json:"hit_breakpoint_ids"`
	SessionID        TargetID        `json:"session_id"`
	Data             json.RawMessage `json:"data"`
	// PauseID can be given to a step, which then fails if the program has moved on.
	PauseID int `json:"pause_id"`
	// CallStack keeps the top frame and the project's own; HiddenFrames counts the rest.
	CallStack    []PausedFrame `json:"call_stack"`
	HiddenFrames int           `json:"hidden_frames"`
	// Source is the paused line, marked with ">", and two on either side.
	Source string `json:"source,omitempty"`
	// Locals maps the top frame's variables to their previews.
	Locals        map[string]string `json:"locals"`
	OmittedLocals int               `json:"omitted_locals,omitempty"`
	ReturnValue   string            `json:"return_value,omitempty"`
	Exception     *Exception        `json:"exception,omitempty"`
	Note          string            `json:"note,omitempty"`
}

// Exception is the value whose throw caused a pause.
type Exception struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Details previews an error's cause and fields.
	Details string `json:"details,omitempty"`
	// Stack is in original coordinates.
	Stack    string `json:"stack,omitempty"`
	Uncaught bool   `json:"uncaught"`
	ObjectID string `json:"object_id,omitempty"`
}

// Frame is one entry of a call stack. Without a map, its Location is the generated one.
type Frame struct {
	Index        int      `json:"index"`
	FrameID      string   `json:"frame_id"`
	SessionID    TargetID `json:"session_id"`
	FunctionName string   `json:"function_name"`
	Location
	JSURL      string   `json:"js_url,omitempty"`
	JSLine     int      `json:"js_line"`
	ScopeTypes []string `json:"scope_types"`
	// Async marks a frame from before an await, a timer or a callback. It has no scopes.
	Async bool `json:"async,omitempty"`
}

// PausedFrame is a Frame as a Pause shows it.
type PausedFrame struct {
	Frame
	JSColumn int    `json:"js_column"`
	This     *Brief `json:"this"`
}

// Brief is a value's type and preview.
type Brief struct {
	Type    string `json:"type"`
	Preview string `json:"preview"`
}

// WaitArgs are the arguments of WaitForPause.
type WaitArgs struct {
	TimeoutMS int `json:"timeout_ms,omitempty" desc:"Default 30000"`
	InSession
}

// AwaitedPause is a pause and the session that it is in.
type AwaitedPause struct {
	Session string   `json:"session"`
	Label   Nullable `json:"label"`
	Pause
}

// ResumeArgs are the arguments of Resume.
type ResumeArgs struct {
	InTarget
	InSession
}

// StepArgs are the arguments of the three steps.
type StepArgs struct {
	TimeoutMS int `json:"timeout_ms,omitempty"`
	PauseID   int `json:"pause_id,omitempty" desc:"Fail if no longer at this pause"`
	InTarget
	InSession
}

// Stepped is the pause at which a step ended, or the reason that there was none.
type Stepped struct {
	Paused bool `json:"paused"`
	*Pause
	Message string `json:"message,omitempty"`
}

// RequestPauseArgs are the arguments of RequestPause.
type RequestPauseArgs struct {
	InTarget
	InSession
}

// PauseRequested is the result of RequestPause, which does not wait.
type PauseRequested struct {
	PausedSession TargetID `json:"paused_session"`
	Message       string   `json:"message,omitempty"`
}

// Interruption is embedded in the result of an action that runs the program's
// code. The action returns at once when that code pauses or opens a dialog.
type Interruption struct {
	// PausedSession is set when the pause is in a Node session, such as the page's server.
	PausedSession string  `json:"paused_session,omitempty"`
	Pause         *Pause  `json:"pause,omitempty"`
	Dialog        *Dialog `json:"dialog,omitempty"`
}

// Dialog is an open alert, confirm, prompt or beforeunload dialog.
type Dialog struct {
	Type          string `json:"type"`
	Message       string `json:"message"`
	DefaultPrompt string `json:"default_prompt,omitempty"`
}
