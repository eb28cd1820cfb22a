package protocol

// Requests that open, list and close sessions.
var (
	LaunchNode    = Command[LaunchNodeArgs, LaunchedNode]{Name: "launch_node", Effect: RunCode}
	AttachNode    = Command[AttachNodeArgs, Opened]{Name: "attach_node", Effect: Observe}
	CloseSession  = Command[InSession, Closed]{Name: "close_session", Effect: Observe}
	ListSessions  = Command[None, SessionList]{Name: "list_sessions", Effect: Observe}
	ListProcesses = Command[None, ProcessList]{Name: "list_processes", Effect: Observe}
	ListTargets   = Command[InSession, List[Target]]{Name: "list_targets", Effect: Observe, Needs: NeedsRunning}
)

// Kind tells a browser session from a Node one.
type Kind string

// The kinds of session. Each is also the prefix of its sessions' ids.
const (
	KindNode    Kind = "node"
	KindBrowser Kind = "browser"
)

// LaunchNodeArgs names a script or a command, never both.
type LaunchNodeArgs struct {
	Script      string            `json:"script,omitempty" desc:"File to run with node"`
	Command     string            `json:"command,omitempty" desc:"In place of script: a program on PATH or in node_modules/.bin"`
	Args        []string          `json:"args,omitempty"`
	Cwd         string            `json:"cwd,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Stdin       string            `json:"stdin,omitempty"`
	WaitForPort int               `json:"wait_for_port,omitempty" max:"65535" desc:"No entry pause; return once it listens"`
	InspectMode string            `json:"inspect_mode,omitempty" enum:"inspect,inspect-brk" desc:"inspect skips the entry pause"`
	InspectPort int               `json:"inspect_port,omitempty" max:"65535"`
	Label       string            `json:"label,omitempty" min:"1"`
	Breakpoints []BreakpointSpec  `json:"breakpoints,omitempty" desc:"Set before any code runs; the call then waits for a pause or the exit"`
	TimeoutMS   int               `json:"timeout_ms,omitempty"`
}

// Opened describes a new session.
type Opened struct {
	Session  string   `json:"session"`
	Label    Nullable `json:"label"`
	TargetID string   `json:"targetId"`
	URL      string   `json:"url"`
}

// LaunchedNode describes a program that was started.
type LaunchedNode struct {
	Opened
	PID         int    `json:"pid"`
	Port        int    `json:"port"`
	InspectMode string `json:"inspectMode"`
	Cwd         string `json:"cwd"`
	Script      string `json:"script"`
	// Listening is set for a launch with WaitForPort.
	Listening *bool `json:"listening,omitempty"`
	// The rest is set for a launch with that, or with breakpoints.
	Breakpoints []Breakpoint `json:"breakpoints,omitempty"`
	Pause       *Pause       `json:"pause,omitempty"`
	ExitCode    *int         `json:"exit_code,omitempty"`
	// Message says why nothing paused, or why nothing listens.
	Message string `json:"message,omitempty"`
}

// AttachNodeArgs names a running program by its process, WebSocket URL or port.
type AttachNodeArgs struct {
	Port  int    `json:"port,omitempty" max:"65535" desc:"Default 9229"`
	Host  string `json:"host,omitempty"`
	PID   int    `json:"pid,omitempty" desc:"A process that need not have been started with --inspect. It is sent SIGUSR1, which runs its own handler if it has one"`
	URL   string `json:"url,omitempty" desc:"ws:// URL of the inspector"`
	Cwd   string `json:"cwd,omitempty" desc:"Where the sources are"`
	Label string `json:"label,omitempty" min:"1"`
}

// Effect implements Escalating: attaching by PID opens a process to anyone's code.
func (a AttachNodeArgs) Effect() Effect {
	if a.PID != 0 {
		return RunCode
	}
	return Observe
}

// Closed is the result of CloseSession.
type Closed struct {
	Session Nullable `json:"session"`
	Label   Nullable `json:"label"`
	// Status is "closed" or "no-active-session".
	Status string `json:"status"`
	// Note says in what an attached program is not yet as it was found.
	Note string `json:"note,omitempty"`
}

// SessionList is the result of ListSessions.
type SessionList struct {
	Sessions []Session `json:"sessions"`
}

// Session describes a session, which stays listed after its program has ended.
type Session struct {
	Session string   `json:"session"`
	Kind    Kind     `json:"kind"`
	Label   Nullable `json:"label"`
	// Attached is false for a program that stepgate launched.
	Attached bool     `json:"attached"`
	Paused   bool     `json:"paused"`
	URL      Nullable `json:"url"`
	ExitCode *int     `json:"exit_code,omitempty"`
	// Ended is set once the program is gone, also where its exit code is unknown.
	Ended bool `json:"ended,omitempty"`
}

// ProcessList is the result of ListProcesses.
type ProcessList struct {
	Processes []Process `json:"processes"`
	Note      string    `json:"note,omitempty"`
}

// Process is one of this user's JavaScript processes.
type Process struct {
	PID           int    `json:"pid"`
	Command       string `json:"command"`
	Cwd           string `json:"cwd"`
	Ports         []int  `json:"ports"`
	InspectorPort int    `json:"inspector_port,omitempty"`
	// Runtime is "bun", "deno" or "workerd", and left out for Node.
	Runtime string `json:"runtime,omitempty"`
	// PortsError says why the ports are not known.
	PortsError string `json:"ports_error,omitempty"`
}

// Target is a page, worker or process that a session can reach.
type Target struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	URL    string `json:"url"`
	Title  string `json:"title"`
	Active bool   `json:"active"`
	// SessionID is set for an attached target other than the root.
	SessionID TargetID `json:"session_id,omitempty"`
}
