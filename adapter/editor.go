package adapter

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// editor is a client's state in standard DAP, where a connection has one session.
// Its lock comes after session.mu, and is never held while calling the engine.
type editor struct {
	client *client

	mu      sync.Mutex
	dialect dialect
	// session is nil until launch or attach. opening is how it was opened, for restart.
	session *session
	opening opening
	// reattaches is set while the end of an attached program is to bring on a new attach.
	reattaches  bool
	initialized bool
	// configured is set by configurationDone. Until then the client is told of no pause.
	configured bool
	wishes     editorWishes
	data       dataWishes
	// spellings holds the client's own path for each file that it has named.
	spellings map[string]string
	// listed holds the files that the client knows to be loaded. It is nil until the client has asked for them.
	listed map[string]bool
}

// dialect is what a client said of itself in initialize.
type dialect struct {
	firstLine, firstColumn int
	uris                   bool
	progress, terminal     bool
	paging, types          bool
	invalidation           bool
	// textOnly is set for our terminal commands, which never open an output event's objects.
	textOnly bool
}

func newEditor(c *client) *editor {
	return &editor{client: c, dialect: dialect{firstLine: 1, firstColumn: 1}, wishes: newEditorWishes(), spellings: map[string]string{}}
}

func (e *editor) bound() *session {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.session
}

// lastOpening returns how the client's latest session was opened.
func (e *editor) lastOpening() opening {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.opening
}

func (e *editor) speaks() dialect {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.dialect
}

// say shows a line of stepgate's own in the client's console.
func (e *editor) say(category, line string) {
	e.client.outbox.event("output", dap.OutputEventBody{Category: category, Output: line + "\n"})
}

func init() {
	register("initialize", route{effect: protocol.Observe, order: inTurn | beforeEvents}, initialize)
	register("cancel", route{effect: protocol.Observe}, func(_ context.Context, r *request, args dap.CancelArguments) (protocol.None, error) {
		if args.RequestId != 0 {
			r.cancel(args.RequestId)
		}
		if args.ProgressId != "" {
			r.cancel(requestOfProgress(args.ProgressId))
		}
		return protocol.None{}, nil
	})
}

type initializeArguments struct {
	ClientID string `json:"clientID"`
	// These two default to true.
	LinesStartAt1, ColumnsStartAt1 *bool
	PathFormat                     string
	SupportsProgressReporting      bool
	SupportsRunInTerminalRequest   bool
	SupportsVariablePaging         bool
	SupportsVariableType           bool
	SupportsInvalidatedEvent       bool
}

func initialize(_ context.Context, r *request, args initializeArguments) (dap.Capabilities, error) {
	first := func(startsAt1 *bool) int {
		if startsAt1 != nil && !*startsAt1 {
			return 0
		}
		return 1
	}
	e := r.editor
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.initialized {
		return dap.Capabilities{}, protocol.Errorf(protocol.CodeInvalidArg, "initialize may be sent only once; go on with launch or attach")
	}
	e.initialized = true
	e.dialect = dialect{
		firstLine: first(args.LinesStartAt1), firstColumn: first(args.ColumnsStartAt1), uris: args.PathFormat == "uri",
		progress: args.SupportsProgressReporting, terminal: args.SupportsRunInTerminalRequest, paging: args.SupportsVariablePaging,
		types: args.SupportsVariableType, invalidation: args.SupportsInvalidatedEvent, textOnly: args.ClientID == "stepgate-trace",
	}
	r.outbox.event("initialized", nil)
	return capabilities, nil
}

const conditionHint = "An expression; the thrown value is error, as in error.name === 'TypeError'"

var capabilities = dap.Capabilities{
	SupportsConfigurationDoneRequest:   true,
	SupportsConditionalBreakpoints:     true,
	SupportsHitConditionalBreakpoints:  true,
	SupportsDataBreakpoints:            true,
	SupportsLogPoints:                  true,
	SupportsFunctionBreakpoints:        true,
	SupportsBreakpointLocationsRequest: true,
	SupportsExceptionFilterOptions:     true,
	SupportsExceptionInfoRequest:       true,
	SupportsEvaluateForHovers:          true,
	SupportsSetVariable:                true,
	SupportsSetExpression:              true,
	SupportsRestartFrame:               true,
	SupportsRestartRequest:             true,
	SupportsTerminateRequest:           true,
	SupportTerminateDebuggee:           true,
	SupportsCompletionsRequest:         true,
	CompletionTriggerCharacters:        []string{"."},
	SupportsLoadedSourcesRequest:       true,
	SupportsDelayedStackTraceLoading:   true,
	SupportsCancelRequest:              true,
	SupportsClipboardContext:           true,
	ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{
		// The ids are vscode-js-debug's, so that saved settings carry over.
		{Filter: "all", Label: "Caught Exceptions", Description: "Pause at every throw", SupportsCondition: true, ConditionDescription: conditionHint},
		{Filter: "uncaught", Label: "Uncaught Exceptions", Description: "Pause at a throw or rejection that nothing handles", SupportsCondition: true, ConditionDescription: conditionHint},
	},
}

// withoutEmptyTables takes an empty list or object among a request's arguments
// for an absent one. Lua has one empty table, so Neovim may send either for the other.
func withoutEmptyTables(arguments json.RawMessage) json.RawMessage {
	empty := func(_ string, value json.RawMessage) bool { return string(value) == "[]" || string(value) == "{}" }
	if empty("", arguments) {
		return nil
	}
	var fields map[string]json.RawMessage
	if !bytes.Contains(arguments, []byte("[]")) && !bytes.Contains(arguments, []byte("{}")) || json.Unmarshal(arguments, &fields) != nil {
		return arguments
	}
	maps.DeleteFunc(fields, empty)
	arguments, _ = wire.Encode(fields)
	return arguments
}

// position reads a client's line and optional column.
func (d dialect) position(line int, column *int) engine.Position {
	at := engine.Position{Line: max(line-d.firstLine, 0)}
	if column != nil {
		at.Column = max(*column-d.firstColumn, 0)
	}
	return at
}

// place is a position as a client counts it. go-dap's types cannot send a line or column of 0.
type place struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func (d dialect) place(at engine.Position) place {
	return place{Line: at.Line + d.firstLine, Column: at.Column + d.firstColumn}
}

// localPath reads a client's path, which may be a file: URI whatever its pathFormat.
func localPath(text string) string {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "file" {
		return text
	}
	if runtime.GOOS == "windows" {
		return filepath.FromSlash(strings.TrimPrefix(parsed.Path, "/"))
	}
	return parsed.Path
}
