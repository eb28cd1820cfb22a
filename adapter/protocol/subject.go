package protocol

import "encoding/json"

// Subject names the programs that a trace or a profile is about. Command, PID
// and URL each open a session for one request. With none of them and no
// Session, it is every open session.
type Subject struct {
	Command string            `json:"command,omitempty" desc:"Program to run, e.g. node"`
	Args    []string          `json:"args,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Stdin   string            `json:"stdin,omitempty"`
	PID     int               `json:"pid,omitempty" desc:"A running Node or Deno process. It is sent SIGUSR1, which runs its own handler if it has one"`
	URL     string            `json:"url,omitempty" desc:"A page to open"`
	InSession
}

// Trigger makes something happen in a Subject. It has one of HTTP, Click, Evaluate and Steps.
type Trigger struct {
	HTTP     *HTTPTrigger `json:"http,omitempty"`
	Click    *Element     `json:"click,omitempty" schema:"brief" desc:"As the click tool"`
	Evaluate string       `json:"evaluate,omitempty"`
	// File is the module in whose scope Evaluate is read.
	File string `json:"file,omitempty" desc:"Module scope for evaluate"`
	// Steps is a pointer so that triggers can be compared.
	Steps *[]Step `json:"steps,omitempty" items:"1" schema:"calls" desc:"A flow. Each is {http}, {evaluate} or {PAGE_TOOL:arguments}"`
}

// Step has one member: "http" or "evaluate" as in a Trigger, or the name of a request to a page with its arguments.
type Step map[string]json.RawMessage

// HTTPTrigger is a request that is sent Repeat times, one after another. Redirects are not followed.
type HTTPTrigger struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Body is sent as it is if it is a string, and else as JSON.
	Body   any `json:"body,omitempty"`
	Repeat int `json:"repeat,omitempty" max:"10000"`
}

// Triggered is what came of a Trigger.
type Triggered struct {
	// Status, Body and MS describe the last response.
	Status int    `json:"status,omitempty"`
	Body   string `json:"body,omitempty"`
	MS     int    `json:"ms,omitempty"`
	// Statuses counts the responses to a repeated request.
	Statuses map[int]int `json:"statuses,omitempty"`
	Clicked  bool        `json:"clicked,omitempty"`
	// Steps counts those that were done. Error names the one that failed.
	Steps int `json:"steps,omitempty"`
	// Requests lists the first fetches that followed a click or a step, as "POST /orders 500".
	Requests []string `json:"requests,omitempty"`
	// Value is the preview of what Evaluate gave, or the start of the answer to a step that only looks.
	Value string `json:"value,omitempty"`
	Error string `json:"error,omitempty"`
}
