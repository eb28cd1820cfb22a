package protocol

// Waiting says what keeps Node programs alive, and where their async functions stand.
type Waiting struct {
	// Handles has the project's own first.
	Handles []Handle `json:"handles"`
	// Awaits has the innermost of each thread first, as far as that is known.
	Awaits []Await `json:"awaits"`
	// Note says what could not be known.
	Note string `json:"note,omitempty"`
}

// Handle is something that keeps a thread from ending, or Count that are alike.
type Handle struct {
	// Type is timer, interval, server, socket, child_process, watcher, worker, message_port, file_operation, dns_lookup or other.
	Type   string `json:"type"`
	Detail string `json:"detail,omitempty"`
	// At is the project's line that made it, as "src/a.ts:3". Where that is
	// unknown, Callback may be the place of a function of the project that it will call.
	At       string `json:"at,omitempty"`
	Callback string `json:"callback,omitempty"`
	// Library is the package that made it, or that it will call.
	Library string `json:"library,omitempty"`
	Count   int    `json:"count,omitempty"`
	// Thread names the process or worker, if there are several.
	Thread string `json:"thread,omitempty"`
}

// Await is a line at which a function of the project is suspended.
type Await struct {
	Function string `json:"function"`
	At       string `json:"at"`
	Source   string `json:"source,omitempty"`
	// Count is set where several calls are known to stand there.
	Count  int    `json:"count,omitempty"`
	Thread string `json:"thread,omitempty"`
}
