package compiled_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// tillLogpoints starts with one that shows the placement. field is what the client calls a template.
func tillLogpoints(project *debugtest.Project, file, field, hitField string) []args {
	return []args{
		project.At(file, "first").With(field, "{"+inCondition+"}"),
		project.At(file, "scan").With(field, "scan {look(count)} {item} {item.no.such}"),
		project.At(file, "result").With(field, "result {total}").With("condition", "count % 2"),
		project.At(file, "third").With(field, "third {sum}").With("condition", "sum.no.such"),
		project.At(file, "loop").With(field, "loop {i}").With("condition", "i % 40 === 0").With(hitField, "%3"),
	}
}

// sameStory plays a session under both placements. Each note must be the same, but for the one that play returns, which shows the placement.
func sameStory(t *testing.T, project *debugtest.Project, play func(project *debugtest.Project, note func(...any)) (telling string)) []string {
	t.Helper()
	var stories [2][]string
	for i, project := range []*debugtest.Project{project, withBreakpoints(t, project)} {
		if telling := play(project, func(parts ...any) { stories[i] = append(stories[i], fmt.Sprintln(parts...)) }); telling != fmt.Sprint(i == 1) {
			t.Errorf("the logpoints being breakpoints is %s in run %d", telling, i)
		}
	}
	if !slices.Equal(stories[0], stories[1]) {
		t.Errorf("with compiled logpoints:\n%s\nand with breakpoints:\n%s", strings.Join(stories[0], ""), strings.Join(stories[1], ""))
	}
	return stories[0]
}

// playTill takes an agent whose program has been started with tillLogpoints.
func playTill(project *debugtest.Project, agent *debugtest.Agent, file string, note func(...any)) (telling string) {
	notePause := func(pause debugtest.JSON) {
		top := pause.Get("call_stack.0")
		note(pause.Str("reason"), top.Str("function_name"), top.Int("line"), top.Int("column"), top.Get("scope_types").Text, pause.Get("locals").Text)
	}
	resume := func(marker string) {
		agent.Call("resume", nil)
		notePause(agent.WantPause(file, marker))
	}
	notePause(agent.WantPause(file, "start"))
	// The logpoints call this function and throw, and must stop for neither.
	agent.Break(file, "look")
	agent.Call("set_pause_on_exceptions", args{"state": "all"})
	for _, kind := range strings.Fields("over into over out over over into over over over") {
		notePause(agent.Call("step_"+kind, nil))
	}
	// No logpoint is hit in a pause.
	note(agent.Call("evaluate", args{"expression": "scan(item, 9)"}).Str("preview"))
	note(agent.Call("get_source", args{"file": file, "line": project.Line(file, "scan")}).Str("source"))

	agent.Call("set_breakpoint", project.At(file, "turn").With("condition", "i === 150"))
	resume("turn")
	agent.Break(file, "fourth")
	resume("fourth")
	agent.Call("remove_breakpoint", args{"id": "bp_2"})
	notePause(agent.Call("step_over", nil))
	agent.WantValue("looks", "3")
	notePause(agent.WantAt(agent.Call("step_out", nil), file, "end"))

	hits := agent.Call("get_logpoint_hits", nil).List("items")
	for _, hit := range hits[1:] {
		note(hit.Int("line"), hit.Str("message"))
	}
	for _, set := range agent.Call("list_breakpoints", nil).List("") {
		note(set.Text)
	}
	return hits[0].Str("message")
}

func TestAnAgentStepsAmongCompiledLogpoints(t *testing.T) {
	const file = "till.cjs"
	debugtest.EachNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		story := sameStory(t, project, func(project *debugtest.Project, note func(...any)) string {
			agent := project.MCP()
			agent.Launch(args{"script": file}, tillLogpoints(project, file, "log_message", "hit_condition")...)
			return playTill(project, agent, file, note)
		})
		if all := strings.Join(story, ""); !strings.Contains(all, "loop 200") || !strings.Contains(all, "#code") || !strings.Contains(all, "result 10") {
			t.Errorf("hits are missing:\n%s", all)
		}
	})
}

func TestAnAgentStepsAmongAPagesCompiledLogpoints(t *testing.T) {
	const file = "till.js"
	project := debugtest.Fixture(t, "compiled")
	project.Write(file, project.Read("till.cjs"))
	project.Write("index.html", `<script src="till.js"></script>`)
	url := project.Serve(".") + "/"
	sameStory(t, project, func(project *debugtest.Project, note func(...any)) string {
		agent := project.MCP()
		agent.Call("launch_chrome", args{
			"url": url, "headless": true, "chrome_path": debugtest.Chromium(t), "args": debugtest.ChromiumFlags(),
			"breakpoints": tillLogpoints(project, file, "log_message", "hit_condition"),
		})
		return playTill(project, agent, file, note)
	})
}

func TestAnEditorStepsAmongCompiledLogpoints(t *testing.T) {
	const file = "till.cjs"
	project := debugtest.Fixture(t, "compiled")
	// The entry is at a logpoint too.
	project.Replace(file, "class Item {", "globalThis.began = true; // @entry\nclass Item {")
	sameStory(t, project, func(project *debugtest.Project, note func(...any)) string {
		editor, logpoints := project.DAP(), append(tillLogpoints(project, file, "logMessage", "hitCondition"), project.At(file, "entry").With("logMessage", "entry"))
		editor.Start("launch", args{"program": project.Path(file), "stopOnEntry": true}, logpoints...)
		for _, move := range [][2]string{{"", "entry"}, {"continue", "start"}, {"next", "first"}, {"stepIn", "scan"}, {"next", "many"}, {"restartFrame", "scan"}} {
			if move[0] == "restartFrame" {
				editor.Call(move[0], args{"frameId": editor.Frame})
			} else if move[0] != "" {
				editor.Move(move[0])
			}
			editor.WantPause(file, move[1])
			note(editor.Expand(editor.Call("scopes", args{"frameId": editor.Frame}).Get("scopes.0")).Pluck("", "name").Text)
		}
		// A hover may have no side effect, which a logpoint in the function must not add.
		editor.Call("evaluate", args{"expression": "scan(item, 1)", "frameId": editor.Frame, "context": "hover"}).Want("result", "2")

		logpoints[1] = logpoints[1].With("logMessage", "changed {count}")
		editor.Break(file, logpoints...)
		editor.Move("continue")
		editor.WantPause(file, "end")
		editor.WantValue("looks", "2")
		console := editor.Console()
		telling := fmt.Sprint(strings.Contains(console, "true\n"))
		note(strings.Replace(console, telling+"\n", "", 1))
		return telling
	})
}

func TestAHotLogpointLosesNothing(t *testing.T) {
	project := debugtest.Fixture(t, "compiled")
	agent, line := project.MCP(), project.At("hot.cjs", "rate").With("log_message", "{"+inCondition+"}")
	agent.Launch(args{"script": "hot.cjs", "args": []string{"exit"}}, line.With("condition", "i % 20 === 0"),
		project.At("hot.cjs", "pass").With("log_message", "never").With("condition", "(() => { for (;;); })()"))
	agent.WantEnd(3)
	agent.Call("get_logpoint_hits", args{"limit": 1}).Want("total", 5000).Want("items.0.message", "false")
	agent.Fail("wait_for_pause", args{"timeout_ms": 1}, "pause_timeout").WantContains("message", "95000")
	agent.Call("list_breakpoints", nil).WantContains("1.last_error", "loop")
}

func TestACompiledLogpointKeepsToTheTargetRules(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("tick.js", "let looks = 0;\nfunction tick() {\n  return looks; // @tick\n}\ntick();\n")
	project.Write("vault.html", `<script src="tick.js"></script>`)
	project.Write("index.html", `<script src="tick.js"></script><iframe src="vault.html"></iframe>`)
	agent := project.MCP("--protected-targets", "/vault")
	agent.Call("launch_chrome", args{
		"url": project.Serve(".") + "/", "headless": true, "chrome_path": debugtest.Chromium(t), "args": debugtest.ChromiumFlags(),
		"breakpoints": []args{project.At("tick.js", "tick").With("log_message", "{++looks} {location.pathname} {"+inCondition+"}")},
	})
	// The page stays at the protected address until the logpoint has stopped running there.
	agent.Call("evaluate", args{"expression": `new Promise((done) => {
		history.pushState(0, "", "/vault");
		const timer = setInterval(() => looks === tick() && looks === tick() && (clearInterval(timer), history.pushState(0, "", "/back"), done()), 20);
	})`, "timeout_ms": 45000})
	debugtest.Eventually(t, "the logpoint runs again", func() bool {
		return agent.Call("evaluate", args{"expression": "tick() < tick()"}).Is("value", true)
	})
	agent.WantValue("frames[0].eval('looks')", "0")
	agent.Call("get_logpoint_hits", nil).Want("items.0.message", "1 / false").WantContains("", " /back ")
}
