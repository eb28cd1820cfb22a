package protocol

import (
	"encoding/json"
	"regexp"
)

// LaunchConfig is the body of the standard launch and attach requests. Its
// attributes have vscode-js-debug's names.
type LaunchConfig struct {
	// Type is node, pwa-node, bun, deno, chrome, pwa-chrome or stepgate. With stepgate or
	// none, a URL means a browser.
	Type    string `json:"type,omitempty"`
	Name    string `json:"name,omitempty"`
	NoDebug bool   `json:"noDebug,omitempty"`

	Program           string   `json:"program,omitempty"`
	Args              Words    `json:"args,omitempty"`
	Cwd               string   `json:"cwd,omitempty"`
	RuntimeExecutable string   `json:"runtimeExecutable,omitempty"`
	RuntimeArgs       []string `json:"runtimeArgs,omitempty"`
	// Runtime is another name for RuntimeExecutable, as in Bun's configurations.
	Runtime string `json:"runtime,omitempty"`
	// Env adds to the adapter's environment; null removes a variable.
	Env         map[string]any `json:"env,omitempty"`
	EnvFile     string         `json:"envFile,omitempty"`
	StopOnEntry bool           `json:"stopOnEntry,omitempty"`
	// Console is internalConsole, integratedTerminal or externalTerminal.
	Console string `json:"console,omitempty"`
	// Record runs the program to its end, and then opens its recording.
	Record bool `json:"record,omitempty"`
	// OutputCapture "std" shows a program's raw output in place of its console calls.
	OutputCapture string `json:"outputCapture,omitempty"`

	Address          string  `json:"address,omitempty"`
	Port             Numeral `json:"port,omitempty"`
	ProcessID        Numeral `json:"processId,omitempty"`
	WebsocketAddress string  `json:"websocketAddress,omitempty"`
	// ContinueOnAttach resumes a program that was started with --inspect-brk.
	ContinueOnAttach bool `json:"continueOnAttach,omitempty"`
	// Restart, unless it is false, attaches to the same port again each time the program ends.
	Restart any `json:"restart,omitempty"`
	// Timeout bounds the launch or attach, in milliseconds.
	Timeout int `json:"timeout,omitempty"`
	// Session joins an open session: its id, or true for the only one.
	Session any `json:"session,omitempty"`
	// Recording opens one in place of a session: its id, or a saved file.
	Recording string `json:"recording,omitempty"`

	URL string `json:"url,omitempty"`
	// File is a local page to open in place of URL.
	File string `json:"file,omitempty"`
	// URLFilter picks the page to attach to; * stands for any text.
	URLFilter string `json:"urlFilter,omitempty"`
	WebRoot   string `json:"webRoot,omitempty"`
	// UserDataDir is a profile's folder. Anything but a string means a temporary one.
	UserDataDir any `json:"userDataDir,omitempty"`

	SkipFiles              []string          `json:"skipFiles,omitempty"`
	OutFiles               []string          `json:"outFiles,omitempty"`
	LocalRoot              string            `json:"localRoot,omitempty"`
	RemoteRoot             string            `json:"remoteRoot,omitempty"`
	SourceMapPathOverrides map[string]string `json:"sourceMapPathOverrides,omitempty"`

	// HitEvents asks for a HitEvent at each logpoint hit.
	HitEvents bool `json:"hitEvents,omitempty"`
}

// Numeral is a number as a configuration gives it, which may be in a string.
// The adapter checks it, and can then name the attribute that is wrong.
type Numeral string

// UnmarshalJSON implements json.Unmarshaler.
func (n *Numeral) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(n)) != nil {
		*n = Numeral(data)
	}
	return nil
}

// Words is a list of arguments. In JSON it may also be one string, which is
// split at white space outside quotes.
type Words []string

// UnmarshalJSON implements json.Unmarshaler.
func (w *Words) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) != nil {
		return json.Unmarshal(data, (*[]string)(w))
	}
	for _, word := range wordPattern.FindAllString(line, -1) {
		*w = append(*w, quotedPattern.ReplaceAllString(word, "$1$2"))
	}
	return nil
}

var (
	wordPattern   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	quotedPattern = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)
