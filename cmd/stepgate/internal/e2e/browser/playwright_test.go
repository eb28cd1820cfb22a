package browser_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestWhatThePageSeesUnderPlaywright(t *testing.T) {
	s := serveBoard(t)
	journey := args{"command": "node", "args": list{"journey.mjs", debugtest.Chromium(t), s.url}}

	traced := s.Call("trace", journey.With("timeout_ms", waitMS).With("probes", list{
		args{"file": boardScript, "function": "say"}, s.project.At(boardScript, "summary"), s.project.At("journey.mjs", "shown").With("values", list{"shown"}),
	}))
	s.wantCheap(traced.Want("exit_code", 0))
	// The first call comes as the page's script loads.
	traced.Want("probes.0.hits", 2).WantContains("probes.0.rows", "started", "page")
	traced.WantContains("probes.1.rows", `["plan","ship","test"]`).WantContains("probes.2.rows", "3 cards")

	s.WantAt(s.Launch(journey, s.project.At(boardScript, "summary")).Get("pause"), boardScript, "summary")
	s.WantValue("document.title + count", `"Board3"`)
	s.Call("list_targets", nil).Find("", "type", "page")
	s.Call("resume", nil)
	s.WantEnd(0)
	s.Output().Want("", list{"3 cards"})
}
