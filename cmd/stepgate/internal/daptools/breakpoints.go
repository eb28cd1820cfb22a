package daptools

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol"
	"stepgate/mcpserver"
)

func (d *debugger) breakpointTools() []mcpserver.Tool {
	return []mcpserver.Tool{
		enveloped(d, spec{"setBreakpoints", "set breakpoints", protocol.Act, connected, "Replace all breakpoints and logpoints of one file."}, (*attachment).setBreakpoints),
		enveloped(d, spec{"setBreakpointsBatch", "set breakpoints", protocol.Act, connected, "setBreakpoints for several files, which fail independently."}, (*attachment).setBatch),
		enveloped(d, spec{"removeBreakpoint", "remove breakpoint", protocol.Act, connected, "Remove one breakpoint or logpoint."}, (*attachment).removeBreakpoint),
		enveloped(d, spec{"getBreakpoints", "get breakpoints", protocol.Observe, connected, "Each breakpoint, as it was asked for and as it bound."}, (*attachment).listBreakpoints),
		enveloped(d, spec{"setExceptionBreakpoints", "set exception breakpoints", protocol.Act, connected, "Pause on throws: uncaught, caught or all."}, (*attachment).setExceptionFilters),
		enveloped(d, spec{"breakpointLocations", "get breakpoint locations", protocol.Observe, connected, "Where in a range of lines the program can stop."}, (*attachment).breakpointLocations),
	}
}

type sourceArg struct {
	Path string `json:"path"`
}

// absolute starts a relative path at the server's folder.
func (s sourceArg) absolute() string {
	if path, err := filepath.Abs(s.Path); err == nil {
		return path
	}
	return s.Path
}

type asked struct {
	Line       int    `json:"line"`
	Column     int    `json:"column,omitempty"`
	Condition  string `json:"condition,omitempty"`
	LogMessage string `json:"logMessage,omitempty" desc:"Log 'text {expr}' and never pause"`
}

type fileArgs struct {
	Source      sourceArg `json:"source"`
	Breakpoints []asked   `json:"breakpoints,omitempty"`
	Lines       []int     `json:"lines,omitempty"`
}

// wishes pairs the two lists by index, and Lines gives the line.
func (in fileArgs) wishes() []asked {
	wishes := make([]asked, max(len(in.Breakpoints), len(in.Lines)))
	copy(wishes, in.Breakpoints)
	for i, line := range in.Lines {
		wishes[i].Line = line
	}
	return wishes
}

// binding is the adapter's word on a breakpoint.
type binding struct {
	dap.Breakpoint
	// Reason is "failed" for one that cannot bind later either.
	Reason string `json:"reason"`
}

type breakpoint struct {
	id      int
	path    string
	asked   asked
	created time.Time
	bound   binding
}

func (b *breakpoint) place() (line, column int) {
	return cmp.Or(b.bound.Line, b.asked.Line), cmp.Or(b.bound.Column, b.asked.Column, 1)
}

// counts reports whether a breakpoint is verified in this tool set's sense,
// which includes one that waits for a script that can be seen on disk.
func (b *breakpoint) counts() bool {
	if b.bound.Verified || b.bound.Reason == "failed" {
		return b.bound.Verified
	}
	if isTypeScript(b.path) {
		return generatedPlace(b.path, b.asked.Line, b.asked.Column) != nil
	}
	_, err := os.Stat(b.path)
	return err == nil
}

func isTypeScript(path string) bool {
	return slices.Contains([]string{".ts", ".tsx", ".mts", ".cts"}, filepath.Ext(path))
}

func (a *attachment) rebound(change binding) {
	// The event can be handled before the answer that it follows has been stored.
	a.editing.Lock()
	defer a.editing.Unlock()
	a.state.Lock()
	defer a.state.Unlock()
	for _, b := range a.breakpoints {
		if b.bound.Id == change.Id {
			b.bound = change
		}
	}
}

// snapshot copies the breakpoints, so that they can be read without the lock.
func (a *attachment) snapshot() (copies []breakpoint) {
	a.state.Lock()
	defer a.state.Unlock()
	for _, b := range a.breakpoints {
		copies = append(copies, *b)
	}
	return copies
}

// replace makes wishes the breakpoints of a file. An unchanged one keeps its id. The caller holds a.editing.
func (a *attachment) replace(ctx context.Context, path string, wishes []asked) ([]breakpoint, error) {
	arguments := dap.SetBreakpointsArguments{Source: dap.Source{Path: path}}
	for _, w := range wishes {
		arguments.Breakpoints = append(arguments.Breakpoints,
			dap.SourceBreakpoint{Line: w.Line, Column: w.Column, Condition: w.Condition, LogMessage: w.LogMessage})
	}
	var body struct {
		Breakpoints []binding `json:"breakpoints"`
	}
	if err := a.client.Do(ctx, "setBreakpoints", arguments, &body); err != nil {
		return nil, err
	}

	a.state.Lock()
	defer a.state.Unlock()
	var set []breakpoint
	for i, w := range wishes[:min(len(wishes), len(body.Breakpoints))] {
		b := breakpoint{path: path, asked: w, created: time.Now(), bound: body.Breakpoints[i]}
		if at := slices.IndexFunc(a.breakpoints, func(old *breakpoint) bool { return old.path == path && old.asked == w }); at >= 0 {
			b.id, b.created = a.breakpoints[at].id, a.breakpoints[at].created
			a.breakpoints = slices.Delete(a.breakpoints, at, at+1)
		} else {
			a.lastBreakpointID++
			b.id = a.lastBreakpointID
		}
		set = append(set, b)
	}
	a.breakpoints = slices.DeleteFunc(a.breakpoints, func(old *breakpoint) bool { return old.path == path })
	for _, b := range set {
		a.breakpoints = append(a.breakpoints, &b)
	}
	slices.SortFunc(a.breakpoints, func(x, y *breakpoint) int { return cmp.Compare(x.id, y.id) })
	return set, nil
}

func (a *attachment) setBreakpoints(ctx context.Context, in fileArgs) (any, error) {
	a.editing.Lock()
	defer a.editing.Unlock()
	set, err := a.replace(ctx, in.Source.absolute(), in.wishes())
	if err != nil {
		return nil, err
	}
	shown := []object{}
	for _, b := range set {
		line, column := b.place()
		entry := object{"id": b.id, "verified": b.counts(), "line": line, "column": column, "source": sourceAt(b.path)}
		if b.bound.Message != "" {
			entry["message"] = b.bound.Message
		}
		shown = append(shown, entry)
	}
	a.notify("debugger-breakpoints", "info", "breakpoint_set", object{"source": in.Source.Path, "breakpoints": shown})
	return object{"breakpoints": shown, "source": in.Source.Path}, nil
}

func sourceAt(path string) object { return object{"name": filepath.Base(path), "path": path} }

type batchArgs struct {
	Files []fileArgs `json:"files" items:"1"`
}

func (a *attachment) setBatch(ctx context.Context, in batchArgs) (any, error) {
	var files []object
	succeeded, total := 0, 0
	for _, file := range in.Files {
		data, err := a.setBreakpoints(ctx, file)
		files = append(files, object{"source": file.Source.Path, "response": wrap("set breakpoints", file, data, err)})
		if err == nil {
			succeeded++
			total += len(file.wishes())
		}
	}
	summary := object{"totalFiles": len(files), "succeeded": succeeded, "failed": len(files) - succeeded, "totalBreakpoints": total}
	return object{"files": files, "summary": summary}, nil
}

type removeArgs struct {
	BreakpointID int `json:"breakpointId"`
}

func (a *attachment) removeBreakpoint(ctx context.Context, in removeArgs) (any, error) {
	a.editing.Lock()
	defer a.editing.Unlock()
	all := a.snapshot()
	at := slices.IndexFunc(all, func(b breakpoint) bool { return b.id == in.BreakpointID })
	if at < 0 {
		return nil, protocol.Errorf(protocol.CodeNotFound, "there is no breakpoint %d; see getBreakpoints", in.BreakpointID)
	}
	var rest []asked
	for i, b := range all {
		if b.path == all[at].path && i != at {
			rest = append(rest, b.asked)
		}
	}
	if _, err := a.replace(ctx, all[at].path, rest); err != nil {
		return nil, err
	}
	a.notify("debugger-breakpoints", "info", "breakpoint_removed", object{"breakpointId": in.BreakpointID})
	return object{"breakpointId": in.BreakpointID, "filePath": all[at].path, "message": "Breakpoint removed"}, nil
}

func (a *attachment) listBreakpoints(ctx context.Context, _ protocol.None) (any, error) {
	shown := []object{}
	for _, b := range a.snapshot() {
		kind, asked := "breakpoint", object{"filePath": b.path, "lineNumber": b.asked.Line, "columnNumber": cmp.Or(b.asked.Column, 1)}
		if b.asked.Condition != "" {
			asked["condition"] = b.asked.Condition
		}
		if b.asked.LogMessage != "" {
			kind, asked["logMessage"] = "logpoint", b.asked.LogMessage
		}
		line, column := b.place()
		shown = append(shown, object{
			"breakpointId": b.id, "type": kind, "originalRequest": asked, "timestamp": timestamp(b.created),
			"actualLocation":      object{"lineNumber": line, "columnNumber": column},
			"sourceMapResolution": a.resolution(ctx, b.path, line, column),
		})
	}
	return object{
		"totalCount": len(shown), "breakpoints": shown,
		"recommendation": "Compare actualLocation with originalRequest to see where each breakpoint bound.",
	}, nil
}

type locationsArgs struct {
	Source    sourceArg `json:"source"`
	Line      int       `json:"line"`
	Column    int       `json:"column,omitempty"`
	EndLine   int       `json:"endLine,omitempty"`
	EndColumn int       `json:"endColumn,omitempty"`
}

func (a *attachment) breakpointLocations(ctx context.Context, in locationsArgs) (any, error) {
	in.Source.Path = in.Source.absolute()
	var body dap.BreakpointLocationsResponseBody
	if err := a.client.Do(ctx, "breakpointLocations", in, &body); err != nil {
		return nil, err
	}
	places := []object{}
	for _, place := range body.Breakpoints {
		places = append(places, object{"line": place.Line, "column": cmp.Or(place.Column, 1)})
	}
	return object{"breakpoints": places}, nil
}
