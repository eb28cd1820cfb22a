package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/breakpoints"
	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

func wishFor(ctx context.Context, r *dispatch.Request, spec protocol.BreakpointSpec) (breakpoints.Wish, error) {
	wish := breakpoints.Wish{
		At:        engine.Position{Line: spec.Line - 1, Column: spec.Column},
		Condition: strings.TrimSpace(spec.Condition), HitCondition: strings.TrimSpace(spec.HitCondition), LogMessage: spec.LogMessage,
	}
	if spec.Line < 1 || spec.Column < 0 {
		return wish, protocol.Errorf(protocol.CodeInvalidArg, "line counts from 1 and column from 0")
	}
	if _, err := wish.Rule(); err != nil {
		return wish, err
	}
	var err error
	if wish.File, err = r.Session.FindFile(ctx, spec.File); err != nil {
		return wish, err
	}
	// A file that is not loaded yet can at least be checked for its length.
	if text, err := r.Session.ReadSource(wish.File); err == nil {
		if lines := sourcemaps.NewText(text).LineCount(); spec.Line > lines && len(r.Session.SourcesOf(ctx, wish.File)) == 0 {
			return wish, protocol.Errorf(protocol.CodeNoMapping, "%s:%d has no executable code: the file has %d lines", r.Session.Display(wish.File), spec.Line, lines)
		}
	}
	return wish, nil
}

// addBreakpoints sets the breakpoints that come with a launch.
func addBreakpoints(ctx context.Context, r *dispatch.Request, specs []protocol.BreakpointSpec) error {
	for _, spec := range specs {
		wish, err := wishFor(ctx, r, spec)
		if errcode.Of(err) == protocol.CodeNoMapping && wish.File == "" && r.Session.Traits.HasPages {
			// A page's sources need not be on this machine.
			wish.File, err = sourcemaps.Normalize(spec.File), nil
		}
		if err == nil {
			_, err = r.Session.AddBreakpoint(r.Client, wish)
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

func setBreakpoint(ctx context.Context, r *dispatch.Request, args protocol.SetBreakpointArgs) (protocol.BreakpointSet, error) {
	s := r.Session
	wish, err := wishFor(ctx, r, args.BreakpointSpec)
	if err != nil {
		return protocol.BreakpointSet{}, err
	}
	others := s.Breakpoints(r.Client)
	for _, other := range others {
		if other.File == wish.File && other.At == wish.At && other.Function == "" {
			return alreadySet(r, other, wish, true)
		}
	}
	b, err := s.AddBreakpoint(r.Client, wish)
	if err != nil {
		return protocol.BreakpointSet{}, err
	}
	s.Sync(ctx)
	status, _ := s.Inspect(b)
	if status.Reason == engine.ReasonNoCode {
		s.RetractBreakpoint(b)
		return protocol.BreakpointSet{}, protocol.Errorf(protocol.CodeNoMapping, "%s", status.Message)
	}
	for _, other := range others {
		if other.File != wish.File {
			continue
		}
		otherStatus, _ := s.Inspect(other)
		if shared := sharedPlaces(status, otherStatus); shared > 0 {
			s.RetractBreakpoint(b)
			return alreadySet(r, other, wish, shared == len(status.Places) && shared == len(otherStatus.Places))
		}
	}
	return breakpointSet(r, b, wish, "set"), nil
}

func sharedPlaces(a, b engine.Status) (shared int) {
	for _, place := range a.Places {
		if slices.ContainsFunc(b.Places, func(other engine.Location) bool { return other.Spot == place.Spot }) {
			shared++
		}
	}
	return shared
}

func alreadySet(r *dispatch.Request, existing *engine.Breakpoint, wish breakpoints.Wish, samePlaces bool) (protocol.BreakpointSet, error) {
	if samePlaces && existing.Condition == wish.Condition && existing.HitCondition == wish.HitCondition && existing.LogMessage == wish.LogMessage {
		return breakpointSet(r, existing, wish, "already-set"), nil
	}
	return protocol.BreakpointSet{}, protocol.Errorf(protocol.CodeBreakpointConflict,
		"%s is already at that place (%s:%d), and differs in its condition, message or extent. Remove it first with remove_breakpoint",
		describe.BreakpointID(existing), r.Session.Display(existing.File), existing.At.Line+1)
}

func breakpointSet(r *dispatch.Request, b *engine.Breakpoint, wish breakpoints.Wish, outcome string) protocol.BreakpointSet {
	status, _ := r.Session.Inspect(b)
	set := protocol.BreakpointSet{ID: describe.BreakpointID(b), Requested: requested(r.Session, wish), Binding: binding(status), SessionsBound: []string{}, Status: outcome}
	if status.Reason == engine.ReasonNotLoaded && r.Session.LacksCodeOnDisk(wish.File, wish.At.Line) {
		set.Warning = fmt.Sprintf("line %d has no executable code on disk: it is blank or a comment. Pick a line with a statement", wish.At.Line+1)
	}
	for _, place := range status.Places {
		id := string(place.Script.Target.ID())
		if id == "" {
			id = protocol.RootTarget
		}
		if !slices.Contains(set.SessionsBound, id) {
			set.SessionsBound = append(set.SessionsBound, id)
		}
	}
	return set
}

func requested(s *session.Session, wish breakpoints.Wish) protocol.Location {
	return protocol.Location{File: s.Display(wish.File), Line: wish.At.Line + 1, Column: wish.At.Column}
}

func binding(status engine.Status) protocol.Binding {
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

func removeBreakpoint(ctx context.Context, r *dispatch.Request, args protocol.RemoveBreakpointArgs) (protocol.None, error) {
	for _, b := range r.Session.Breakpoints(r.Client) {
		if describe.BreakpointID(b) == args.ID {
			r.Session.RemoveBreakpoint(b)
			r.Session.Sync(ctx)
			return protocol.None{}, nil
		}
	}
	return protocol.None{}, protocol.Errorf(protocol.CodeNotFound, "%s has no breakpoint %.100q of yours; list_breakpoints gives their ids", r.Session.ID, args.ID)
}

func describeBreakpoints(r *dispatch.Request) []protocol.Breakpoint {
	var described []protocol.Breakpoint
	for _, b := range r.Session.Breakpoints(r.Client) {
		status, tally := r.Session.Inspect(b)
		described = append(described, protocol.Breakpoint{
			ID: describe.BreakpointID(b), Location: requested(r.Session, b.Wish),
			Condition: b.Condition, HitCondition: b.HitCondition, LogMessage: b.LogMessage,
			Binding: binding(status), Hits: tally.Hits, LastError: tally.LastError,
		})
	}
	return described
}

// fitBreakpoints leaves room in a launch's answer for its pause.
func fitBreakpoints(described []protocol.Breakpoint) int {
	return journal.Fit(described, journal.AnswerBytes/8)
}

func listBreakpoints(ctx context.Context, r *dispatch.Request, args protocol.ListBreakpointsArgs) (protocol.List[protocol.Breakpoint], error) {
	r.Session.Sync(ctx)
	return cutList(describeBreakpoints(r), args.Offset, 0, ""), nil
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
