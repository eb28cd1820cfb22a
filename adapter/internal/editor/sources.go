package editor

import (
	"cmp"
	"context"
	"iter"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// describeSource returns a source as the client can open it: by path, else by reference.
func (e *editor) describeSource(s *session.Session, source *scripts.Source) *dap.Source {
	file := source.File()
	described := &dap.Source{Name: path.Base(filepath.ToSlash(file)), Path: file}
	e.mu.Lock()
	spelling, uris := e.spellings[file], e.dialect.uris
	e.mu.Unlock()
	if source.Path() == "" {
		described.SourceReference = s.Handles.SourceReference(file, source)
		return described
	}
	if described.Path = spelling; spelling == "" {
		described.Path = engine.TargetOf(source.Script).Session.Project.Spell(file)
	}
	if uris {
		described.Path = scripts.FileURL(described.Path)
	}
	return described
}

func (e *editor) loadedSources(ctx context.Context, r *dispatch.Request, _ protocol.None) (dap.LoadedSourcesResponseBody, error) {
	body := dap.LoadedSourcesResponseBody{Sources: []dap.Source{}}
	listed := map[string]bool{}
	if s := e.client.Bound(); s != nil {
		for file, source := range namedSources(ctx, s) {
			if !listed[file] {
				listed[file] = true
				body.Sources = append(body.Sources, *e.describeSource(s, source))
			}
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listed = listed
	return body, nil
}

// namedSources yields each loaded copy of a file, with that file.
func namedSources(ctx context.Context, s *session.Session) iter.Seq2[string, *scripts.Source] {
	sources := s.Project.LoadedSources(ctx)
	for _, script := range s.Project.Scripts(true) {
		sources = append(sources, script.Self())
	}
	return func(yield func(string, *scripts.Source) bool) {
		for _, source := range sources {
			if source.Name != "" && !yield(source.File(), source) {
				return
			}
		}
	}
}

// announceSources brings a client's list of loaded sources up to date; VS Code asks
// for it only once. That takes reading every map, so it is done at a pause and not at each load.
func (e *editor) announceSources(s *session.Session) {
	for file, source := range namedSources(s.Registry.Context(), s) {
		e.mu.Lock()
		isNew := e.client.Bound() == s && !e.listed[file]
		if isNew {
			e.listed[file] = true
		}
		e.mu.Unlock()
		if isNew {
			e.conn.Event("loadedSource", dap.LoadedSourceEventBody{Reason: "new", Source: *e.describeSource(s, source)})
		}
	}
}

// sourcesNamed returns the loaded copies of a source that a client names.
func sourcesNamed(ctx context.Context, s *session.Session, named dap.Source) []*scripts.Source {
	known := s.Handles.Source(named.SourceReference, named.Path)
	var file string
	if known != nil {
		file = known.File()
	} else if file, _ = s.Project.FindFile(ctx, access.LocalPath(named.Path)); file == "" {
		return nil
	}
	sources := s.Project.SourcesOf(ctx, file)
	if len(sources) == 0 && known != nil {
		return []*scripts.Source{known}
	}
	return sources
}

func sourceContent(ctx context.Context, r *dispatch.Request, args dap.SourceArguments) (dap.SourceResponseBody, error) {
	named := *cmp.Or(args.Source, &dap.Source{})
	named.SourceReference = cmp.Or(named.SourceReference, args.SourceReference)
	for _, source := range slices.Backward(sourcesNamed(ctx, r.Session, named)) {
		if text, origin := source.Content(); origin != "" {
			body := dap.SourceResponseBody{Content: text}
			// A name such as node:fs tells an editor nothing of the language.
			if !source.Mapped() && path.Ext(source.File()) == "" {
				body.MimeType = "text/javascript"
			}
			return body, nil
		}
	}
	return dap.SourceResponseBody{}, protocol.Errorf(protocol.CodeNoSource, "the text of that source is neither in its map nor on disk; build with sourcesContent, or set localRoot or webRoot")
}

type locationsArguments struct {
	Source                     dap.Source
	Line                       int
	Column, EndLine, EndColumn *int
}

// maxLocationLines bounds the lines that one request searches.
const maxLocationLines = 1000

func (e *editor) breakpointLocations(ctx context.Context, r *dispatch.Request, args locationsArguments) (map[string][]place, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	dialect, places := e.speaks(), []place{}
	from, to := dialect.position(args.Line, args.Column), dialect.position(*cmp.Or(args.EndLine, &args.Line), args.EndColumn)
	var found []scripts.Position
	if s := e.client.Bound(); s != nil && s.Ended() == nil {
		for _, source := range sourcesNamed(ctx, s, args.Source) {
			for line := from.Line; line <= min(to.Line, from.Line+maxLocationLines); line++ {
				// A script that has gone meanwhile has none.
				stops, _ := source.Stops(ctx, line)
				found = append(found, stops...)
			}
		}
	}
	slices.SortFunc(found, scripts.Position.Compare)
	for _, at := range slices.Compact(found) {
		if at.Compare(from) >= 0 && (args.EndColumn == nil || at.Compare(to) <= 0) {
			places = append(places, dialect.place(at))
		}
	}
	return map[string][]place{"breakpoints": places}, nil
}
