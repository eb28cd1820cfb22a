package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestNoTaskGivesItsAnswerAway(t *testing.T) {
	for _, c := range scenarios {
		if namesCause(c.cause, conclusionMark+" "+c.task) || namesCause(c.cause, c.prompt()) {
			t.Errorf("%s is passed by repeating its task", c.name)
		}
		for _, pattern := range c.cause {
			if _, err := regexp.Compile(pattern); err != nil {
				t.Errorf("%s: %v", c.name, err)
			}
		}
		if _, err := os.Stat(filepath.Join("..", "..", "testdata", c.fixture)); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestJudge(t *testing.T) {
	const right = "**CAUSE:** src/sum.ts:6 adds 1"
	answered := func(tool, rest string) string {
		return `{"tool":"` + tool + `"}` + "\n" + `{"tool":"` + tool + `",` + rest + "}\n"
	}
	traced := answered("trace", `"answer":"{}"`)
	for _, c := range []struct {
		name, output, record string
		observed, named      bool
	}{
		{"traced and named", "Looking.\n" + right, traced, true, true},
		{"recorded and named", right, answered("record", `"answer":"{}"`), true, true},
		{"named outside the conclusion", "sum.ts adds 1\nCAUSE: unknown", traced, true, false},
		{"named and taken back", right + "\nCAUSE: src/main.ts adds 1", traced, true, false},
		{"only the file", "CAUSE: src/sum.ts", traced, true, false},
		{"a call that failed", right, answered("trace", `"answer":"{}","failed":true`), false, true},
		{"only read the source", right, answered("get_source", `"answer":"{}"`), false, true},
		{"only the entry pause", right, answered("wait_for_pause", `"answer":"{\"reason\":\"Break on start\",\"call_stack\":[]}"`), false, true},
		{"a pause from a click", right, answered("click", `"answer":"{\"pause\":{\"call_stack\":[]}}"`), true, true},
		{"a call that never returned", right, `{"tool":"trace"}` + "\n" + `{"tool":"tra`, false, true},
	} {
		got := judge([]string{`sum\.ts`, `\b1\b`}, c.output, []byte(c.record))
		if got.observed != c.observed || got.named != c.named || got.calls != 1 {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}
