// Package ability names what one runtime can do under a debugger and another cannot.
// Each host declares its runtime's gaps. Refusals and the table in docs/runtimes.md both come from that.
package ability

import (
	"fmt"

	"stepgate/adapter/protocol"
)

// Ability is something that a user can ask for. Its text follows "Bun cannot".
type Ability string

// The abilities.
const (
	Launch         Ability = "be launched"
	AttachByURL    Ability = "be attached to by URL"
	AttachByPort   Ability = "be attached to by port"
	AttachByPID    Ability = "be attached to by PID"
	BreakAtLoad    Ability = "stop on a line that runs once at load"
	Debug          Ability = "take conditions and logpoints, step, and show or set variables"
	Pause          Ability = "pause without a breakpoint"
	Interrupt      Ability = "be paused or asked while its code runs"
	StopEvaluation Ability = "stop an evaluation at its timeout"
	Hover          Ability = "evaluate without side effects"
	RestartFrame   Ability = "restart a frame"
	ShowReturns    Ability = "show a returned value"
	PauseAtThrows  Ability = "pause at exceptions"
	Workers        Ability = "have its workers debugged"
	Children       Ability = "have its child processes debugged"
	Trace          Ability = "trace lines, functions and exceptions"
	CompileProbes  Ability = "have probes compiled in"
	Record         Ability = "be recorded"
	SearchHeap     Ability = "search its heap"
	ProfileCPU     Ability = "give a CPU profile"
	ProfileMemory  Ability = "give a memory profile"
	Coverage       Ability = "count coverage"
	ExplainWaiting Ability = "say what it waits for"
	ListRequests   Ability = "list its requests"
)

// All lists them in the order of the table.
var All = []Ability{
	Launch, AttachByURL, AttachByPort, AttachByPID, BreakAtLoad, Debug, Pause, Interrupt, StopEvaluation, Hover, RestartFrame, ShowReturns, PauseAtThrows,
	Workers, Children, Trace, CompileProbes, Record, SearchHeap, ProfileCPU, ProfileMemory, Coverage, ExplainWaiting, ListRequests,
}

// Runtime says what a runtime can do: everything that it does not list.
type Runtime struct {
	// Name is as its makers write it.
	Name string
	// Lacks has what it cannot do, each with a sentence on what to do instead, or "".
	Lacks map[Ability]string
	// Partly has what it does within a limit, which the text states. That is for the table only.
	Partly map[Ability]string
}

// Can reports whether the runtime has an ability, at least partly.
func (r Runtime) Can(a Ability) bool {
	_, lacks := r.Lacks[a]
	return !lacks
}

// Refuse returns the failure of a request that needs an ability, or nil if the runtime has it.
func (r Runtime) Refuse(a Ability) error {
	if r.Can(a) {
		return nil
	}
	return protocol.Errorf(protocol.CodeUnsupportedTarget, "%s", r.Explain(a))
}

// Explain words the lack of an ability.
func (r Runtime) Explain(a Ability) string {
	sentence := fmt.Sprintf("%s cannot %s", r.Name, a)
	if next := r.Lacks[a]; next != "" {
		sentence += ". " + next
	}
	return sentence
}
