package loading

import (
	"context"
	"sync"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// Script is a text that a page or a worker is about to get.
type Script struct {
	// URL and MapURL are those under which the runtime will announce it.
	URL, MapURL string
	Text        string
	// Start is where it begins in its document, if it is written there.
	Start sourcemaps.Position
	// Redirected says that it was asked for under another URL, which may become its name.
	Redirected bool

	frame       *frame
	mayBeModule bool
	goal        func() instrument.Goal
	// inResponse turns edits of Text into those of the response.
	inResponse func(instrument.Edits) (instrument.Edits, error)
}

func newScript(url, text string, in *frame) *Script {
	s := &Script{URL: url, MapURL: sourcemaps.MapURLIn([]byte(text)), Text: text, frame: in}
	s.inResponse = func(edits instrument.Edits) (instrument.Edits, error) { return edits, nil }
	if name := rewrite.SourceURLIn(text); name != "" {
		s.URL = name
	}
	s.goal = sync.OnceValue(func() instrument.Goal {
		if s.mayBeModule {
			if read, err := instrument.Read(text, instrument.Module); err == nil && len(read.AsFunctionBody()) > 0 {
				return instrument.Module
			}
		}
		return instrument.Classic
	})
	return s
}

// Goal is Module for a text that has what only a module may say. Chrome does not tell what any other will be.
func (s *Script) Goal() instrument.Goal { return s.goal() }

// Frame returns the id of the frame that loads the script, or whose worker does.
func (s *Script) Frame() string { return s.frame.id }

// Compile has the page compile a classic script of ours, which never runs and is not announced.
// With keep it returns the script's id, which is good for as long as the document.
func (s *Script) Compile(ctx context.Context, text string, keep bool) (id string, err error) {
	world, err := s.frame.world(ctx)
	if err != nil {
		return "", err
	}
	return v8.CompileScript(ctx, s.frame.session, world, text, keep)
}
