package mcpserver

import "slices"

const instructions = `Debugs running JavaScript and TypeScript in Node, Chrome, Deno, Bun and Workers, in terms of the original source files.
Don't know where? Start with record: it runs a command, test or page once, and returns the failures, the calls that led there and suspects. Then recall asks that run for calls, a line's values, a value's origin or an object's changes.
Know where, or is the process live? Use trace: one call runs a command (or joins a pid, page or session), captures values at lines, function calls, exceptions or writes, and cleans up. A trigger (http, click, evaluate) makes it happen; {exceptions:"mine"} explains a 500. For "slow" or "leaks", use profile.
To look around instead: launch_node with breakpoints returns the pause with its source and locals; then evaluate, step_over, resume, close_session.
A live server needs no restart: list_processes, then pass its pid; evaluate with file reads a module's variables. A breakpoint with log_message never pauses; read get_logpoint_hits.
Pages: launch_chrome, page_snapshot, then click or fill; an action that reaches a breakpoint returns the pause.
Lines count from 1, columns from 0. Omit session unless a call asks for it.`

// DefaultTools returns the tools that debug Node and Chrome, and drive a page.
func DefaultTools() ToolSet {
	return ToolSet{Instructions: instructions, Tools: slices.Concat(debugTools(), browserTools())}
}

const coreInstructions = `Debugs running JavaScript and TypeScript in Node, Chrome, Deno, Bun and Workers, in terms of the original source files.
Don't know where? Start with record, then ask recall. Know where, or is the process live (list_processes)? Use trace; {exceptions:"mine"} explains a 500. For "slow", "leaks" or "hangs", use profile.
To look around: launch_node with breakpoints returns the pause with its source and locals; then evaluate, resume, wait_for_pause, close_session.
Pages: launch_chrome and page_snapshot. To act on one, give trace a probe such as {requests:true} and trigger.steps, e.g. [{fill:{label:"Name",value:"Ann"}},{click:{role:"button",name:"Save"}}]. An element is named by ref, css, text, role with name, label or test_id. Other steps: navigate {url}, press_key {key}, select_option, check, wait_for.
Lines count from 1, columns from 0. Omit session unless a call asks for it.`

// coreTools names those that the recipes use, and those without which a session or a pause could not be ended.
var coreTools = []string{
	"record", "recall", "trace", "profile", "list_processes", "launch_node", "attach_node", "launch_chrome", "close_session",
	"set_breakpoint", "remove_breakpoint", "wait_for_pause", "resume", "evaluate",
	"page_snapshot", "emulate", "mock_request", "get_network_requests", "get_request_body", "get_response_body",
}

// CoreTools returns twenty of the default tools, for a client with a small budget.
func CoreTools() ToolSet {
	set := ToolSet{Instructions: coreInstructions, leftOut: map[string]Tool{}}
	for _, tool := range DefaultTools().Tools {
		if slices.Contains(coreTools, tool.Name) {
			set.Tools = append(set.Tools, tool)
		} else {
			set.leftOut[tool.Name] = tool
		}
	}
	return set
}

// chapter puts tools under one heading of the reference.
func chapter(title string, tools ...Tool) []Tool {
	for i := range tools {
		tools[i].chapter = title
	}
	return tools
}
