package faults_test

import (
	"fmt"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// huge takes three bytes a character, so that a bound in characters is not enough.
var huge = strings.Repeat("語", 30_000)

func TestAnswersAboutNodeStaySmall(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("many.js", strings.Repeat("exports.next = (n) => n + 1;\n", 1000))
	project.Write("main.js", strings.ReplaceAll(`require('./many.js');
process.title = 'HUGE'.slice(0, 100);
const big = 'HUGE';
require('node:vm').runInThisContext('console.log(1)\n//# sourceMappingURL=' + big, 'http://localhost/' + big);
class CHUGE extends Error {}
const deep = (depth) => (depth > 0 ? deep(depth - 1) : fHUGE(big));
function fHUGE(aHUGE) {
  const wide = Object.fromEntries(Array.from({ length: 300 }, (_, i) => [i + big, big]));
  console.log(big, wide); // @log
  throw new CHUGE(big);
}
try { deep(10000); } catch {}
debugger;
`, "HUGE", huge[:9000*3]))
	var breakpoints []args
	for line := range 1000 {
		breakpoints = append(breakpoints, args{"file": "many.js", "line": line + 1, "column": 22, "condition": "n < 0"})
	}
	breakpoints[0]["condition"] = "n === '" + huge + "'"
	breakpoints = append(breakpoints, project.At("main.js", "log").With("log_message", strings.Repeat("{big} {wide} {[big]} {[wide]}", 10)))

	agent := project.MCP()
	small(t, agent, "launch_node", args{"command": "node", "args": []string{"--stack-size=4000", "main.js", huge}, "label": huge, "timeout_ms": 45_000,
		"breakpoints": append(breakpoints, args{"file": "main.js", "line": 12})}).Get("pause")
	agent.Call("set_pause_on_exceptions", args{"state": "all"})
	agent.Call("resume", nil)
	small(t, agent, "wait_for_pause", args{"timeout_ms": 45_000}).WantContains("exception.message", "語")
	wide := small(t, agent, "evaluate", args{"expression": "wide"}).Str("object_id")
	for _, c := range []struct {
		tool string
		args args
	}{
		{"get_call_stack", nil}, {"get_call_stack", args{"offset": 9990}}, {"get_scope", nil}, {"get_scope", args{"scope_type": "closure"}},
		{"get_object_properties", args{"object_id": wide}}, {"evaluate", args{"expression": "big + big"}},
		{"evaluate", args{"expression": "wide", "return_by_value": true}}, {"evaluate", args{"expression": "(() => { throw new Error(big) })()"}},
		{"list_breakpoints", nil}, {"list_scripts", args{"mapped_only": false}}, {"list_sessions", nil}, {"list_targets", nil}, {"list_processes", nil},
		{"get_source", args{"file": "main.js"}}, {"get_console_logs", nil}, {"get_node_output", nil}, {"get_logpoint_hits", nil}, {"get_timeline", nil},
		{"resolve_source_position", args{"file": huge, "line": 1}}, {"step_over", args{"timeout_ms": 45_000}},
	} {
		small(t, agent, c.tool, c.args)
	}
	wantSmallFailures(t, agent, map[string]args{
		"get_source": {"file": huge}, "set_breakpoint": {"file": huge, "line": 1}, "pause": {"session_id": huge}, "resume": {"session": huge},
		"launch_node": {"script": huge}, "get_scope": {"scope_type": huge}, "get_call_stack": {huge: 1, "offset": huge},
	})
	logMemory(t, agent.Process)
}

func wantSmallFailures(t *testing.T, agent *debugtest.Agent, calls map[string]args) {
	t.Helper()
	for tool, arguments := range calls {
		if answer, failed := agent.Go(tool, arguments).Outcome(); !failed || len(answer.Text) > answerLimit {
			t.Errorf("%s should fail briefly, and gave %d bytes: %.400s", tool, len(answer.Text), answer.Text)
		}
	}
}

func TestAnswersAboutAPageStaySmall(t *testing.T) {
	project := debugtest.NewProject(t)
	var attributes, options strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&attributes, ` data-a%d="%[1]d"`, i)
		fmt.Fprintf(&options, `<option selected>option %d</option>`, i)
	}
	project.Write("data.txt", huge)
	project.Write("index.html", strings.ReplaceAll(`<!doctype html><meta charset="utf-8"><title>HUGE</title>
<form><input id="field" name="HUGE" value="HUGE" placeholder="HUGE"><select name="many" multiple>`+options.String()+`</select></form>
<button id="HUGE" title="HUGE"`+attributes.String()+` onclick="alert('HUGE')">HUGE</button>
<script>
for (let i = 0; i < 150; i++) document.cookie = i + 'c'.repeat(20) + '=1';
history.replaceState(null, '', '#HUGE');
fetch('data.txt?' + 'q'.repeat(50000), { method: 'POST', body: 'HUGE' }).then((r) => r.text()).then((text) => { console.log(text); document.body.id = 'done'; });
</script>`, "HUGE", huge))
	agent := project.MCP()
	agent.LaunchChrome(project.Serve("."))
	small(t, agent, "wait_for", args{"selector": "#done"})
	request := small(t, agent, "get_network_requests", args{"url_match": "data.txt"}).Str("items.0.request_id")
	for _, c := range []struct {
		tool string
		args args
	}{
		{"get_url", nil}, {"list_targets", nil}, {"list_sessions", nil}, {"page_snapshot", nil}, {"get_cookies", nil}, {"get_timeline", nil},
		{"get_request_body", args{"request_id": request}}, {"get_response_body", args{"request_id": request}},
		{"query_selector", args{"selector": "button"}}, {"get_element_html", args{"selector": "body"}}, {"locate", args{"selector": "*", "limit": 100}},
		{"suggest_locator", args{"selector": "button"}}, {"get_form_state", nil}, {"fill", args{"selector": "#field", "value": huge}},
		{"select_option", args{"selector": "select", "option_index": 1}}, {"click", args{"selector": "button"}}, {"handle_dialog", args{"accept": true}},
	} {
		small(t, agent, c.tool, c.args)
	}
	wantSmallFailures(t, agent, map[string]args{"click": {"selector": "[" + huge + "]]"}, "press_key": {"key": huge}, "navigate": {"url": "http://[" + huge}})
}

func TestAFailedLaunchInATerminalIsNotSaidToHavePrintedNothing(t *testing.T) {
	project := debugtest.Fixture(t, "faults")
	trace := project.Stepgate("trace", "work.cjs#tick", "--", "go", "version")
	trace.Wait()
	if said := trace.Stderr(); trace.Stdout() == "" || !containsAny(said, "is in the terminal") {
		t.Errorf("the command printed %q, and stepgate said: %s", trace.Stdout(), said)
	}
}
