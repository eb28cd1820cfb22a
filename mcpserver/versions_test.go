package mcpserver_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"stepgate/adapter/protocol"
	"stepgate/mcpserver"
)

// stateless is what each request carries from 2026-07-28 on, in place of a handshake.
const stateless = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

func initializeParams(version string) string {
	return fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}}`, version)
}

func TestEveryProtocolVersionIsServed(t *testing.T) {
	for _, version := range mcp.SupportedProtocolVersions() {
		h := start(t, mcpserver.Options{})
		meta, resultType := stateless, "complete"
		if version < "2026-07-28" {
			meta, resultType = `"_meta":{}`, ""
			h.request("initialize", initializeParams(version))
		} else {
			h.request("server/discover", "{"+meta+"}")
		}
		if got := string(h.next().line); !strings.Contains(got, `"`+version+`"`) || !strings.Contains(got, "Start with record") {
			t.Errorf("%s: got %s", version, got)
		}
		h.request("tools/list", "{"+meta+"}")
		list := h.next().Result
		h.request("tools/call", `{"name":"resume",`+meta+"}")
		h.asked().answer("{}")
		call := h.next()
		if len(list.Tools) == 0 || list.ResultType != resultType || call.texts()[0] != "resumed" || call.Result.ResultType != resultType {
			t.Errorf("%s: got %d tools as %q, and %s", version, len(list.Tools), list.ResultType, call.line)
		}
	}
}

func TestLogMessagesNeedAHandshake(t *testing.T) {
	chatty := mcpserver.Options{Set: mcpserver.ToolSet{Logging: true, Tools: []mcpserver.Tool{
		mcpserver.NewTool("chat", protocol.Observe, "", func(_ context.Context, s *mcpserver.Server, _ protocol.None) (mcpserver.Answer, error) {
			s.Notify("test", "info", "news")
			return mcpserver.Answer{Text: "done"}, nil
		}),
	}}}
	h := start(t, chatty)
	h.request("tools/call", `{"name":"chat",`+stateless+"}")
	if got := h.next(); got.Method != "" {
		t.Errorf("without a handshake, got %s", got.line)
	}

	h = serve(t, chatty)
	h.call("chat", "{}")
	if got := h.next(); got.Method != "notifications/message" {
		t.Errorf("after a handshake, got %s", got.line)
	}
	h.next()
	for level, code := range map[string]int{"warning": 0, "loud": -32602} {
		h.request("logging/setLevel", fmt.Sprintf(`{"level":%q}`, level))
		if got := h.next(); got.Error.Code != code {
			t.Errorf("%s: got %s", level, got.line)
		}
	}
	h.call("chat", "{}")
	if got := h.next(); got.Method != "" {
		t.Errorf("below its level, got %s", got.line)
	}
}

func TestOldestHTTPSessionGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mcpserver.New(mcpserver.Options{})
		defer server.Close()
		handler := server.Handler(0)
		post := func(session, method, params string) *httptest.ResponseRecorder {
			request := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)))
			request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Session-Id": {session}}
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, request)
			return response
		}
		var sessions []string
		for range 1024 + 1 {
			sessions = append(sessions, post("", "initialize", initializeParams("2025-11-25")).Header().Get("Mcp-Session-Id"))
		}
		synctest.Wait()
		if first, second := post(sessions[0], "ping", "{}").Code, post(sessions[1], "ping", "{}").Code; first != http.StatusNotFound || second != http.StatusOK {
			t.Errorf("the first session got %d, and the second %d", first, second)
		}
	})
}
