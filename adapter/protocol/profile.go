package protocol

// Profile records programs for a while, and answers in terms of their original sources.
var Profile = Command[ProfileArgs, ProfileResult]{Name: "profile", Effect: RunCode}

// ProfileKind says what a profile measures.
type ProfileKind string

// The kinds of profile.
const (
	ProfileCPU      ProfileKind = "cpu"
	ProfileMemory   ProfileKind = "memory"
	ProfileCoverage ProfileKind = "coverage"
	ProfileWaiting  ProfileKind = "waiting"
	ProfileLoad     ProfileKind = "load"
)

// ProfileArgs are the arguments of Profile.
type ProfileArgs struct {
	Kind ProfileKind `json:"kind" enum:"cpu,memory,coverage,waiting,load"`
	Subject
	Trigger *Trigger `json:"trigger,omitempty" schema:"brief" desc:"As in trace"`
	// DurationMS is how long to record. Without it the profile ends with its
	// trigger, else with its command, else after five seconds.
	DurationMS int `json:"duration_ms,omitempty" max:"600000" desc:"Default: until the trigger or command ends"`
	// TimeoutMS bounds the wait for a page or a port, and for a trigger or a command to end.
	TimeoutMS int    `json:"timeout_ms,omitempty" max:"600000"`
	File      string `json:"file,omitempty" desc:"For coverage"`
	// FromLine pages through the lines of File.
	FromLine int    `json:"from_line,omitempty" schema:"hidden"`
	Limit    int    `json:"limit,omitempty" max:"1000"`
	Path     string `json:"path,omitempty" desc:"Save a .cpuprofile or .heapsnapshot"`
}

// The values of ProfileResult.Ended, besides EndedExit, EndedTimeout and EndedAsked.
const (
	EndedTrigger  = "trigger"
	EndedDuration = "duration"
	EndedLoaded   = "loaded"
	// EndedIdle means that a command neither used the processor nor printed any more.
	EndedIdle = "idle"
)

// ProfileResult is the answer of Profile.
type ProfileResult struct {
	// Crash says that the program crashed or was killed during the profile.
	Crash      string     `json:"crash,omitempty"`
	Ended      string     `json:"ended"`
	DurationMS int        `json:"duration_ms"`
	ExitCode   *int       `json:"exit_code,omitempty"`
	Trigger    *Triggered `json:"trigger,omitempty"`
	// Threads counts the processes, workers and pages that were added up, if more than one.
	Threads int `json:"threads,omitempty"`
	// BusyMS is the time that they spent in JavaScript and in collecting garbage.
	BusyMS float64 `json:"busy_ms,omitempty"`
	// AliveBytes is what was allocated during the profile and survived a full collection.
	AliveBytes int64 `json:"alive_bytes,omitempty"`

	// PageLoad is set for ProfileLoad. BusyMS and Top are then about its long tasks alone.
	*PageLoad

	Top []ProfileEntry `json:"top,omitempty"`
	// Omitted counts the entries that a higher limit would add to Top.
	Omitted int      `json:"omitted,omitempty"`
	Held    []Holder `json:"held,omitempty"`

	// Waiting is set for that kind. Its note is part of Note.
	*Waiting

	File   string      `json:"file,omitempty"`
	Ran    []LineRange `json:"ran,omitempty"`
	NotRun []LineRange `json:"not_run,omitempty"`

	// Path is the file that was saved.
	Path string `json:"path,omitempty"`
	// Output is the end of what a command printed, if it failed.
	Output string `json:"output,omitempty"`
	Note   string `json:"note,omitempty"`
}

// PageLoad is how a page's load went. Times count from the start of the navigation, and are absent if they have not come.
type PageLoad struct {
	// TTFBMS is the document's first byte, FCPMS the first contentful paint, and LCPMS the largest.
	TTFBMS float64 `json:"ttfb_ms,omitempty"`
	FCPMS  float64 `json:"fcp_ms,omitempty"`
	LCPMS  float64 `json:"lcp_ms,omitempty"`
	// LCPElement is a selector.
	LCPElement string `json:"lcp_element,omitempty"`
	// CLS is the cumulative layout shift, and Shifted a selector of what moved in the largest shift.
	CLS     float64 `json:"cls"`
	Shifted string  `json:"shifted,omitempty"`
	// LongTasks holds the longest, in the order in which they ran, of LongTaskCount.
	LongTasks     []LongTask `json:"long_tasks"`
	LongTaskCount int        `json:"long_task_count"`
}

// LongTask is a time of over 50 ms in which a page could not answer its user.
type LongTask struct {
	StartMS    float64 `json:"start_ms"`
	DurationMS float64 `json:"duration_ms"`
	// MostlyIn is the function that took over half of it, as "name src/a.ts:3".
	MostlyIn string `json:"mostly_in,omitempty"`
}

// ProfileEntry is one function. What libraries and built-ins do on behalf of a
// function of the project counts as that function's own.
type ProfileEntry struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// TotalMS adds to SelfMS the project's functions that this one called.
	SelfMS  float64 `json:"self_ms,omitempty"`
	TotalMS float64 `json:"total_ms,omitempty"`
	// HotLine is the line on which most of SelfMS was spent.
	HotLine int `json:"hot_line,omitempty"`
	// Bytes estimates, from samples, what the function allocated that is still alive.
	Bytes int64 `json:"bytes,omitempty"`
	Calls int64 `json:"calls,omitempty"`
	// MostlyIn is the call into a library or a built-in that accounts for more than half.
	MostlyIn string `json:"mostly_in,omitempty"`
	// Caller is the project's function from which most of the cost came, as "name src/a.ts:3".
	Caller string `json:"caller,omitempty"`
}

// Holder is an object under which new memory has piled up.
type Holder struct {
	// Path leads to the object, as "cache.entries[*]". " > name" enters a closure's variable.
	Path string `json:"path"`
	Type string `json:"type"`
	// File and Line declare the variable at which Path starts.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Bytes   int64  `json:"bytes"`
	Objects int    `json:"objects"`
	// Of counts the commonest new objects in it, as "200 Visit, 200 Array".
	Of string `json:"of,omitempty"`
}

// LineRange is a line, or the lines from Line to To, that each ran Count times.
type LineRange struct {
	Line  int   `json:"line"`
	To    int   `json:"to,omitempty"`
	Count int64 `json:"count,omitempty"`
	// AtLeast is set where counting stopped, for the good of a running program.
	AtLeast bool `json:"at_least,omitempty"`
}
