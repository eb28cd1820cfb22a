// Package recording reads a finished run: its calls, its events in either direction, and what each
// variable and object held at any moment. Only indexes are in memory; events are read as they are needed.
package recording

import (
	"io"
	"math"
	"sync"

	"stepgate/adapter/internal/recording/format"
)

// Time is an event's offset in the file, which orders it among all others.
// Between threads, that is the order in which their batches arrived.
type Time uint32

// Never is after every event.
const Never Time = math.MaxUint32

// Recording is safe for concurrent use. Its exported fields never change.
type Recording struct {
	// End is the zero value if the file stops short.
	End format.End
	// Damage says why only a first part of the file could be read, or is empty.
	Damage  string
	Threads []*Thread
	// Files, Functions and Tests are in the order in which they appeared. Functions has only the author's.
	Files     []*File
	Functions []*Function
	Tests     []*Test
	Uncaught  []*Event
	Events    int

	source io.ReaderAt
	sites  []*Site // by number, from format.FirstSite
	blocks []block
	calls  [][]Call // in pages, so that growing copies nothing
	count  CallID
	// hasPrivateFields is set if any site writes one.
	hasPrivateFields bool

	mu    sync.Mutex
	cache map[int32]*decoded
}

// Thread is one thread, or one document of a page.
type Thread struct {
	format.Thread
	Number int

	// callIDs holds the ids that the program gave its calls, in order, and calls what they are here.
	callIDs []uint32
	calls   []CallID
	// history holds an object's id in the high half and a time in the low half, for each snapshot and change, in order.
	history []uint64
	gaps    []Time
}

// File is one of the author's files, however many scripts were made from it.
type File struct {
	format.File
	Sites []*Site

	once  sync.Once
	lines []string
}

// Function is a function of one script.
type Function struct {
	format.Function
	File   *File
	Outer  *Function
	Params []*Variable
	// Variables are those that it declares, in order.
	Variables []*Variable
	Enter     *Site
	// Effects lists its sites that print or send.
	Effects []*Site
	// Author is the function that this one is, or is a part of. Scripts that come from one file share it.
	Author *Function
	// Calls counts the calls of an Author, and Thinned those of them that were dropped.
	Calls, Thinned int
}

// Variable is a variable of one script.
type Variable struct {
	format.Variable
	Function *Function
	// Sites are those that assign to it.
	Sites []*Site
}

// Site is a place in one script.
type Site struct {
	*format.Site
	Number    int32
	File      *File
	Function  *Function
	Variable  *Variable
	Statement *Site
	// Calls lists a statement's call sites.
	Calls []*Site
	// Count is the number of its events.
	Count int

	script *script
	// blocks lists those that hold its events.
	blocks []int32
}

type script struct {
	sites     []*Site
	variables []*Variable
	functions []*Function
}

// SiteOf returns the site that an operand of that kind names.
func (s *Site) SiteOf(operand format.Operand) *Site { return s.script.sites[operand.Index] }

// VariableOf returns the variable that an operand of that kind names.
func (s *Site) VariableOf(operand format.Operand) *Variable { return s.script.variables[operand.Index] }

// CallID numbers the calls from 1, in the order in which they began. 0 is none.
type CallID int32

// Call is one call of a function, or one run of a script's top level.
type Call struct {
	// Exit is 0 for a call that never ended. Result is its Return or Threw event, or 0.
	Enter, Exit, Result Time
	// Parent is its caller. With Later, no recorded code was running, and it is the call that handed the function over or made it.
	Parent CallID
	// Outer is the call that made the function, whose variables it sees.
	Outer CallID
	// LastChild and Previous link the calls that have one Parent, newest first.
	LastChild, Previous CallID
	// enter, from and last are sites: its own, its parent's at that time, and the last that it passed.
	enter, from, last int32
	test              int32
	Later, Threw      bool
}

// Test is one run of a test's function.
type Test struct {
	Name    string
	Thread  *Thread
	Outcome format.Outcome
	// Ended is when it failed, or else when its function ended. It is Never for one that did not end.
	Start, Ended Time
	// Body is the call of its function, if that is recorded.
	Body  CallID
	Error Value
}

const callsPerPage = 1 << 12

// CallCount returns the highest CallID.
func (r *Recording) CallCount() CallID { return r.count }

// Call returns a call. That of 0 is all zero.
func (r *Recording) Call(id CallID) *Call { return &r.calls[id/callsPerPage][id%callsPerPage] }

// Site returns the site with a number, or nil.
func (r *Recording) Site(number int32) *Site {
	if number < format.FirstSite || int(number-format.FirstSite) >= len(r.sites) {
		return nil
	}
	return r.sites[number-format.FirstSite]
}

// FunctionOf returns the function of a call, or nil for none.
func (r *Recording) FunctionOf(id CallID) *Function {
	if site := r.Site(r.Call(id).enter); site != nil {
		return site.Function
	}
	return nil
}

// LastSite returns where a call ended, or was when the recording did.
func (r *Recording) LastSite(id CallID) *Site { return r.Site(r.Call(id).last) }

// TestOf returns the test during which a call ran, or nil.
func (r *Recording) TestOf(id CallID) *Test {
	if number := r.Call(id).test; number > 0 {
		return r.Tests[number-1]
	}
	return nil
}
