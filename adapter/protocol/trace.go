package protocol

import "encoding/json"

// Trace arms probes, sets off a trigger, reports, and removes the probes.
var Trace = Command[TraceArgs, Traced]{Name: "trace", Effect: RunCode}

// LiveTrace is Trace for a person who watches, as in a terminal. It sends
// ArmedEvent, and its own session is listed, so that an editor can join it.
var LiveTrace = Command[LiveTraceArgs, Traced]{Name: "live_trace", Effect: RunCode}

// LiveTraceArgs are the arguments of LiveTrace.
type LiveTraceArgs struct {
	TraceArgs
	// Messages, if given, has a logpoint's template for each probe, which must be a line's.
	// Each hit is then sent as a HitEvent when it happens, and the result has no rows.
	Messages []string `json:"messages,omitempty"`
	// Inspector names a Node process by its host and port, or by its URL, in place of the Subject.
	Inspector *AttachNodeArgs `json:"inspector,omitempty"`
	// Window shows the browser that opens the Subject's URL.
	Window bool `json:"window,omitempty"`
}

// Armed is the body of ArmedEvent.
type Armed struct {
	// Unbound says for each probe why it is not in force yet, or is empty.
	Unbound []string `json:"unbound"`
}

// EndTrace has the client's running traces and profiles end now and report, where cancelling them would not.
var EndTrace = Command[None, None]{Name: "end_trace", Effect: Observe}

// TraceArgs are the arguments of Trace.
type TraceArgs struct {
	Probes []Probe `json:"probes" items:"1" desc:"Each is {file,line}, {file,function}, {exceptions}, {writes} or {requests}"`
	Subject
	Trigger   *Trigger `json:"trigger,omitempty" desc:"Done once the probes are armed"`
	MaxHits   int      `json:"max_hits,omitempty"`
	TimeoutMS int      `json:"timeout_ms,omitempty" desc:"Default 10000, or up to 45000 for a busy command"`
	SettleMS  *int     `json:"settle_ms,omitempty" min:"0"`
	MaxRows   int      `json:"max_rows,omitempty" max:"200" desc:"Default 20"`
}

// Probe has one of Line, Function, Exceptions, Writes and Requests, or Writes with the Line at which it is a local.
type Probe struct {
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty" min:"0" desc:"From 0"`
	Values   []string `json:"values,omitempty" desc:"Expressions, read before the line or call runs; default the locals"`
	When     string   `json:"when,omitempty"`
	Function string   `json:"function,omitempty" desc:"Each call's arguments, result and caller; also built-ins, e.g. fetch"`
	Lines    bool     `json:"lines,omitempty" desc:"Also the lines each call ran"`
	// Exceptions is ExceptionsUncaught or ExceptionsMine.
	Exceptions string `json:"exceptions,omitempty" enum:"uncaught,mine" desc:"mine: any throw through your code, even if caught"`
	Writes     string `json:"writes,omitempty" desc:"Object, Map or property: a local of the pause or of file+line, or in file's scope"`
	Deep       bool   `json:"deep,omitempty"`
	Requests   bool   `json:"requests,omitempty" desc:"Each outgoing request"`
}

// The values of Probe.Exceptions.
const (
	ExceptionsUncaught = "uncaught"
	ExceptionsMine     = "mine"
)

// The values of Traced.Ended.
const (
	EndedMaxHits = "max_hits"
	EndedTimeout = "timeout"
	EndedExit    = "exit"
	// EndedSettled means that the trigger was done, and no hit followed for settle_ms.
	EndedSettled = "settled"
	// EndedAsked follows EndTrace.
	EndedAsked = "asked"
	// EndedProbesOff means that no probe could be hit any more.
	EndedProbesOff = "probes_off"
)

// Traced is the result of Trace. Its Probes are in the order of the arguments'.
type Traced struct {
	// Crash says that the program crashed or was killed during the trace.
	Crash string `json:"crash,omitempty"`
	// Stuck is set if a program no longer answers, or does not return to its event loop.
	Stuck    string        `json:"stuck,omitempty"`
	Ended    string        `json:"ended"`
	ExitCode *int          `json:"exit_code,omitempty"`
	Output   string        `json:"output,omitempty"`
	Trigger  *Triggered    `json:"trigger,omitempty"`
	Probes   []ProbeReport `json:"probes"`
	// Waiting is set for a command that timed out.
	Waiting *Waiting `json:"waiting,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// Row has a value for each column. The first is the hit's number, from 1. Where there are several probes or
// threads, the last are "order", which sorts the rows of all probes by when they happened, and "side".
// If a variable has the name of such a column, the column's has a "#" before it.
//
// What JSON cannot say is an object with a "$" key: {"$undefined":true},
// {"$number":"NaN"}, {"$cut":preview} for a value that is too large, {"$same":true} for a large one that is as in the row above,
// {"$threw":error} for an expression that failed, {"$pending":true} for a call that has not ended,
// {"$unseen":true} for a result that V8 does not show, {"$missed":true} for what came while the probe was off.
type Row []json.RawMessage

// ProbeReport is what one probe saw.
type ProbeReport struct {
	Verified bool   `json:"verified"`
	Message  string `json:"message,omitempty"`
	Hits     int    `json:"hits"`
	// Missed is set if the probe was off for part of the trace. Hits, and the rows' numbers, then count only what it saw.
	Missed  *Missed  `json:"missed,omitempty"`
	Columns []string `json:"columns"`
	// Rows are the first and the last hits, and Omitted counts those between.
	Rows    []Row `json:"rows"`
	Omitted int   `json:"omitted"`
	// Odd is the first row in which a value of a steady type has another, or is NaN. Message says which.
	Odd Row `json:"odd,omitempty"`
	// BeforeOdd is the row before Odd. A line's values are read before it runs, so the cause is often there.
	BeforeOdd Row `json:"before_odd,omitempty"`
	// Unseen lists the changes to a watched object that were found only by comparing before and after.
	Unseen []Change `json:"unseen,omitempty"`
}

// Missed says how a probe kept to its share of the program's time.
type Missed struct {
	// How is MissedSampled or MissedStopped.
	How string `json:"how"`
	// OnMS and OffMS are how long the probe listened, and how long it did not.
	OnMS  int64 `json:"on_ms"`
	OffMS int64 `json:"off_ms"`
}

// The values of Missed.How.
const (
	// MissedSampled means that the probe went off and on again.
	MissedSampled = "sampled"
	// MissedStopped means that it saw every hit until it went off, and stayed off.
	MissedStopped = "stopped"
)

// Change is a difference between an object before and after a trace.
type Change struct {
	Path string `json:"path"`
	// Change is "added", "deleted" or "changed".
	Change string          `json:"change"`
	Old    json.RawMessage `json:"old,omitempty"`
	New    json.RawMessage `json:"new,omitempty"`
}
