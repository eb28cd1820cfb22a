package faults_test

import (
	"fmt"
	"io"
	"regexp"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// logger obeys each line of its input in its main thread and in a worker. It prints how many of the objects that they logged are alive.
const logger = `const { Worker, isMainThread, parentPort } = require('node:worker_threads');
const logged = [];
function obey(order) {
  if (order === 'log') {
    for (const object of [{}, new Error('logged')]) {
      logged.push(new WeakRef(object));
      console.debug(object);
    }
    if (isMainThread) console.count('logs'), console.timeLog('up');
  }
  gc();
  return logged.filter((ref) => ref.deref()).length;
}
if (isMainThread) {
  const worker = new Worker(__filename);
  let turn = 0, alive;
  console.time('up');
  worker.on('message', (more) => process.stdout.write('turn ' + ++turn + ' alive ' + (alive + more) + '.\n'));
  require('node:readline').createInterface(process.stdin).on('line', (order) => { alive = obey(order); worker.postMessage(order); });
} else {
  parentPort.on('message', (order) => parentPort.postMessage(obey(order)));
}
`

func TestLoggedObjectsAreLetGo(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		project.Write("logger.cjs", logger)
		program := project.StartNode("--expose-gc", "--inspect-port=0", "logger.cjs")
		turn := 0
		order := func(what string) (alive string) {
			turn++
			_, _ = io.WriteString(program.Stdin, what+"\n")
			return program.WaitOutput(fmt.Sprintf(`turn %d alive (\d+)\.`, turn))
		}
		order("count")
		agent := project.MCP()
		agent.Call("attach_node", args{"pid": program.PID})
		for range 2 {
			order("log")
			debugtest.Eventually(t, "the objects are collected while we are attached", func() bool { return order("count") == "0" })
		}
		agent.Call("get_console_logs", args{"search": "logs:"}).Pluck("items", "text").Want("", []string{"logs: 1", "logs: 2"})
		agent.Call("get_console_logs", args{"search": "does not exist"}).WantAbsent("items.0")

		editor := project.DAP()
		editor.Start("attach", args{"processId": program.PID})
		order("log")
		logged := editor.WantOutput("Error: logged")
		agent.Call("close_session", nil)
		editor.Expand(logged).WantContains("", "logged")
		editor.Call("disconnect", nil)
		if alive := order("count"); alive != "0" {
			t.Errorf("%s logged objects are alive after the last debugger has left", alive)
		}
	})
}

func TestAWorkersHugeLogIsClipped(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		project.Write("main.cjs", `const { Worker, isMainThread } = require('node:worker_threads');
if (isMainThread) new Worker(__filename, { stdout: true });
else { console.log('é'.repeat(900000), 'end'); debugger; }
`)
		agent := project.MCP()
		agent.Launch(args{"script": "main.cjs", "inspect_mode": "inspect"})
		agent.Call("wait_for_pause", nil)
		// The mark counts only what was kept, which is less than a tenth.
		if text := agent.Call("get_console_logs", nil).Str("items.0.text"); !keptLittle.MatchString(text) {
			t.Errorf("the text arrived whole: it ends in %s", text[len(text)-30:])
		}
	})
}

var keptLittle = regexp.MustCompile(`\(\+\d{4,5} chars\)$`)
