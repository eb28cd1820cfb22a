package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

func specFor(ctx context.Context, r *dispatch.Request, asked protocol.BreakpointSpec) (binding.BreakpointSpec, error) {
	spec := binding.BreakpointSpec{
		At:        scripts.Position{Line: asked.Line - 1, Column: asked.Column},
		Condition: strings.TrimSpace(asked.Condition), HitCondition: strings.TrimSpace(asked.HitCondition), LogMessage: asked.LogMessage,
	}
	if asked.Line < 1 || asked.Column < 0 {
		return spec, protocol.Errorf(protocol.CodeInvalidArg, "line counts from 1 and column from 0")
	}
	if _, err := spec.Rule(); err != nil {
		return spec, err
	}
	var err error
	if spec.File, err = r.Session.Project.FindFile(ctx, asked.File); err != nil {
		return spec, err
	}
	// A file that is not loaded yet can at least be checked for its length.
	if text, err := r.Session.Project.ReadSource(spec.File); err == nil {
		if lines := sourcemaps.NewText(text).LineCount(); asked.Line > lines && len(r.Session.Project.SourcesOf(ctx, spec.File)) == 0 {
			return spec, protocol.Errorf(protocol.CodeNoMapping, "%s:%d has no executable code: the file has %d lines", r.Session.Project.Display(spec.File), asked.Line, lines)
		}
	}
	return spec, nil
}

// addBreakpoints sets the breakpoints that come with a launch.
func addBreakpoints(ctx context.Context, r *dispatch.Request, specs []protocol.BreakpointSpec) error {
	for _, asked := range specs {
		spec, err := specFor(ctx, r, asked)
		if errcode.Of(err) == protocol.CodeNoMapping && spec.File == "" && r.Session.Traits.HasPages {
			// A page's sources need not be on this machine.
			spec.File, err = sourcemaps.Normalize(asked.File), nil
		}
		if err == nil {
			_, err = r.Session.AddBreakpoint(r.Client, spec)
		}
		if err != nil {
			return err
		}
	}
	if len(specs) > 0 {
		r.Session.Sync(ctx)
	}
	return nil
}

// setBreakpoint answers for the first session that may have it, which is one that has loaded the file if any has.
func setBreakpoint(ctx context.Context, r *dispatch.Request, args protocol.SetBreakpointArgs) (result protocol.BreakpointSet, err error) {
	each := r.Each()
	var copies []protocol.BreakpointCopy
	var refusal error
	for _, r := range each {
		// The dispatcher has applied the target rules only if there is a single session.
		if len(each) > 1 {
			if err := r.Session.Permit(ctx, r.Grant); err != nil {
				refusal, copies = err, append(copies, protocol.BreakpointCopy{Session: r.Side(), Error: errcode.Message(err)})
				continue
			}
		}
		switch set, err := setInSession(ctx, r, args); {
		case result.ID == "" && err != nil:
			return result, err
		case result.ID == "":
			result = set
			result.Session = r.Side()
		case err != nil:
			copies = append(copies, protocol.BreakpointCopy{Session: r.Side(), Error: errcode.Message(err)})
		default:
			copies = append(copies, protocol.BreakpointCopy{Session: r.Side(), ID: set.ID, Verified: set.Verified})
		}
	}
	if result.Also = copies; result.ID == "" {
		return result, refusal
	}
	return result, nil
}

func setInSession(ctx context.Context, r *dispatch.Request, args protocol.SetBreakpointArgs) (protocol.BreakpointSet, error) {
	s := r.Session
	spec, err := specFor(ctx, r, args.BreakpointSpec)
	if err != nil {
		return protocol.BreakpointSet{}, err
	}
	others := s.Breakpoints(r.Client)
	for _, other := range others {
		if other.File == spec.File && other.At == spec.At && other.Function == "" {
			return alreadySet(r, other, spec, true)
		}
	}
	b, err := s.AddBreakpoint(r.Client, spec)
	if err != nil {
		return protocol.BreakpointSet{}, err
	}
	s.Sync(ctx)
	status, _ := s.Inspect(b)
	if status.Reason == binding.ReasonNoCode {
		s.RetractBreakpoint(b)
		return protocol.BreakpointSet{}, protocol.Errorf(protocol.CodeNoMapping, "%s", status.Message)
	}
	for _, other := range others {
		if other.File != spec.File {
			continue
		}
		otherStatus, _ := s.Inspect(other)
		if shared := sharedPlaces(status, otherStatus); shared > 0 {
			s.RetractBreakpoint(b)
			return alreadySet(r, other, spec, shared == len(status.Places) && shared == len(otherStatus.Places))
		}
	}
	return breakpointSet(r, b, spec, "set"), nil
}

func sharedPlaces(a, b binding.Status) (shared int) {
	for _, place := range a.Places {
		if slices.ContainsFunc(b.Places, func(other scripts.Location) bool { return other.Spot == place.Spot }) {
			shared++
		}
	}
	return shared
}

func alreadySet(r *dispatch.Request, existing *engine.Breakpoint, spec binding.BreakpointSpec, samePlaces bool) (protocol.BreakpointSet, error) {
	if samePlaces && existing.Condition == spec.Condition && existing.HitCondition == spec.HitCondition && existing.LogMessage == spec.LogMessage {
		return breakpointSet(r, existing, spec, "already-set"), nil
	}
	return protocol.BreakpointSet{}, protocol.Errorf(protocol.CodeBreakpointConflict,
		"%s is already at that place (%s:%d), and differs in its condition, message or extent. Remove it first with remove_breakpoint",
		describe.BreakpointID(existing), r.Session.Project.Display(existing.File), existing.At.Line+1)
}

func breakpointSet(r *dispatch.Request, b *engine.Breakpoint, spec binding.BreakpointSpec, outcome string) protocol.BreakpointSet {
	status, _ := r.Session.Inspect(b)
	set := protocol.BreakpointSet{ID: describe.BreakpointID(b), Requested: requested(r.Session, spec), Binding: bindingOf(status), SessionsBound: []string{}, Status: outcome}
	if status.Reason == binding.ReasonNotLoaded && r.Session.Project.LacksCodeOnDisk(spec.File, spec.At.Line) {
		set.Warning = fmt.Sprintf("line %d has no executable code on disk: it is blank or a comment. Pick a line with a statement", spec.At.Line+1)
	}
	for _, place := range status.Places {
		id := string(engine.TargetOf(place.Script).ID())
		if id == "" {
			id = protocol.RootTarget
		}
		if !slices.Contains(set.SessionsBound, id) {
			set.SessionsBound = append(set.SessionsBound, id)
		}
	}
	return set
}

func requested(s *session.Session, spec binding.BreakpointSpec) protocol.Location {
	return protocol.Location{File: s.Project.Display(spec.File), Line: spec.At.Line + 1, Column: spec.At.Column}
}

func bindingOf(status binding.Status) protocol.Binding {
	result := protocol.Binding{
		ResolvedLocations: []protocol.Location{}, BindingCount: len(status.Places),
		Verified: status.Verified(), Message: status.Message, Warning: status.Warning,
	}
	for _, place := range status.Places {
		if location := place.Protocol(); !slices.Contains(result.ResolvedLocations, location) {
			result.ResolvedLocations = append(result.ResolvedLocations, location)
		}
	}
	return result
}

// removeBreakpoint also removes the copies that setBreakpoint made in the other sessions.
func removeBreakpoint(ctx context.Context, r *dispatch.Request, args protocol.RemoveBreakpointArgs) (protocol.None, error) {
	var named *engine.Breakpoint
	var sessions, having []*session.Session
	isCopy := func(b *engine.Breakpoint) bool {
		return b.File == named.File && b.At == named.At && b.Function == named.Function && b.Condition == named.Condition && b.HitCondition == named.HitCondition && b.LogMessage == named.LogMessage
	}
	for _, r := range r.Each() {
		sessions = append(sessions, r.Session)
		for _, b := range r.Session.Breakpoints(r.Client) {
			if describe.BreakpointID(b) != args.ID {
				continue
			}
			if named, having = cmp.Or(named, b), append(having, r.Session); !isCopy(b) {
				return protocol.None{}, protocol.Errorf(protocol.CodeAmbiguousSession, "%s names different breakpoints in %s. Name one with session", args.ID, session.List(having))
			}
		}
	}
	if named == nil {
		return protocol.None{}, protocol.Errorf(protocol.CodeNotFound, "%s has no breakpoint %.100q of yours; list_breakpoints gives their ids", session.List(sessions), args.ID)
	}
	for _, s := range sessions {
		for _, b := range s.Breakpoints(r.Client) {
			if b == named || s != having[0] && isCopy(b) {
				s.RemoveBreakpoint(b)
				s.Sync(ctx)
			}
		}
	}
	return protocol.None{}, nil
}

func describeBreakpoints(r *dispatch.Request) []protocol.Breakpoint {
	var described []protocol.Breakpoint
	for _, b := range r.Session.Breakpoints(r.Client) {
		status, tally := r.Session.Inspect(b)
		described = append(described, protocol.Breakpoint{
			ID: describe.BreakpointID(b), Session: r.Side(), Location: requested(r.Session, b.BreakpointSpec),
			Condition: b.Condition, HitCondition: b.HitCondition, LogMessage: b.LogMessage,
			Binding: bindingOf(status), Hits: tally.Hits, LastError: tally.LastError,
		})
		if tally.Hits == 0 {
			described[len(described)-1].OtherColumns = b.OtherColumns()
		}
	}
	return described
}

// fitBreakpoints leaves room in a launch's answer for its pause.
func fitBreakpoints(described []protocol.Breakpoint) int {
	return journal.Fit(described, journal.AnswerBytes/8)
}

func listBreakpoints(ctx context.Context, r *dispatch.Request, args protocol.ListBreakpointsArgs) (protocol.List[protocol.Breakpoint], error) {
	var described []protocol.Breakpoint
	for _, r := range r.Each() {
		r.Session.Sync(ctx)
		described = append(described, describeBreakpoints(r)...)
	}
	return cutList(described, args.Offset, 0, ""), nil
}

func setPauseOnExceptions(ctx context.Context, r *dispatch.Request, args protocol.PauseOnExceptionsArgs) (protocol.PauseOnExceptions, error) {
	if !slices.Contains([]string{"none", "uncaught", "all"}, args.State) {
		return protocol.PauseOnExceptions{}, protocol.Errorf(protocol.CodeInvalidArg, "state must be none, uncaught or all")
	}
	r.Session.SetExceptionFilter(r.Client, engine.ExceptionFilter{Caught: args.State == "all", Uncaught: args.State != "none"})
	r.Session.Sync(ctx)
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	result := protocol.PauseOnExceptions{State: args.State, Failures: []protocol.TargetFailure{}}
	for _, t := range r.Session.Targets() {
		err := t.ConfirmExceptions(ctx)
		if err == nil {
			result.SessionsApplied++
			continue
		}
		failure := protocol.TargetFailure{SID: cmp.Or(string(t.ID()), protocol.RootTarget), Error: err.Error()}
		if errors.Is(err, context.DeadlineExceeded) {
			failure.Error = "it is blocked and has not answered; the setting applies when it runs again"
		}
		result.Failures = append(result.Failures, failure)
	}
	return result, nil
}
