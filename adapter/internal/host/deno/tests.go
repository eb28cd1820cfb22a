package deno

import (
	_ "embed"
	"fmt"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

// After a file's tests, a Deno that still has a debugger runs until its work is done, where it would otherwise
// drop that. So with a timer or a server left behind, it never ends unless we have gone by then.

//go:embed tests.js
var testsJS string

func (h *thread) testsGlobal() string { return h.session.Global() + "e" }

// watchForLastTest runs before the file does.
func (h *thread) watchForLastTest() {
	ended, _ := h.target.NewBinding(func(string) { h.finish() })
	h.target.Backend.AddBinding(ended, mainContext)
	h.target.Backend.Evaluate(backend.Evaluation{Code: fmt.Sprintf("(()=>{%s\nwatchForLastTest(%q,%q)})()%s", testsJS, ended, h.testsGlobal(), backend.OwnScript)})
}

// endLastTest tells a file that waits there that we are about to hang up.
func (h *thread) endLastTest() {
	if h.runsTests {
		h.cdp.Send("Runtime.evaluate", cdp.Params{"expression": "globalThis." + h.testsGlobal() + "?.()" + backend.OwnScript, "silent": true, "disableBreaks": true})
	}
}
