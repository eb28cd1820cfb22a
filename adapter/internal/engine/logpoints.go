package engine

import (
	"context"
	"errors"

	"stepgate/adapter/internal/engine/scripts"
)

// compilesLogpoints reports whether one that is added now is known before the program's code loads. It needs Session.mu.
func (s *Session) compilesLogpoints() bool {
	if !s.options.CompileLogpoints || !s.Launched {
		return false
	}
	select {
	case <-s.released:
	default:
		return true
	}
	if s.root == nil {
		return false
	}
	// A browser starts with a blank page.
	_, intercepts := s.root.Host.(Interceptor)
	return intercepts && s.root.Scripts.Newest() == nil
}

var errNoPlace = errors.New("a logpoint has no place in it")

// compile is a logpoint's Compiler. Its captures come before a return, and see what V8 hides there.
func (b *Breakpoint) compile(ctx context.Context, source *scripts.Source) (compiled []Compiled, _ string, err error) {
	err = b.eachCapture(ctx, source, func(c Capture, _ scripts.LineStop) {
		compiled = append(compiled, Compiled{Capture: c, Loaded: func(*scripts.Script) {}})
	})
	if err == nil && len(compiled) == 0 {
		err = errNoPlace
	}
	return compiled, "", err
}
