package protocol

// Record runs a program, and keeps what the project's own code did.
var Record = Command[RecordArgs, Recorded]{Name: "record", Effect: RunCode}

// Recall answers a question about a recording. That holds the program's data, so it needs what Record does.
var Recall = Command[RecallArgs, Recalled]{Name: "recall", Effect: RunCode}

// RecordArgs are the arguments of Record.
type RecordArgs struct {
	Subject
	Trigger   *Trigger `json:"trigger,omitempty" schema:"brief" desc:"As for trace"`
	TimeoutMS int      `json:"timeout_ms,omitempty"`
	SettleMS  *int     `json:"settle_ms,omitempty" min:"0"`
	Include   []string `json:"include,omitempty" desc:"Globs; default the project's own files"`
	Exclude   []string `json:"exclude,omitempty"`
	Path      string   `json:"path,omitempty" desc:"Also save it as this file"`
	MaxEvents int      `json:"max_events,omitempty" desc:"Past this, often-called functions are thinned"`
}

// Recorded is the summary of a recording.
type Recorded struct {
	// Crash says that the program crashed or was killed.
	Crash     string     `json:"crash,omitempty"`
	Recording string     `json:"recording"`
	Ended     string     `json:"ended"`
	ExitCode  *int       `json:"exit_code,omitempty"`
	Output    string     `json:"output,omitempty"`
	Trigger   *Triggered `json:"trigger,omitempty"`
	Calls     int        `json:"calls"`
	// Dropped says what the recording lacks.
	Dropped  []string    `json:"dropped,omitempty"`
	Tests    *TestCounts `json:"tests,omitempty"`
	Failures []Failure   `json:"failures,omitempty"`
	// MoreFailures counts those that did not fit.
	MoreFailures int       `json:"more_failures,omitempty"`
	Suspects     []Suspect `json:"suspects,omitempty"`
	// Tree is the start of the call tree of a run in which nothing failed and no test ran.
	Tree    []string `json:"tree,omitempty"`
	Waiting *Waiting `json:"waiting,omitempty"`
	// Path is the saved file.
	Path string `json:"path,omitempty"`
	Note string `json:"note,omitempty"`
}

// TestCounts counts the tests whose functions ran.
type TestCounts struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// Unfinished counts those that were still running at the end.
	Unfinished int `json:"unfinished,omitempty"`
}

// Failure is a failed test, or without Test an uncaught error.
type Failure struct {
	Test     string `json:"test,omitempty"`
	Error    string `json:"error"`
	Expected string `json:"expected,omitempty"`
	Got      string `json:"got,omitempty"`
	// At is a place such as "src/cart.ts:11", and Code that line.
	At   string `json:"at,omitempty"`
	Code string `json:"code,omitempty"`
	// Calls is the tree of the calls that led there, a line for each.
	Calls []string `json:"calls,omitempty"`
}

// Suspect is a function that may hold the cause of a failure. Why is the evidence.
type Suspect struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Why      string `json:"why"`
}

// The values of RecallArgs.Ask.
const (
	AskCalls   = "calls"
	AskLine    = "line"
	AskOrigin  = "origin"
	AskChanges = "changes"
	AskCompare = "compare"
)

// RecallArgs are the arguments of Recall.
type RecallArgs struct {
	Ask       string   `json:"ask" enum:"calls,line,origin,changes,compare"`
	Recording string   `json:"recording,omitempty" desc:"An id or a saved file; default the newest"`
	Test      string   `json:"test,omitempty" desc:"Only tests whose names contain this"`
	File      string   `json:"file,omitempty"`
	Line      int      `json:"line,omitempty"`
	Name      string   `json:"name,omitempty" desc:"A variable or member on that line, e.g. cart.total"`
	Hit       int      `json:"hit,omitempty" desc:"Which pass through the line; default the last"`
	Function  string   `json:"function,omitempty"`
	When      string   `json:"when,omitempty"`
	Values    []string `json:"values,omitempty"`
	Under     int      `json:"under,omitempty" desc:"A call's [id]"`
	Depth     int      `json:"depth,omitempty"`
	With      string   `json:"with,omitempty" desc:"Another recording, or another test's name"`
}

// Recalled has the fields of the question that was asked.
type Recalled struct {
	Recording string `json:"recording"`

	// Tree has a line for each call, indented under its caller. Matched counts the calls that were asked for.
	Tree    []string `json:"tree,omitempty"`
	Matched *int     `json:"matched,omitempty"`
	// Order lists how async calls that overlapped started, went on and ended.
	Order []string `json:"order,omitempty"`

	// Hits counts the passes through a line, and Hit is the one that an answer is about.
	Hits    *int     `json:"hits,omitempty"`
	Hit     int      `json:"hit,omitempty"`
	Columns []string `json:"columns,omitempty"`
	// Rows are as a line probe's, with {"$unknown":true} for what was not kept.
	Rows []Row `json:"rows,omitempty"`
	// Omitted counts the rows, steps or changes that were left out between the first and the last.
	Omitted int `json:"omitted,omitempty"`

	// Value is the one whose origin or changes follow.
	Value string `json:"value,omitempty"`
	// Steps lead back from the line that was asked about. The last is where the value was made, or where the trail ends.
	Steps []RecalledStep `json:"steps,omitempty"`
	// Changes is an object's life, from the step that made it.
	Changes []RecalledStep `json:"changes,omitempty"`

	Parting *Parting `json:"parting,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// RecalledStep is one thing that happened to a value.
type RecalledStep struct {
	At string `json:"at,omitempty"`
	// In is the function, and Caller the function and the place that called it.
	In     string `json:"in,omitempty"`
	Caller string `json:"caller,omitempty"`
	// Side is set in a recording of several kinds of thread, and Test where it is not the test of the step before.
	Side string `json:"side,omitempty"`
	Test string `json:"test,omitempty"`
	What string `json:"what"`
	Code string `json:"code,omitempty"`
	// Inputs lists what a value was computed from, as "name = value".
	Inputs []string `json:"inputs,omitempty"`
	// Inferred says why this step is only likely to follow from the one before.
	Inferred string `json:"inferred,omitempty"`
}

// Parting is the first place at which two runs differ.
type Parting struct {
	// Agreed counts the branches and calls that were the same before it.
	Agreed int `json:"agreed"`
	// Sides has the run that was asked about, and then the other.
	Sides []PartingSide `json:"sides"`
}

// PartingSide is what one run did there.
type PartingSide struct {
	Run string `json:"run"`
	RecalledStep
}
