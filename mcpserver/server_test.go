package mcpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/mcpserver"
)

func TestSlipsInArgumentsAreForgiven(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	for _, c := range []struct{ tool, given, want string }{
		{"set_breakpoint", `{"file":"7","line":" 3","column":0.0,"condition":null}`, `{"column":0,"file":"7","line":3}`},
		{"list_scripts", `{"mapped_only":"false","limit":1e2}`, `{"limit":100,"mapped_only":false}`},
		{"list_sessions", `null`, `{}`},
		{"get_timeline", `{"event_types":[],"since":0}`, `{"event_types":[],"since":0}`},
		{"launch_node", `{"breakpoints":"[{\"file\":\"a\",\"line\":\"2\",\"x\":1}]"}`, `{"breakpoints":[{"file":"a","line":2}]}`},
		{"select_option", `{"option_index":"0"}`, `{"option_index":[0]}`},
	} {
		h.call(c.tool, c.given)
		request := h.asked()
		if request.Command != "stepgate/"+c.tool || string(request.Arguments) != c.want {
			t.Errorf("%s %s became %s %s", c.tool, c.given, request.Command, request.Arguments)
		}
		request.answer("{}")
		h.next()
	}
}

func TestSchemaViolationsArePlainText(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	for _, c := range []struct{ tool, given, want string }{
		{"set_breakpoint", `{"file":"a","lien":3}`, `line is required; unknown argument "lien" was ignored (nearest known: "line")`},
		{"set_breakpoint", `{"file":null,"line":3}`, `file is required`},
		{"set_breakpoint", `{"file":"a","line":0}`, `line must be at least 1, not 0`},
		{"set_breakpoint", `{"file":"a","line":1.5}`, `line must be an integer, not 1.5`},
		{"set_breakpoint", `{"file":"a","line":1e30}`, `line must be an integer`},
		{"set_breakpoint", `{"file":"a","line":"NaN"}`, `line must be an integer`},
		{"set_breakpoint", `{"file":4,"line":1}`, `file must be a string, not 4`},
		{"attach_node", `{"port":70000}`, `port must be at most 65535`},
		{"launch_node", `{"env":{"A":1},"args":"x"}`, `args must be a list, not "x"; env.A must be a string`},
		{"launch_node", `{"breakpoints":[{"file":"a"}]}`, `breakpoints[0].line is required`},
		{"get_timeline", `{"event_types":["dom"]}`, `event_types[0] must be one of console, network, node_output`},
		{"pause", `{"session_id":"node_1"}`, `"node_1" is a session, so pass it as session`},
		{"resume", `[1]`, `the arguments must be an object`},
		{"setBreakpoint", `{}`, `Tool "setBreakpoint" not found. Did you mean "set_breakpoint"?`},
	} {
		h.call(c.tool, c.given)
		got := h.next()
		if text := got.texts()[0]; !got.Result.IsError || !strings.Contains(text, c.want) || strings.HasPrefix(text, "{") {
			t.Errorf("%s %s: got %s", c.tool, c.given, got.line)
		}
	}
}

func TestAnswers(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	const warning, quoted = `unknown argument "sesion" was ignored (nearest known: "session")`, `unknown argument \"sesion\" was ignored (nearest known: \"session\")`
	for _, c := range []struct {
		tool, arguments, body string
		want                  []string
	}{
		{"get_scope", `{}`, `{ "z": "a\u003cb \u0026 \\u003e", "a": 12345678901234567890 }`, []string{`{"z":"a<b & \\u003e","a":12345678901234567890}`}},
		{"get_scope", `{"sesion":"x"}`, `{}`, []string{`{"warning":"` + quoted + `"}`}},
		{"get_scope", `{"sesion":"x"}`, `{"a":{"warning":"inner"}}`, []string{`{"a":{"warning":"inner"},"warning":"` + quoted + `"}`}},
		{"get_scope", `{"sesion":"x"}`, `{"warning":"stale","z":1}`, []string{`{"warning":"stale; ` + quoted + `","z":1}`}},
		{"list_scripts", `{}`, `{"items":null}`, []string{`[]`}},
		{"list_scripts", `{"sesion":"x"}`, `{"items":[{"url":"u"}],"note":"9 more"}`, []string{`[{"url":"u"}]`, "9 more\nwarning: " + warning}},
		{"resume", `{}`, `{}`, []string{"resumed"}},
		{"resume", `{"sesion":"x"}`, `null`, []string{"resumed", "warning: " + warning}},
		{"close_session", `{"sesion":"x"}`, `{"status":"closed"}`, []string{`{"status":"closed"}`, "warning: " + warning}},
	} {
		if got := h.relay(c.tool, c.arguments, c.body); got.Result.IsError || !slices.Equal(got.texts(), c.want) {
			t.Errorf("%s %s of %s:\n got %q\nwant %q", c.tool, c.arguments, c.body, got.texts(), c.want)
		}
	}
}

func TestSessionsArePaged(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	if got := h.relay("list_sessions", "{}", `{"sessions":[]}`).texts(); !slices.Equal(got, []string{`{"sessions":[]}`}) {
		t.Errorf("with no session, got %q", got)
	}
	var all protocol.SessionList
	for i := range 256 {
		all.Sessions = append(all.Sessions, protocol.Session{Session: fmt.Sprint("node_", i+1), Kind: protocol.KindNode, URL: protocol.Nullable(strings.Repeat("é", 50))})
	}
	body, _ := json.Marshal(all)
	var seen []protocol.Session
	for len(seen) < len(all.Sessions) {
		text := h.relay("list_sessions", fmt.Sprintf(`{"offset":%d}`, len(seen)), string(body)).texts()[0]
		var page struct {
			Sessions []protocol.Session
			Note     string
		}
		if err := json.Unmarshal([]byte(text), &page); err != nil || len(text) > 16<<10 || len(page.Sessions) == 0 {
			t.Fatalf("after %d sessions came %d bytes: %.200s", len(seen), len(text), text)
		}
		seen = append(seen, page.Sessions...)
		var want string
		if left := len(all.Sessions) - len(seen); left > 0 {
			want = fmt.Sprintf("%d more left out; call again with offset=%d", left, len(seen))
		}
		if page.Note != want {
			t.Errorf("got the note %q, want %q", page.Note, want)
		}
	}
	if !slices.Equal(seen, all.Sessions) {
		t.Errorf("the pages hold %v", seen)
	}
}

func TestAdapterFailureKeepsItsCode(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	h.call("resume", "{}")
	request := h.asked()
	request.send(`{"type":"response","request_seq":%d,"success":false,"body":{"error":{"format":"a > b","variables":{"code":"not_paused"}}}}`, request.Seq)
	if got := h.next(); !got.Result.IsError || got.texts()[0] != `{"error":"not_paused","message":"a > b"}` {
		t.Errorf("got %s", got.line)
	}
}

func TestLostAdapterIsDialledAgain(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	h.call("resume", "{}")
	h.asked().conn.Close()
	if got := h.next(); !strings.Contains(got.texts()[0], `"target_gone"`) {
		t.Errorf("got %s", got.line)
	}
	if got := h.relay("resume", "{}", "{}"); got.texts()[0] != "resumed" {
		t.Errorf("got %s", got.line)
	}
}

func TestCallsOverlapAndCanBeCancelled(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	h.request("tools/call", `{"name":"wait_for_pause","_meta":{"progressToken":"p"}}`)
	id, waiting := h.lastID, h.asked()
	if got := h.relay("resume", "{}", "{}"); got.texts()[0] != "resumed" {
		t.Fatalf("got %s", got.line)
	}
	h.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
	if got := h.asked(); got.Command != "cancel" || string(got.Arguments) != fmt.Sprintf(`{"requestId":%d}`, waiting.Seq) {
		t.Errorf("the adapter got %s %s", got.Command, got.Arguments)
	}
	waiting.event("progressStart", fmt.Sprintf(`{"progressId":"a","title":"Late","requestId":%d}`, waiting.Seq))
	h.relay("resume", "{}", "{}")
	if rest := h.finish(); len(rest) > 0 {
		t.Errorf("a cancelled call is still spoken of: %q", rest)
	}
}

func TestProgressPrecedesTheAnswer(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	h.request("tools/call", `{"name":"launch_node","_meta":{"progressToken":"p"}}`)
	request := h.asked()
	request.event("progressStart", `{"progressId":"other","title":"Not ours"}`)
	request.event("progressStart", fmt.Sprintf(`{"progressId":"a","title":"Starting","requestId":%d}`, request.Seq))
	request.event("progressUpdate", `{"progressId":"a","message":"Binding","percentage":12.5}`)
	request.answer("{}")
	for i, message := range []string{"Starting", "Binding"} {
		got := h.next()
		for _, part := range []string{`"progressToken":"p"`, fmt.Sprintf(`"progress":%d`, i+1), message} {
			if got.Method != "notifications/progress" || !strings.Contains(string(got.Params), part) {
				t.Errorf("no %s in %s", part, got.line)
			}
		}
	}
}

func TestNoticeGoesWithItsSessionsNextAnswer(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	h.call("get_scope", `{"session":"node_1"}`)
	request := h.asked()
	for _, notice := range []string{"node_2 a", "node_1 b", "node_1 c", "node_1 d", "node_1 e", "node_1 e"} {
		session, message, _ := strings.Cut(notice, " ")
		request.event("stepgate/notice", fmt.Sprintf(`{"session":%q,"message":%q}`, session, message))
	}
	request.answer(`{"z":1}`)
	got := slices.Concat(h.next().texts(), h.relay("list_processes", "{}", "{}").texts(), h.relay("resume", "{}", "{}").texts(), h.relay("resume", "{}", "{}").texts())
	if want := []string{`{"z":1,"notice":"c; d; e"}`, "{}", "resumed", "notice: node_2: a", "resumed"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestBadLinesAreSurvived(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	for _, c := range []struct {
		line string
		code int
		id   any
	}{
		{`{"jsonrpc":`, -32700, nil},
		{"\xff\x00", -32700, nil},
		{`[]`, -32600, nil},
		{`7`, -32600, nil},
		{`{}`, -32600, nil},
		{`{"id":"x","method":"ping"}`, -32600, "x"},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, -32600, nil},
		{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, -32600, nil},
		{`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, -32600, 1.5},
		{`{"jsonrpc":"2.0","id":"w"}`, -32600, "w"},
		{`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"gets no answer"}}` + "\n" + `{"jsonrpc":"2.0","id":"v","method":"ping"}`, 0, "v"},
		{`{"jsonrpc":"2.0","id":"u","method":"tools/list","params":{"cursor":"x"}}`, -32602, "u"},
		{`{"jsonrpc":"2.0","id":"t","method":"tools/call","params":null}`, -32600, "t"},
		{`{"jsonrpc":"2.0","id":"y","method":"nothing"}`, -32601, "y"},
		{`"` + strings.Repeat("x", mcpserver.MaxMessageBytes) + `"`, -32600, nil},
		{"\n\uFEFF" + `{"jsonrpc":"2.0","id":"z","method":"ping"}` + "\r", 0, "z"},
	} {
		h.send(c.line)
		if got := h.next(); got.Error.Code != c.code || got.ID != c.id {
			t.Errorf("%.50q: got %s", c.line, got.line)
		}
	}
}

func TestCallInFlightIsAnsweredAfterInputEnds(t *testing.T) {
	h := serve(t, mcpserver.Options{})
	h.call("resume", "{}")
	request := h.asked()
	h.stdin.Close()
	request.answer("{}")
	if got := h.next(); !slices.Equal(got.texts(), []string{"resumed"}) {
		t.Errorf("got %s", got.line)
	}
	if err := receive(t, h.ended); err != nil {
		t.Error(err)
	}
}

func TestPanicFailsOneCall(t *testing.T) {
	set := mcpserver.DefaultTools()
	set.Tools = append(set.Tools, mcpserver.NewTool("faulty", protocol.Observe, "", func(context.Context, *mcpserver.Server, protocol.None) (mcpserver.Answer, error) {
		panic("slip")
	}))
	h := serve(t, mcpserver.Options{Set: set})
	h.call("faulty", "{}")
	if got := h.next(); !got.Result.IsError || !strings.HasPrefix(got.texts()[0], `{"error":"internal_error"`) {
		t.Errorf("got %s", got.line)
	}
	if got := h.relay("resume", "{}", "{}"); got.texts()[0] != "resumed" {
		t.Errorf("got %s", got.line)
	}
}

func TestGrantAndAdmission(t *testing.T) {
	outcomes := make(chan string, 8)
	h := serve(t, mcpserver.Options{
		Grant: policy.Grant{Current: func() policy.Grant { return policy.Grant{Mode: policy.Admin} }},
		Admit: func(tool string, _ json.RawMessage) (done func(string), refusal error) {
			if tool == "pause" {
				refusal = protocol.Errorf(protocol.CodeLimitExceeded, "not now")
			}
			return func(outcome string) { outcomes <- tool + " " + outcome }, refusal
		},
	})
	if listed := string(h.list().line); strings.Contains(listed, `"name":"evaluate"`) || !strings.Contains(listed, `"name":"resume"`) {
		t.Errorf("listed %s", listed)
	}
	h.call("evaluate", `{"expression":"1"}`)
	if got := h.next(); !strings.HasPrefix(got.texts()[0], `{"error":"denied"`) || !strings.Contains(got.texts()[0], "--allow-eval") {
		t.Errorf("got %s", got.line)
	}
	h.relay("resume", "{}", "{}")
	for _, tool := range []string{"pause", "nothing"} {
		h.call(tool, "{}")
		h.next()
	}
	for _, want := range []string{"evaluate denied", "resume ok", "pause limit_exceeded", "nothing error"} {
		if got := receive(t, outcomes); got != want {
			t.Errorf("got the outcome %q, want %q", got, want)
		}
	}
	h.server.ToolsChanged()
	if got := h.next(); got.Method != "notifications/tools/list_changed" {
		t.Errorf("got %s", got.line)
	}
}

func TestToolListIsSmallAndAnnotated(t *testing.T) {
	const budget = 40_000
	list := serve(t, mcpserver.Options{}).list()
	t.Logf("%d tools in %d bytes", len(list.Result.Tools), len(list.line))
	if len(list.line) > budget || len(list.Result.Tools) != len(mcpserver.DefaultTools().Tools) {
		t.Errorf("%d tools take %d bytes, and the budget is %d", len(list.Result.Tools), len(list.line), budget)
	}
	hints := map[string]string{
		"get_scope":     "map[readOnlyHint:true]",
		"resume":        "map[destructiveHint:false readOnlyHint:false]",
		"screenshot":    "map[destructiveHint:false readOnlyHint:false]", // It can write a file.
		"evaluate":      "map[destructiveHint:true readOnlyHint:false]",
		"close_session": "map[destructiveHint:true readOnlyHint:false]",
	}
	for _, tool := range list.Result.Tools {
		if tool.Description == "" || tool.InputSchema["type"] != "object" || tool.InputSchema["properties"] == nil || tool.InputSchema["anyOf"] != nil {
			t.Errorf("%s: %q, %v", tool.Name, tool.Description, tool.InputSchema)
		}
		if want, named := hints[tool.Name]; named && fmt.Sprint(tool.Annotations) != want {
			t.Errorf("%s: %v", tool.Name, tool.Annotations)
		}
	}
}
