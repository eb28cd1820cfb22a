//go:build unix

package services_test

import (
	"fmt"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestAWrapperStandsForItsProgramAlsoAfterARestart(t *testing.T) {
	project := debugtest.Fixture(t, "services")
	servePayments(t, project)
	port := debugtest.FreePort(t)
	project.Env = append(project.Env, "NODE_OPTIONS=--inspect-port=0", fmt.Sprint("PORT=", port))
	project.Write("package.json", `{"type": "module", "scripts": {"dev": "tsx watch src/checkout.ts"}}`)
	npm := project.Start("npm", "run", "dev")
	npm.WaitOutput("(listening on http)")
	agent := project.MCP()
	charge := args{
		"pid": npm.PID, "timeout_ms": patientMS, "trigger": args{"http": args{"url": fmt.Sprintf("http://127.0.0.1:%d/pay", port)}},
		"probes": []args{project.At("src/money.ts", "round").With("values", []string{"euros"})},
	}
	agent.Call("trace", charge).Want("probes.0.rows", [][]any{{1, 12.5}})
	if attaches := strings.Count(npm.Stderr(), "Debugger attached"); attaches != 1 {
		t.Errorf("%d processes were attached to, and only the server should be", attaches)
	}

	agent.Call("attach_node", args{"pid": npm.PID})
	before := agent.Call("evaluate", args{"expression": "process.pid"}).Int("value")
	project.Replace(checkout, "12.5", "99")
	npm.WaitOutput(`(?s)(listening on http.*listening on http)`)
	debugtest.Eventually(t, "the new process has joined", func() bool {
		answer, failed := agent.Go("evaluate", args{"expression": "process.pid"}).Outcome()
		return !failed && !answer.Is("value", before)
	})
	agent.Call("trace", charge).Want("probes.0.rows", [][]any{{1, 99}}).WantContains("note", "started a new process")
	agent.Call("close_session", nil).WantAbsent("note")
	wantPage(t, fmt.Sprintf("http://127.0.0.1:%d/pay", port), declined)
}
