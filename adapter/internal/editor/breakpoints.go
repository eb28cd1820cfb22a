package editor

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/internal/realpath"
	"stepgate/sourcemaps"
)

// requested holds what a client has asked for. It may ask before there is a
// session, and keeps it across a restart. It is guarded by editor.mu.
type requested struct {
	lastID int
	// groups holds the breakpoints that one request replaces together.
	groups       map[sourceKey][]*breakpoint
	byBreakpoint map[*engine.Breakpoint]*breakpoint
	exceptions   engine.ExceptionFilter
}

// sourceKey is a source as the client names it: by path, else by reference. Function breakpoints have the zero one.
type sourceKey struct {
	path      string
	reference int
}

func newRequested() requested {
	return requested{groups: map[sourceKey][]*breakpoint{}, byBreakpoint: map[*engine.Breakpoint]*breakpoint{}}
}

// breakpoint is guarded by editor.mu.
type breakpoint struct {
	id     int
	source *dap.Source
	// spec has no File: that depends on the session.
	spec binding.BreakpointSpec
	// set is nil until the session has it, and problem says why.
	set     *engine.Breakpoint
	problem string
	// marked takes the place of both in a recording.
	marked marked
	// reported is what the client last heard.
	reported breakpointState
	removed  bool
}

func (b *breakpoint) stopReason() string {
	if b.spec.Function != "" {
		return "function breakpoint"
	}
	return "breakpoint"
}

// flaw says why no session could take the breakpoint, or is "".
func (b *breakpoint) flaw() string {
	if b.source == nil && b.spec.Function == "" {
		return "a function breakpoint needs a name, such as total or Cart.add"
	}
	if _, err := b.spec.Rule(); err != nil {
		return errcode.Message(err)
	}
	return ""
}

type sourceBreakpoint struct {
	Line                                int
	Column                              *int
	Name                                string
	Condition, HitCondition, LogMessage string
}

type setBreakpointsArguments struct {
	Source      dap.Source
	Breakpoints []sourceBreakpoint
	Lines       []int
}

// Effect implements protocol.Escalating. Any client may send the empty lists that editors start with.
func (a setBreakpointsArguments) Effect() protocol.Effect {
	effect := protocol.Observe
	if len(a.Lines) > 0 {
		effect = protocol.Act
	}
	for _, b := range a.Breakpoints {
		effect = max(effect, protocol.BreakpointSpec{Condition: b.Condition, LogMessage: b.LogMessage}.Effect())
	}
	return effect
}

func (e *editor) setBreakpoints(ctx context.Context, r *dispatch.Request, args setBreakpointsArguments) (breakpointsBody, error) {
	group := sourceKey{path: access.LocalPath(args.Source.Path)}
	if group.path == "" {
		group.reference = args.Source.SourceReference
	}
	if group == (sourceKey{}) {
		return breakpointsBody{}, protocol.Errorf(protocol.CodeMissingArg, "setBreakpoints needs source.path or source.sourceReference")
	}
	if args.Breakpoints == nil {
		for _, line := range args.Lines {
			args.Breakpoints = append(args.Breakpoints, sourceBreakpoint{Line: line})
		}
	}
	var specs []binding.BreakpointSpec
	for _, b := range args.Breakpoints {
		specs = append(specs, binding.BreakpointSpec{
			At: e.speaks().position(b.Line, b.Column), Slide: true,
			Condition: strings.TrimSpace(b.Condition), HitCondition: b.HitCondition, LogMessage: b.LogMessage,
		})
	}
	if args.Source.Name == "" {
		args.Source.Name = filepath.Base(cmp.Or(group.path, "(unnamed)"))
	}
	return e.replaceGroup(ctx, group, &args.Source, specs), nil
}

func (e *editor) setFunctionBreakpoints(ctx context.Context, r *dispatch.Request, args setBreakpointsArguments) (breakpointsBody, error) {
	var specs []binding.BreakpointSpec
	for _, b := range args.Breakpoints {
		name := strings.ReplaceAll(strings.TrimSpace(b.Name), ".prototype.", ".")
		specs = append(specs, binding.BreakpointSpec{Function: name, Condition: strings.TrimSpace(b.Condition), HitCondition: b.HitCondition})
	}
	return e.replaceGroup(ctx, sourceKey{}, nil, specs), nil
}

// replaceGroup keeps the id and the counts of a breakpoint that is asked for again.
func (e *editor) replaceGroup(ctx context.Context, group sourceKey, source *dap.Source, specs []binding.BreakpointSpec) breakpointsBody {
	e.mu.Lock()
	s, old := e.client.Bound(), slices.Clone(e.requested.groups[group])
	var current []*breakpoint
	for _, spec := range specs {
		at := slices.IndexFunc(old, func(b *breakpoint) bool { return b.spec == spec })
		if at >= 0 {
			current, old = append(current, old[at]), slices.Delete(old, at, at+1)
		} else {
			e.requested.lastID++
			current = append(current, &breakpoint{id: e.requested.lastID, source: source, spec: spec})
		}
	}
	e.requested.groups[group] = current
	var removed []*engine.Breakpoint
	for _, b := range old {
		if b.removed = true; b.set != nil {
			removed = append(removed, b.set)
			delete(e.requested.byBreakpoint, b.set)
		}
	}
	e.mu.Unlock()

	if s != nil {
		for _, b := range removed {
			s.RemoveBreakpoint(b)
		}
		e.applyGroup(ctx, s, group, current)
		s.Sync(ctx)
	}
	body := breakpointsBody{Breakpoints: []breakpointBody{}}
	for _, b := range current {
		described, _ := e.describeBreakpoint(s, b)
		body.Breakpoints = append(body.Breakpoints, described)
	}
	return body
}

// applyGroup gives the session those of a group's breakpoints that it lacks.
func (e *editor) applyGroup(ctx context.Context, s *session.Session, group sourceKey, wanted []*breakpoint) {
	if len(wanted) == 0 {
		return
	}
	file, problem := "", "the program runs without debugging"
	if !e.lastOpening().undebugged() {
		file, problem = e.fileOf(ctx, s, group)
	}
	for _, b := range wanted {
		e.mu.Lock()
		spec, isSet := b.spec, b.set != nil
		e.mu.Unlock()
		if isSet || b.flaw() != "" {
			continue
		}
		var set *engine.Breakpoint
		refusal := problem
		if spec.File = file; file != "" || problem == "" {
			var err error
			if set, err = s.AddBreakpoint(e.client, spec); err != nil {
				refusal = errcode.Message(err)
			}
		}
		e.mu.Lock()
		if b.set, b.problem = set, refusal; set != nil {
			e.requested.byBreakpoint[set] = b
		}
		e.mu.Unlock()
	}
}

// fileOf returns the file that a client means. One that is not found may still
// come with a script, so it has both a file and a problem.
func (e *editor) fileOf(ctx context.Context, s *session.Session, group sourceKey) (file, problem string) {
	if source := s.Handles.Source(group.reference, group.path); source != nil {
		return source.File(), ""
	}
	if group == (sourceKey{}) {
		return "", ""
	}
	file, err := s.Project.FindFile(ctx, group.path)
	switch {
	case err == nil && filepath.IsAbs(group.path):
		if _, onDisk := realpath.Of(group.path); onDisk == nil {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.spellings[file] = filepath.Clean(group.path)
		}
		return file, ""
	case err == nil:
		return file, ""
	case errcode.Of(err) == protocol.CodeNoMapping:
		return sourcemaps.Normalize(group.path), errcode.Message(err)
	}
	return "", errcode.Message(err)
}

// applyRequested gives a new session everything that the client has asked for so far.
func (e *editor) applyRequested(ctx context.Context, s *session.Session) {
	e.mu.Lock()
	groups, exceptions := maps.Clone(e.requested.groups), e.requested.exceptions
	clear(e.requested.byBreakpoint)
	all := slices.Concat(slices.Collect(maps.Values(groups))...)
	for _, b := range all {
		b.set = nil
	}
	e.mu.Unlock()
	for group, wanted := range groups {
		e.applyGroup(ctx, s, group, wanted)
	}
	s.SetExceptionFilter(e.client, exceptions)
	if len(all) > 0 || exceptions != (engine.ExceptionFilter{}) {
		s.Sync(ctx)
	}
	for _, b := range all {
		e.conn.LateEvent("breakpoint", func(context.Context) any { return e.changeOf(s, b) })
	}
}
