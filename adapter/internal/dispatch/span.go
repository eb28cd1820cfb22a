package dispatch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// span is for a request that names no session. It sets spanned, or returns the name of the one
// session that the request's file leads to, or else leaves the choice to its caller.
func (r *Request) span(ctx context.Context, needs protocol.Needs, effect protocol.Effect, arguments any) (name string, err error) {
	sessions, err := r.candidates(ctx, needs, arguments)
	r.chosen, r.spanned = len(sessions) > 0, nil
	if len(sessions) == 1 {
		return sessions[0].ID, nil
	}
	for _, s := range sessions {
		s.Use(r.Client, effect)
		r.Session, r.spanned = nil, sessions
	}
	return "", err
}

// candidates returns several sessions only for a route that Spans.
func (r *Request) candidates(ctx context.Context, needs protocol.Needs, arguments any) ([]*session.Session, error) {
	sessions := r.Together(needs)
	file := ""
	if named, ok := arguments.(protocol.FileNaming); ok {
		file = named.FileName()
	}
	if len(sessions) < 2 || file == "" && !r.route.has(Spans) {
		return nil, nil
	} else if file == "" {
		return sessions, nil
	}
	sessions, loaded, err := withFile(ctx, sessions, file)
	switch {
	case err != nil || r.route.has(Spans):
		return sessions, err
	case loaded > 1:
		return nil, protocol.Errorf(protocol.CodeAmbiguousSession, "%.200s is loaded in %s. Name one with session", file, session.List(sessions[:loaded]))
	}
	return sessions[:1], nil
}

// withFile returns the sessions that know a file, and first those, loaded in number, that have
// loaded it. If none knows it, the first is left to say so.
func withFile(ctx context.Context, sessions []*session.Session, name string) (knowing []*session.Session, loaded int, err error) {
	files := map[*session.Session]string{}
	for _, s := range sessions {
		file, failure := s.Project.FindFile(ctx, name)
		switch files[s] = file; {
		case errcode.Of(failure) == protocol.CodeAmbiguousFile:
			err = failure
		case failure != nil:
		case len(s.Project.SourcesOf(ctx, file)) > 0:
			knowing = slices.Insert(knowing, loaded, s)
			loaded++
		default:
			knowing = append(knowing, s)
		}
	}
	if err != nil && loaded == 0 {
		return nil, 0, err
	} else if len(knowing) == 0 {
		return sessions[:1], 0, nil
	}
	differs := func(s *session.Session) bool { return files[s] != files[knowing[0]] }
	if best := knowing[:cmp.Or(loaded, len(knowing))]; slices.ContainsFunc(best, differs) {
		var fitting []string
		for _, s := range best {
			fitting = append(fitting, s.Project.Display(files[s])+" in "+s.ID)
		}
		return nil, 0, protocol.Errorf(protocol.CodeAmbiguousFile, "%.200q fits %s. Give more of the path, or name a session", name, strings.Join(fitting, ", "))
	}
	return slices.DeleteFunc(knowing, differs), loaded, nil
}

// Each returns the request as each of its sessions has it. Only a route that Spans can have several.
func (r *Request) Each() []*Request {
	if len(r.spanned) == 0 {
		return []*Request{r}
	}
	each := make([]*Request, len(r.spanned))
	for i, s := range r.spanned {
		one := *r
		one.Session, each[i] = s, &one
	}
	return each
}

// Side returns the id of the request's session where the client has to be told it, and else "".
func (r *Request) Side() string {
	if r.chosen {
		return r.Session.ID
	}
	return ""
}
