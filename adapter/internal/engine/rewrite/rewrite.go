// Package rewrite is the second way to place a point: its captures are compiled into a script as
// that loads, where a pass costs nanoseconds and not the 100 µs of a breakpoint's condition.
//
// It writes the code of a capture, holds the part that runs in the debuggee, and
// reads the batches in which that reports. The program sees a rewritten script through
// package disguise, and the debugger through Unedited, so both know only the original.
package rewrite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// Held is a text that the runtime is about to compile, and that can still be changed.
type Held interface {
	Goal() instrument.Goal
	// Text returns "" if the text must stay as it is, as while the program measures its own coverage.
	Text(context.Context) (string, error)
	// Draft has the runtime compile and announce an edited copy as a function's body, which never runs.
	Draft(context.Context, []Splice) error
	// Replace edits the text, unless the runtime could then not compile it.
	Replace(context.Context, []Splice) error
}

// Splice is an edit as JavaScript counts: in UTF-16 code units.
type Splice struct {
	At      int    `json:"at"`
	Removed int    `json:"removed"`
	Text    string `json:"text"`
}

// Site is one capture in a script.
type Site struct {
	// At is in the script's own text: one of V8's stops, or with Call a function's body.
	At sourcemaps.Position
	// AtCall says that V8 calls that stop a call.
	AtCall bool
	// ID comes back in the reports. Point is the same for all sites that rest together.
	ID, Point int
	When      string
	Values    []string
	// AtOnce sends every hit of a line as it happens.
	AtOnce bool
	// Between is that of instrument.Line.
	Between bool
	Call    *Call
}

// Call makes a Site report at a function's start, and again at its end.
type Call struct {
	Async bool
	// EndID names the report of the end: what was returned, or as its error what was thrown.
	// For a promise, a second value is the key under which the probes' part of the helper holds it.
	EndID int
	// SignalID names a signal that follows, with that key, while a promise that has just been returned can be looked at.
	SignalID int
	Steps    []Step
}

// Step is a site inside the function of a Call. It reports in the calls that were wanted, with their numbers.
type Step struct {
	Site
	// Returns and Optional are those of instrument.Step.
	Returns, Optional bool
}

var errAssertion = errors.New("it would change the message of an assert")

// Text is a script's text on its way to being rewritten.
type Text struct {
	text   string
	goal   instrument.Goal
	script *instrument.Script
}

// NewText does not read the text yet.
func NewText(text string, goal instrument.Goal) *Text { return &Text{text: text, goal: goal} }

func (t *Text) read() (err error) {
	if t.script == nil {
		t.script, err = instrument.Read(t.text, t.goal)
	}
	return err
}

// IsModule reports whether the text is an ES module's, which its draft is not.
func (t *Text) IsModule() bool { return t.goal == instrument.Module }

// ForDraft returns the edits for Held.Draft.
func (t *Text) ForDraft() ([]Splice, error) {
	if t.goal == instrument.FunctionBody {
		return nil, nil
	}
	var edits instrument.Edits
	if t.IsModule() {
		if err := t.read(); err != nil {
			return nil, err
		}
		edits = t.script.AsFunctionBody()
	}
	// V8 drops a local function that nothing uses, as an exported or global one now is. An eval could use any.
	splices, _ := t.splices(append(edits, instrument.Edit{At: len(t.text), Text: "\n;eval('')"}))
	return splices, nil
}

// With returns the edits that put every site in, and the new text's length
// in code units. global names the helper in the debuggee. The note is told what has moved.
func (t *Text) With(global string, sites []Site, note Note) (_ []Splice, length int, err error) {
	if err := t.read(); err != nil {
		return nil, 0, err
	}
	starts := lineStarts(t.text)
	offsetOf := func(at sourcemaps.Position) int {
		if at.Line < 0 || at.Line >= len(starts) {
			return len(t.text)
		}
		return t.advance(starts[at.Line], at.Column)
	}
	points := make([]instrument.Point, len(sites))
	for i, site := range sites {
		if points[i], err = site.point(global, offsetOf); err != nil {
			return nil, 0, err
		}
	}
	edits, err := t.script.Rewrite(points)
	if err == nil {
		edits, err = disguise.Wrap(t.text, edits)
	}
	if err != nil {
		return nil, 0, err
	}
	if t.script.DisturbsAssertion(edits) {
		return nil, 0, errAssertion
	}
	note.Edited(disguise.NewTable(t.text, edits))
	splices, growth := t.splices(edits)
	return splices, units(t.text) + growth, nil
}

func (t *Text) splices(edits instrument.Edits) (splices []Splice, growth int) {
	offset, at := 0, 0
	for _, edit := range edits {
		offset, at = edit.At, at+units(t.text[offset:edit.At])
		removed := units(t.text[offset : offset+edit.Removed])
		splices, growth = append(splices, Splice{at, removed, edit.Text}), growth+units(edit.Text)-removed
	}
	return splices, growth
}

func units(text string) int { return disguise.Units(text) }

// advance returns the offset that lies some code units after another.
func (t *Text) advance(offset, by int) int {
	for i, c := range t.text[offset:] {
		if by <= 0 {
			return offset + i
		}
		by -= utf16.RuneLen(c)
	}
	return len(t.text)
}

// lineStarts counts lines as V8 does.
func lineStarts(text string) []int {
	starts := []int{0}
	for i, c := range text {
		switch {
		case c == '\n', c == '\r' && !strings.HasPrefix(text[i:], "\r\n"):
			starts = append(starts, i+1)
		case c == '\u2028', c == '\u2029':
			starts = append(starts, i+len("\u2028"))
		}
	}
	return starts
}

func (s Site) point(global string, offsetOf func(sourcemaps.Position) int) (instrument.Point, error) {
	if s.Call == nil {
		code, err := s.code(global, func(hooks string) string { return fmt.Sprintf("%s.r(%d,%t)", hooks, s.ID, s.AtOnce) })
		return instrument.Line{At: offsetOf(s.At), AtCall: s.AtCall, Code: code, Between: s.Between}, err
	}
	if _, err := s.code(global, func(string) string { return "" }); err != nil {
		return nil, err
	}
	steps := make([]instrument.Step, len(s.Call.Steps))
	for i, step := range s.Call.Steps {
		if _, err := step.code(global, func(string) string { return "" }); err != nil {
			return nil, err
		}
		line := instrument.Line{At: offsetOf(step.At), AtCall: step.AtCall}
		steps[i] = instrument.Step{Line: line, Returns: step.Returns, Optional: step.Optional, Code: func(v instrument.Variables) string {
			code, _ := step.code(global, func(hooks string) string { return fmt.Sprintf("%s.p(%d,%s)", hooks, step.ID, v.State) })
			return fmt.Sprintf("if(%s){%s}", v.State, code)
		}}
	}
	return instrument.Call{Body: offsetOf(s.At), Steps: steps, Code: func(v instrument.Variables) (enter, leave string) {
		enter, _ = s.code(global, func(hooks string) string { return fmt.Sprintf("%s=%s.e(%d,%t)", v.State, hooks, s.ID, s.Call.Async) })
		return enter, fmt.Sprintf("if(%[2]s||%[4]s)%[1]s.c.l(%[2]s,%[3]s,%[4]s,%[5]d,%[6]d)", global, v.State, v.Result, v.Threw, s.Call.EndID, s.Call.SignalID)
	}}, nil
}
