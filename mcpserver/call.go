package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"stepgate/adapter/protocol"
	"stepgate/dapclient"
	"stepgate/mcpserver/internal/schema"
)

// admit comes before the SDK, which passes a call on to callTool: twice, if it
// has to ask a person in between. An unknown tool is a failed result, as the
// servers that stepgate replaces have it, where MCP has a protocol error.
func (s *Server) admit(params *mcp.CallToolParamsRaw, next func() (mcp.Result, error)) (result mcp.Result, err error) {
	if s.options.Admit != nil {
		done, refusal := s.options.Admit(params.Name, params.Arguments)
		defer func() { done(outcome(result)) }()
		if refusal != nil {
			return failure(refusal).result(true), nil
		}
	}
	if _, known := s.tools[params.Name]; !known {
		return s.unknownTool(params.Name).result(true), nil
	}
	return next()
}

// outcome returns "ok", or the code of a failure.
func outcome(result mcp.Result) string {
	answer, _ := result.(*mcp.CallToolResult)
	switch {
	case answer == nil:
	case answer.InputRequests != nil:
		return string(protocol.CodeUnconfirmed)
	case !answer.IsError:
		return "ok"
	default:
		var failure protocol.Error
		if text, ok := answer.Content[0].(*mcp.TextContent); ok && json.Unmarshal([]byte(text.Text), &failure) == nil && failure.Code != "" {
			return string(failure.Code)
		}
	}
	return "error"
}

// callTool takes one call from its raw arguments to its result. Every failure
// is a result, not a protocol error, so that the model gets to read it.
func (s *Server) callTool(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	tool := s.tools[request.Params.Name]
	grant := s.options.Grant.Now()
	if err := grant.Permit(tool.Name, tool.Effect); err != nil {
		grant.AuditHidden(tool.Name, tool.Effect)
		return failure(err).result(true), nil
	}
	arguments, warnings, err := tool.input().CheckWith(request.Params.Arguments, s.inputOf)
	if err != nil {
		return s.invalid(tool.Name, append([]string{err.Error()}, warnings...)...).result(true), nil
	}

	if question := s.learnRoots(ctx, request); question != nil {
		return question, nil
	}

	ctx, stopProgress := withProgress(ctx, request)
	defer stopProgress()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	if s.options.CancelAbandoned != nil && s.options.CancelAbandoned() {
		defer s.posts.whenAbandoned(request, cancel)()
	}
	started := time.Now()
	answer := s.run(ctx, request, tool, arguments)
	// Arguments and answers stay out of the log, since they may hold secrets.
	s.options.Logger.Debug("tool call", zap.String("tool", tool.Name), zap.Duration("took", time.Since(started)), zap.Bool("failed", answer.IsError))
	if answer.question != "" {
		return ask(answer.question), nil
	}
	return answer.result(tool.exact, aside{"warning", warnings}, aside{"notice", s.noticesFor(ctx, tool, arguments)},
		aside{"hint", s.environmentHint(request, arguments, answer)}), nil
}

func (s *Server) inputOf(name string) *schema.Node {
	if tool, known := s.tools[name]; known {
		return tool.input()
	}
	if tool, known := s.options.Set.leftOut[name]; known {
		return tool.input()
	}
	return nil
}

func (s *Server) run(ctx context.Context, request *mcp.CallToolRequest, tool Tool, arguments json.RawMessage) (answer Answer) {
	defer func() {
		if cause := recover(); cause != nil {
			answer = failure(s.panicked(tool.Name, cause))
		}
	}()
	answer, err := s.withConsent(ctx, request, func() (Answer, error) { return tool.run(ctx, s, arguments) })
	if err != nil {
		return failure(err)
	}
	return answer
}

func (s *Server) invalid(tool string, problems ...string) Answer {
	return Answer{Text: fmt.Sprintf("%sInvalid arguments for tool %s: %s", s.options.Set.InvalidPrefix, tool, strings.Join(problems, "; ")), IsError: true}
}

func (s *Server) unknownTool(name string) Answer {
	text := fmt.Sprintf("%sTool %.80q not found.", s.options.Set.InvalidPrefix, name)
	if tool, exists := s.options.Set.leftOut[name]; exists {
		if tool.needs&protocol.NeedsBrowser != 0 {
			text += fmt.Sprintf(" It works as a step of a trace's trigger: {\"steps\":[{%q:{…}}]}.", name)
		}
		return Answer{Text: text + " This server has only the core tools; the user can start it without --tools core for all.", IsError: true}
	}
	if listed := slices.DeleteFunc(slices.Sorted(maps.Keys(s.tools)), s.hidden()); len(listed) > 0 {
		text += fmt.Sprintf(" Did you mean %q?", schema.Nearest(name, listed))
	}
	return Answer{Text: text, IsError: true}
}

// withProgress passes the adapter's progress on to a client that asked for it.
// MCP allows none after the call's cancellation or its answer, so stop must come before that.
func withProgress(ctx context.Context, request *mcp.CallToolRequest) (_ context.Context, stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx, func() {}
	}
	var mu sync.Mutex
	var stopped bool
	// MCP wants a figure that rises with each report. DAP's percentage is optional, and may not.
	var reports float64
	report := func(progress dapclient.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if !stopped && ctx.Err() == nil {
			reports++
			// A client that has gone needs no progress.
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: reports, Message: progress.Message})
		}
	}
	return dapclient.WithProgress(ctx, report), func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
}

// noticesFor takes what other clients did to the session that a call addressed.
func (s *Server) noticesFor(ctx context.Context, tool Tool, arguments json.RawMessage) []string {
	s.catchUp(ctx)
	if _, addressed := tool.input().Field("session"); !addressed || ctx.Err() != nil {
		return nil
	}
	var in protocol.InSession
	if json.Unmarshal(arguments, &in) != nil {
		return nil
	}
	return s.notices.take(in.Session)
}
