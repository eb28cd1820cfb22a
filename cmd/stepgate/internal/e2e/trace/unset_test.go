package trace_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const unset = `{"$unset":"<unavailable>"}`

// writeCycle writes modules whose functions run before limit, Shape, twice and count are set, and again after.
func writeCycle(project *debugtest.Project) {
	project.Write("a.mjs", `import { describe } from './b.mjs';
function early() {
  return [() => count, () => twice]; // @early
}
early();
export const limit = 5;
export default class Shape {}
export let count = 1;
const twice = function (n) { return this ?? 2 * n; };
export { twice };
early();
console.log('done', describe());
`)
	project.Write("b.mjs", `import Shape, { limit } from './a.mjs';
import * as all from './a.mjs';
export function describe() {
  for (const text of ['max ']) return text + limit; // @describe
}
try { describe(); } catch (e) { console.log('caught', e.message); }
`)
}

func TestProbesShowAnUnsetExportAsUnavailable(t *testing.T) {
	debugtest.EachNode(t, "faults", func(_ *testing.T, project *debugtest.Project) {
		writeCycle(project)
		agent, at := project.MCP(), project.At("b.mjs", "describe")
		agent.Call("trace", running("a.mjs",
			at.With("values", []string{"limit", "Shape", "limit + 1", "({limit})", "typeof Shape", "eval('limit')", "all"}),
			at.With("when", "limit > 1").With("values", []string{"new Shape() instanceof Shape"}),
			project.At("a.mjs", "early"),
			project.At("a.mjs", "early").With("values", []string{"twice(2)", "++count"}),
		)).Want("exit_code", 0).
			Want("probes.0.rows.0.1", raw(unset)).Want("probes.0.rows.0.2", raw(unset)).WantContains("probes.0.rows.0.3.$threw", "before initialization").
			Want("probes.0.rows.1.1", 5).Want("probes.0.rows.1.3", 6).Want("probes.0.rows.1.4.limit", 5).Want("probes.0.rows.1.5", "function").Want("probes.0.rows.1.6", 5).
			Want("probes.1.rows", raw(`[[1,true]]`)).WantContains("probes.1.message", "before initialization").
			Want("probes.2.rows.0.1", raw(unset)).Want("probes.2.rows.1.1", 1).
			Want("probes.3.rows.1", raw(`[2,4,2]`))
		agent.Call("trace", running("a.mjs", args{"exceptions": "mine"}, args{"file": "b.mjs", "function": "describe"})).Want("exit_code", 0).
			Want("probes.0.rows.0.4.limit", raw(unset)).Want("probes.1.hits", 2)
	})
}

func TestAPauseShowsAnUnsetExportAsUnavailable(t *testing.T) {
	debugtest.EachNode(t, "faults", func(_ *testing.T, project *debugtest.Project) {
		writeCycle(project)
		editor := project.DAP()
		editor.Start("launch", args{"program": "a.mjs"}, project.At("a.mjs", "early"),
			project.At("b.mjs", "describe").With("logMessage", "limit is {limit}"))
		frame := editor.WantPause("a.mjs", "early").Int("stackFrames.0.id")
		editor.WantOutput("limit is <unavailable>")
		editor.Expand(editor.Scope("Module")).Find("", "name", "count").Want("value", "<unavailable>")
		hover := args{"expression": "count", "frameId": frame, "context": "hover"}
		editor.Call("evaluate", hover).Want("result", "<unavailable>")
		editor.WantValue("try { count += 1 } catch (e) { e.name }", `"ReferenceError"`)
		editor.Move("continue")
		frame = editor.WantPause("a.mjs", "early").Int("stackFrames.0.id")
		editor.WantValue("[count] = [7]\ncount++\ntwice(count)", "16")
		editor.Call("evaluate", hover.With("frameId", frame)).Want("result", "8")
	})
}

func TestAnUnsetExportInAPageAndInATerminal(t *testing.T) {
	project := debugtest.NewProject(t)
	writeCycle(project)
	terminal := project.Stepgate("trace", project.Place("b.mjs", "describe"), "limit={limit}", "--", "node", "a.mjs")
	terminal.WantExit(0)
	wantText(t, terminal.Stdout(), "limit=<unavailable>\n", "limit=5\n")

	project.Write("index.html", `<meta http-equiv="Content-Security-Policy" content="script-src 'self'"><script type="module" src="a.mjs"></script>`)
	agent := project.MCP()
	agent.LaunchChrome(project.Serve("."))
	agent.Call("set_breakpoint", project.At("a.mjs", "early").With("log_message", "{count} {twice(count)}"))
	agent.Break("b.mjs", "describe")
	agent.Call("reload", nil)
	agent.WantPause("b.mjs", "describe")
	agent.WantValue("limit", "<unavailable>")
	agent.Call("evaluate", args{"expression": "limit.toFixed()"}).WantContains("message", "before initialization")
	agent.Call("resume", nil)
	agent.WantPause("b.mjs", "describe")
	agent.Call("get_logpoint_hits", nil).Pluck("items", "message").Want("", []string{"<unavailable> undefined", "1 2"})
}

func TestAnUnsetExportInCodeThatAModuleEvaluated(t *testing.T) {
	debugtest.EachNode(t, "faults", func(_ *testing.T, project *debugtest.Project) {
		project.Write("named.js", "globalThis.ran = true; // @named\n")
		project.Write("a.mjs", `import { readFileSync } from 'node:fs';
eval(readFileSync('named.js') + '//# sourceURL=' + import.meta.url.replace('a.mjs', 'named.js'));
eval('(function unnamed() { debugger })()');
export const limit = 5;
`)
		editor := project.DAP()
		editor.Start("launch", args{"program": "a.mjs"}, project.At("named.js", "named").With("logMessage", "limit is {limit}, then {[limit].join()}"))
		editor.WantOutput("limit is <unavailable>")
		thread := editor.Event("stopped").Int("threadId")
		editor.Frame = editor.Call("stackTrace", args{"threadId": thread}).Want("stackFrames.0.name", "unnamed").Int("stackFrames.0.id")
		editor.WantValue("try { [limit].join() } catch (e) { e.name }", `"ReferenceError"`)
	})
}
