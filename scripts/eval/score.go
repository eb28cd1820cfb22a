package main

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// conclusionMark starts the one line that is scored. The rest of an agent's
// output may quote sources and tool results, which name everything.
const conclusionMark = "CAUSE:"

var conclusionLine = regexp.MustCompile("(?m)^[ \t*#>`_-]*" + conclusionMark + "(.*)$")

// observers are the tools that show what a running program does. Reading a source or opening a session does not.
var observers = []string{
	"record", "recall", "trace", "profile", "evaluate", "get_scope", "get_call_stack", "get_object_properties", "get_logpoint_hits",
	"get_console_logs", "get_network_requests", "get_timeline", "page_snapshot", "query_selector", "get_element_html",
}

// score is what came of one scenario.
type score struct {
	observed, named, timedOut bool
	calls, bytes              int
}

func (s score) result() string {
	switch {
	case s.timedOut:
		return "timeout"
	case s.observed && s.named:
		return "pass"
	}
	return "fail"
}

// judge scores an agent's output and the proxy's record.
func judge(cause []string, output string, record []byte) score {
	s := score{named: namesCause(cause, output)}
	for line := range bytes.Lines(record) {
		var e entry
		switch {
		case json.Unmarshal(line, &e) != nil:
			// The proxy was stopped in the middle of a line.
		case e.Answer == nil:
			s.calls++
		default:
			s.bytes += len(*e.Answer)
			s.observed = s.observed || !e.Failed && (slices.Contains(observers, e.Tool) || showsPause(*e.Answer))
		}
	}
	return s
}

// showsPause recognises a stop at a breakpoint, a step or a throw, whichever tool reports it.
func showsPause(answer string) bool {
	return strings.Contains(answer, `"call_stack":`) && !strings.Contains(answer, `"reason":"Break on start"`)
}

func namesCause(cause []string, output string) bool {
	conclusions := conclusionLine.FindAllStringSubmatch(output, -1)
	if len(conclusions) == 0 {
		return false
	}
	last := conclusions[len(conclusions)-1][1]
	return !slices.ContainsFunc(cause, func(pattern string) bool { return !regexp.MustCompile("(?i)" + pattern).MatchString(last) })
}
