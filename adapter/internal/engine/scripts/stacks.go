package scripts

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/sourcemaps"
)

// Trace is a recorded stack, innermost first.
type Trace []Spot

// maxTraceFrames bounds what is kept of a stack that only serves to find a caller.
const maxTraceFrames = 24

// Trace records a stack with its async parents, and starts to read the maps
// that it will need, while the page is still there. It may run on the reader.
func (t *Set) Trace(stack []backend.StackFrame) (trace Trace) {
	for _, frame := range stack {
		if spot := t.Spot(frame.Location); !spot.Script.internal && spot.Script.URL != "" && len(trace) < maxTraceFrames {
			spot.Script.ReadMapAhead()
			trace = append(trace, spot)
		}
	}
	return trace
}

// Caller returns the innermost place that is worth showing: the project's own
// if own is set, else any that steps would not skip. Failing that it is the innermost.
func (r Trace) Caller(ctx context.Context, own bool) (Location, bool) {
	if len(r) == 0 {
		return Location{}, false
	}
	for _, spot := range r {
		if location := spot.Locate(ctx); location.Own() || !own && !location.Skipped() {
			return location, true
		}
	}
	return r[0].Locate(ctx), true
}

// stackLine matches a frame of V8's stack text. The groups are what precedes
// the place, the script's name, its line and its column.
var stackLine = regexp.MustCompile(`(?m)^(\s+at (?:async )?(?:[^(/\n]* \()?)(.+):(\d+):(\d+)`)

// MapStack rewrites the places in an error's stack text to original ones.
func (t *Set) MapStack(ctx context.Context, stack string) string {
	if !strings.Contains(stack, " at ") {
		return stack
	}
	return stackLine.ReplaceAllStringFunc(stack, func(frame string) string {
		parts := stackLine.FindStringSubmatch(frame)
		if t.IsInternal(parts[2]) {
			return frame
		}
		name := sourcemaps.Resolve("", parts[2])
		line, _ := strconv.Atoi(parts[3])
		column, _ := strconv.Atoi(parts[4])
		if script := t.named(name); script != nil && (!script.traits().MapsOwnStacks || slices.Contains(script.Files(ctx), script.self)) {
			place := Spot{script, Position{Line: line - 1, Column: column - 1}}.Locate(ctx).Protocol()
			return fmt.Sprintf("%s%s:%d:%d", parts[1], place.File, place.Line, place.Column+1)
		}
		return fmt.Sprintf("%s%s:%d:%d", parts[1], t.project.Display(name), line, column)
	})
}

// TraceOf is Trace for the text of a stack whose places no source map has changed.
func (t *Set) TraceOf(stack string) (trace Trace) {
	for _, frame := range stackLine.FindAllStringSubmatch(stack, maxTraceFrames) {
		if script := t.named(sourcemaps.Resolve("", frame[2])); script != nil && !script.internal {
			line, _ := strconv.Atoi(frame[3])
			column, _ := strconv.Atoi(frame[4])
			script.ReadMapAhead()
			trace = append(trace, Spot{script, Position{Line: line - 1, Column: column - 1}})
		}
	}
	return trace
}

// OriginalTraceOf is TraceOf for a stack whose places the runtime has mapped. Each is then in a file, and not in a script.
func (t *Set) OriginalTraceOf(stack string) (trace Trace) {
	for _, frame := range stackLine.FindAllStringSubmatch(stack, maxTraceFrames) {
		if name := sourcemaps.Resolve("", frame[2]); strings.ContainsAny(name, `/\`) && !t.IsInternal(frame[2]) {
			line, _ := strconv.Atoi(frame[3])
			column, _ := strconv.Atoi(frame[4])
			trace = append(trace, Spot{t.newScript(backend.Script{URL: FileURL(name)}), Position{Line: line - 1, Column: column - 1}})
		}
	}
	return trace
}

// Awaiter is a frame in an error's stack text that waits for the one before it.
type Awaiter struct {
	Spot
	// Anonymous is set where the text names no function, as at a module's top level.
	Anonymous bool
}

// Awaiters returns those frames of an error's stack text, as far as their scripts are known.
func (t *Set) Awaiters(stack string) (awaiters []Awaiter) {
	for _, frame := range stackLine.FindAllStringSubmatch(stack, -1) {
		lead, script := strings.TrimSpace(frame[1]), t.named(sourcemaps.Resolve("", frame[2]))
		if strings.HasPrefix(lead, "at async") && script != nil {
			line, _ := strconv.Atoi(frame[3])
			column, _ := strconv.Atoi(frame[4])
			awaiters = append(awaiters, Awaiter{Spot{script, Position{Line: line - 1, Column: column - 1}}, lead == "at async"})
		}
	}
	return awaiters
}

// Stack returns the frames of an error's stack text, as far as their scripts are known.
func (t *Set) Stack(text string) (trace Trace) {
	for _, frame := range stackLine.FindAllStringSubmatch(text, maxTraceFrames) {
		line, _ := strconv.Atoi(frame[3])
		column, _ := strconv.Atoi(frame[4])
		if script := t.named(sourcemaps.Resolve("", frame[2])); script != nil {
			trace = append(trace, Spot{script, Position{Line: line - 1, Column: column - 1}})
		}
	}
	return trace
}
