// Package mcpserver offers a debug adapter to agents as Model Context Protocol
// tools, on stdio or HTTP. It reaches the debuggee only as a DAP client.
package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"stepgate/adapter/policy"
	"stepgate/dapclient"
)

// Options configures a Server. Dial, Set and Grant are required.
type Options struct {
	// Dial connects to the adapter. It is called at first need, and again if
	// that connection ends. The context bounds the dialling, not the connection.
	Dial func(context.Context) (io.ReadWriteCloser, error)
	Set  ToolSet
	// Grant hides the tools that it does not permit, and denies calls to them. The adapter
	// still makes the check that counts. If it has Current, see ToolsChanged.
	Grant policy.Grant
	// Admit, if set, sees each tool call before any check, and may refuse it. Either way,
	// done is then called with "ok", the code of a failure, or "error" for one without a code.
	Admit func(tool string, arguments json.RawMessage) (done func(outcome string), refusal error)
	// CancelAbandoned, if set, is asked as each call starts. If it returns true, the call is cancelled
	// when its HTTP client hangs up or closes its session. MCP with sessions would let the call run on.
	CancelAbandoned func() bool
	// Roots, if set, has a client that lists roots asked for them before its first call, and after
	// each change. It gets those that are local paths. Set it only for a server with one client.
	Roots func(folders []string)
	// Withheld, if set, says which environment variables the client of that name keeps from the server, or
	// returns "". That is added to the first answer in which each command fails.
	Withheld func(client string) string
	Version  string
	Logger   *zap.Logger
}

// Server serves one tool set over one DAP connection. All its MCP clients
// share that connection, so debug sessions outlive any one of them.
type Server struct {
	options Options
	mcp     *mcp.Server
	tools   map[string]Tool
	// register hands the tools to the SDK, once, when they are first asked for.
	register func()
	notices  noticeBoard
	posts    openPosts
	roots    rootsState
	// advised holds the commands whose failure has had the advice of Options.Withheld.
	advised sync.Map
	// life ends at Close, and takes the calls in flight with it.
	life context.Context
	end  context.CancelFunc

	// dialling is held by whoever reads or replaces client.
	dialling chan struct{}
	client   *dapclient.Client
}

// New returns a server that has not dialled yet.
func New(options Options) *Server {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	s := &Server{options: options, tools: map[string]Tool{}, dialling: make(chan struct{}, 1)}
	s.life, s.end = context.WithCancel(context.Background())
	for _, tool := range options.Set.Tools {
		s.tools[tool.Name] = tool
	}
	listChanges := options.Grant.Current != nil
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: listChanges}}
	if options.Set.Logging {
		capabilities.Logging = &mcp.LoggingCapabilities{} //nolint:staticcheck // The DAP-style contract rests on it.
	}
	s.mcp = mcp.NewServer(
		&mcp.Implementation{Name: "stepgate", Version: options.Version},
		&mcp.ServerOptions{Instructions: options.Set.Instructions, Capabilities: capabilities, RootsListChangedHandler: s.forgetRoots},
	)
	s.register = sync.OnceFunc(func() {
		for _, tool := range s.tools {
			s.mcp.AddTool(tool.listing(), s.callTool)
		}
	})
	if listChanges {
		// Later, a client would be told of it as a change.
		s.register()
	}
	if options.Set.Logging {
		s.mcp.AddReceivingMiddleware(keepLogLevel)
	}
	s.mcp.AddReceivingMiddleware(s.intercept)
	return s
}

// ToolsChanged tells clients to list the tools again, once Grant.Current has another mode.
func (s *Server) ToolsChanged() {
	// The SDK sends that notification only when a tool is added or replaced.
	for _, tool := range s.tools {
		s.mcp.AddTool(tool.listing(), s.callTool)
		break
	}
}

// Close cancels the calls in flight and leaves the adapter, which ends the
// debug sessions that nobody else uses. It closes every MCP session too.
func (s *Server) Close() {
	s.end()
	if s.options.Set.Close != nil {
		s.options.Set.Close()
	}
	s.dialling <- struct{}{}
	if s.client != nil {
		s.client.Close()
	}
	<-s.dialling
	for session := range s.mcp.Sessions() {
		// Closing waits for the session's writes, which a stalled client never takes.
		go func() { _ = session.Close() }()
	}
}

// intercept sees each request before the SDK does, where a panic would end the process.
func (s *Server) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: s.panicked(method, cause).Error()}
			}
		}()
		if method == "tools/list" || method == "tools/call" {
			s.register()
		}
		if call, ok := request.(*mcp.CallToolRequest); ok {
			return s.admit(call.Params, func() (mcp.Result, error) { return next(ctx, method, request) })
		}
		result, err = next(ctx, method, request)
		if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
			return s.narrow(list), err
		}
		return result, err
	}
}

func (s *Server) panicked(what string, cause any) error {
	s.options.Logger.Error("panic", zap.String("in", what), zap.Any("cause", cause), zap.Stack("stack"))
	return fmt.Errorf("stepgate has a bug in %s: %v. Other calls are not affected", what, cause)
}
