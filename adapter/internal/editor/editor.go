package editor

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// editor is a client's state in standard DAP, where a connection has one session.
// Its lock is never held while calling a session or the engine.
type editor struct {
	conn   *dapconn.Conn
	client *session.Client
	record Recorder
	// recorded is set while the client has a recording, and so no session.
	recorded atomic.Pointer[recorded]

	mu      sync.Mutex
	dialect dialect
	// opening is how the session was opened, for restart.
	opening opening
	// reattaches is set while the end of an attached program is to bring on a new attach.
	reattaches  bool
	initialized bool
	// configured is set by configurationDone. Until then the client is told of no pause.
	configured bool
	requested  requested
	data       dataBreakpoints
	// spellings holds the client's own path for each file that it has named.
	spellings map[string]string
	// listed holds the files that the client knows to be loaded. It is nil until the client has asked for them.
	listed map[string]bool
}

func newEditor(conn *dapconn.Conn, client *session.Client, record Recorder) *editor {
	return &editor{conn: conn, client: client, record: record, dialect: dialect{firstLine: 1, firstColumn: 1}, requested: newRequested(), spellings: map[string]string{}}
}

// dialect is what a client said of itself in initialize.
type dialect struct {
	firstLine, firstColumn int
	uris                   bool
	terminal               bool
	paging, types          bool
	invalidation           bool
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

func (e *editor) cancel(_ context.Context, _ *dispatch.Request, args dap.CancelArguments) (protocol.None, error) {
	if args.RequestId != 0 {
		e.conn.Cancel(args.RequestId)
	}
	if args.ProgressId != "" {
		e.conn.CancelProgress(args.ProgressId)
	}
	return protocol.None{}, nil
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

func (e *editor) initialize(_ context.Context, r *dispatch.Request, args initializeArguments) (dap.Capabilities, error) {
	first := func(startsAt1 *bool) int {
		if startsAt1 != nil && !*startsAt1 {
			return 0
		}
		return 1
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.initialized {
		return dap.Capabilities{}, protocol.Errorf(protocol.CodeInvalidArg, "initialize may be sent only once; go on with launch or attach")
	}
	e.initialized = true
	e.dialect = dialect{
		firstLine: first(args.LinesStartAt1), firstColumn: first(args.ColumnsStartAt1), uris: args.PathFormat == "uri",
		terminal: args.SupportsRunInTerminalRequest, paging: args.SupportsVariablePaging,
		types: args.SupportsVariableType, invalidation: args.SupportsInvalidatedEvent,
	}
	if args.ClientID == "stepgate-trace" {
		e.client.TakeTextOnly()
	}
	if args.SupportsProgressReporting {
		e.conn.ShowProgress()
	}
	e.conn.Event("initialized", nil)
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

// position reads a client's line and optional column.
func (d dialect) position(line int, column *int) scripts.Position {
	at := scripts.Position{Line: max(line-d.firstLine, 0)}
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

func (d dialect) place(at scripts.Position) place {
	return place{Line: at.Line + d.firstLine, Column: at.Column + d.firstColumn}
}
