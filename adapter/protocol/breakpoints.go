package protocol

// Requests about breakpoints. Each client sees and changes only its own.
var (
	SetBreakpoint        = Command[SetBreakpointArgs, BreakpointSet]{Name: "set_breakpoint", Effect: Act, Needs: NeedsRunning}
	RemoveBreakpoint     = Command[RemoveBreakpointArgs, None]{Name: "remove_breakpoint", Effect: Act, Needs: NeedsSession}
	ListBreakpoints      = Command[ListBreakpointsArgs, List[Breakpoint]]{Name: "list_breakpoints", Effect: Observe, Needs: NeedsSession}
	SetPauseOnExceptions = Command[PauseOnExceptionsArgs, PauseOnExceptions]{Name: "set_pause_on_exceptions", Effect: Act, Needs: NeedsRunning}
)

// BreakpointSpec asks for a breakpoint, or with LogMessage for a logpoint.
type BreakpointSpec struct {
	File         string `json:"file" desc:"Original source: a path, or the end of one"`
	Line         int    `json:"line"`
	Column       int    `json:"column,omitempty" min:"0"`
	Condition    string `json:"condition,omitempty"`
	HitCondition string `json:"hit_condition,omitempty" desc:"5, >=5 or %5"`
	LogMessage   string `json:"log_message,omitempty" desc:"Log 'text {expr}' and never pause"`
}

// Effect implements Escalating: conditions and log messages run code.
func (b BreakpointSpec) Effect() Effect {
	if b.Condition != "" || b.LogMessage != "" {
		return RunCode
	}
	return Act
}

// SetBreakpointArgs are the arguments of SetBreakpoint.
type SetBreakpointArgs struct {
	BreakpointSpec
	InSession
}

// FileName implements FileNaming.
func (a SetBreakpointArgs) FileName() string { return a.File }

// Binding says where a breakpoint took effect, or why it has not.
type Binding struct {
	ResolvedLocations []Location `json:"resolved_locations"`
	BindingCount      int        `json:"binding_count"`
	// Verified is true only once V8 has resolved a location.
	Verified bool `json:"verified"`
	// Message is the reason when Verified is false.
	Message string `json:"message,omitempty"`
	// Warning says that the breakpoint moved, or that the build is stale.
	Warning string `json:"warning,omitempty"`
}

// RootTarget stands for a session's root in BreakpointSet.SessionsBound.
const RootTarget = "__root__"

// BreakpointSet is the result of SetBreakpoint.
type BreakpointSet struct {
	ID        string   `json:"id"`
	Requested Location `json:"requested"`
	Binding
	SessionsBound []string `json:"sessions_bound"`
	// Status is "set" or "already-set".
	Status string `json:"status"`
	// Session is set where several are open, and Also lists the others that know the file.
	Session string           `json:"session,omitempty"`
	Also    []BreakpointCopy `json:"also,omitempty"`
}

// BreakpointCopy is what SetBreakpoint did in a further session. It has an ID or an Error.
type BreakpointCopy struct {
	Session  string `json:"session"`
	ID       string `json:"id,omitempty"`
	Verified bool   `json:"verified"`
	Error    string `json:"error,omitempty"`
}

// RemoveBreakpointArgs names a breakpoint.
type RemoveBreakpointArgs struct {
	ID string `json:"id"`
	InSession
}

// ListBreakpointsArgs pages ListBreakpoints.
type ListBreakpointsArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
	InSession
}

// Breakpoint describes a breakpoint and what has happened at it.
type Breakpoint struct {
	ID string `json:"id"`
	// Session is set in a list that covers several.
	Session string `json:"session,omitempty"`
	Location
	Condition    string `json:"condition,omitempty"`
	HitCondition string `json:"hit_condition,omitempty"`
	LogMessage   string `json:"log_message,omitempty"`
	Binding
	// Hits counts the times that it paused or logged.
	Hits      int    `json:"hits"`
	LastError string `json:"last_error,omitempty"`
	// OtherColumns is where the line has code of other functions, which the breakpoint does not watch. It is given while there is no hit.
	OtherColumns []int `json:"other_columns,omitempty"`
}

// PauseOnExceptionsArgs are the arguments of SetPauseOnExceptions.
type PauseOnExceptionsArgs struct {
	State string `json:"state" enum:"none,uncaught,all"`
	InSession
}

// PauseOnExceptions is the result of SetPauseOnExceptions.
type PauseOnExceptions struct {
	State           string          `json:"state"`
	SessionsApplied int             `json:"sessions_applied"`
	Failures        []TargetFailure `json:"failures"`
}

// TargetFailure is an error in one target of a session.
type TargetFailure struct {
	SID   string `json:"sid"`
	Error string `json:"error"`
}
