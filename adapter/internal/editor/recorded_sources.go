package editor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/playback"
	"stepgate/adapter/internal/recording"
	"stepgate/adapter/protocol"
)

// places returns where a recorded file may be on this machine: in the configuration's folder, or where it was.
func (rec *recorded) places(file *recording.File) []string {
	name := filepath.FromSlash(file.Path)
	return []string{access.Absolute(rec.dir, name), access.Absolute(cmp.Or(filepath.FromSlash(rec.player.Load().Recording.End.Root), rec.dir), name)}
}

var withoutBOMAndCR = strings.NewReplacer("\ufeff", "", "\r", "")

// isAsRecorded reports whether the client may read a path, and finds the text there that ran.
func (e *editor) isAsRecorded(file *recording.File, name string) bool {
	grant := e.client.Grant()
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || grant.PermitPath(name) != nil {
		return false
	} else if file.Text == "" || info.Size() > 2*int64(len(file.Text))+int64(len("\ufeff")) {
		return file.Text == ""
	}
	text, err := grant.Root().ReadFile(name)
	return err == nil && withoutBOMAndCR.Replace(string(text)) == withoutBOMAndCR.Replace(file.Text)
}

// sourcesOf returns a function that describes a recording's files, each by its path if that holds the text that
// ran, and else by reference. It reads each file once, so it serves one answer: the user may edit them meanwhile.
func (e *editor) sourcesOf(rec *recorded) func(*recording.File) *dap.Source {
	known := map[*recording.File]*dap.Source{}
	return func(file *recording.File) *dap.Source {
		if known[file] != nil {
			return known[file]
		}
		source, places := &dap.Source{Name: path.Base(file.Path)}, rec.places(file)
		switch i := slices.IndexFunc(places, func(name string) bool { return e.isAsRecorded(file, name) }); {
		case i < 0:
			source.Path, source.SourceReference, source.Origin = file.Path, slices.Index(rec.player.Load().Recording.Files, file)+1, "as recorded"
		case e.speaks().uris:
			source.Path = scripts.FileURL(places[i])
		default:
			source.Path = places[i]
		}
		known[file] = source
		return source
	}
}

// fileNamed returns the recorded file that a client means, or nil. A path must be the file's own,
// since a file of the same name in another folder is another file.
func (rec *recorded) fileNamed(named dap.Source) *recording.File {
	files, name := rec.player.Load().Recording.Files, access.LocalPath(named.Path)
	if index := named.SourceReference - 1; index >= 0 && index < len(files) && name == "" {
		return files[index]
	}
	given, _ := os.Stat(name)
	for _, file := range files {
		if file.Path == name || strings.EqualFold(path.Base(file.Path), filepath.Base(name)) && slices.ContainsFunc(rec.places(file), func(other string) bool {
			info, err := os.Stat(other)
			return other == filepath.Clean(name) || err == nil && given != nil && os.SameFile(given, info)
		}) {
			return file
		}
	}
	return nil
}

func (p playing) source(_ context.Context, args dap.SourceArguments) (dap.SourceResponseBody, error) {
	named := *cmp.Or(args.Source, &dap.Source{})
	if reference := cmp.Or(named.SourceReference, args.SourceReference); reference != 0 {
		named = dap.Source{SourceReference: reference}
	}
	if file := p.rec.fileNamed(named); file != nil && file.Text != "" {
		return dap.SourceResponseBody{Content: file.Text}, nil
	}
	return dap.SourceResponseBody{}, protocol.Errorf(protocol.CodeNoSource, "the recording does not hold the text of that source; build with sourcesContent, or set cwd to the project's folder")
}

func (p playing) loadedSources(context.Context, protocol.None) (dap.LoadedSourcesResponseBody, error) {
	body, sources := dap.LoadedSourcesResponseBody{Sources: []dap.Source{}}, p.editor.sourcesOf(p.rec)
	for _, file := range p.player.Recording.Files {
		body.Sources = append(body.Sources, *sources(file))
	}
	return body, nil
}

// marked is what became of a breakpoint in one recording.
type marked struct {
	in *recorded
	// mark is nil if it has no place there, and message then says why.
	mark    *playback.Mark
	message string
}

func (e *editor) allBreakpoints() []*breakpoint {
	e.mu.Lock()
	defer e.mu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(e.requested.groups))...)
	slices.SortFunc(all, func(a, b *breakpoint) int { return a.id - b.id })
	return all
}

// markOf places a breakpoint in an open recording, once.
func (e *editor) markOf(rec *recorded, b *breakpoint) marked {
	e.mu.Lock()
	m := b.marked
	e.mu.Unlock()
	if m.in == rec {
		return m
	}
	var err error
	if m = (marked{in: rec}); b.source == nil {
		m.mark, err = rec.player.Load().AtFunction(b.spec)
	} else if file := rec.fileNamed(*b.source); file == nil {
		err = errors.New("this file is not in the recording: it was not loaded, or is a dependency's")
	} else {
		m.mark, err = playback.AtLine(file, b.spec)
	}
	if err != nil {
		m.message = cmp.Or(b.flaw(), errcode.Message(err))
	} else if !m.mark.Ran {
		m.message = "this never ran in the recording"
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	b.marked = m
	return m
}

// describeMark fills in what became of a breakpoint in an open recording.
func (e *editor) describeMark(rec *recorded, b *breakpoint, state *breakpointState, body *breakpointBody) {
	m := e.markOf(rec, b)
	if state.Reason, state.Message = "failed", m.message; m.mark == nil {
		return
	}
	state.Verified, state.Reason, state.at = true, "", scripts.Position{Line: int(m.mark.Site.Line) - 1}
	if b.source == nil {
		body.Source = e.sourcesOf(rec)(m.mark.Site.File)
	} else if name := access.LocalPath(b.source.Path); filepath.IsAbs(name) && b.source.SourceReference == 0 && !e.isAsRecorded(m.mark.Site.File, name) {
		state.Message = "the file has changed since it was recorded, and this is that line of the recorded text"
	}
}

// watchIn returns what the client has asked to stop at, and the id of each mark's breakpoint.
func (e *editor) watchIn(rec *recorded) (watch playback.Watch, ids map[*playback.Mark]int) {
	ids = map[*playback.Mark]int{}
	for _, b := range e.allBreakpoints() {
		if mark := e.markOf(rec, b).mark; mark != nil {
			watch.Marks, ids[mark] = append(watch.Marks, mark), b.id
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	filter := e.requested.exceptions
	watch.Caught = playback.Filter{On: filter.Caught, Condition: filter.CaughtCondition}
	watch.Uncaught = playback.Filter{On: filter.Uncaught, Condition: filter.UncaughtCondition}
	return watch, ids
}
