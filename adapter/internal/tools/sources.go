package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// maxListedSources is how many of a script's sources ListScripts names.
const maxListedSources = 30

func listScripts(ctx context.Context, r *dispatch.Request, args protocol.ListScriptsArgs) (protocol.List[protocol.Script], error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	s, mappedOnly := r.Session, args.MappedOnly == nil || *args.MappedOnly
	// This reads the maps several at a time.
	s.Project.LoadedSources(ctx)
	scripts := slices.DeleteFunc(s.Project.Scripts(!mappedOnly), func(script *scripts.Script) bool {
		return !strings.Contains(script.URL, args.URLIncludes) || mappedOnly && len(script.Sources(ctx)) == 0 && script.MapError(ctx) == nil
	})
	offset := min(max(args.Offset, 0), len(scripts))
	var described []protocol.Script
	for _, script := range scripts[offset:min(offset+maxListedProps, len(scripts))] {
		sources := script.Sources(ctx)
		one := protocol.Script{
			ScriptID: script.ID, SessionID: engine.TargetOf(script).ID(), URL: describe.ShortURL(script.URL), SourceMapURL: describe.ShortURL(script.MapURL),
			HasMap: len(sources) > 0, OriginalSourceCount: len(sources),
		}
		if err := script.MapError(ctx); err != nil {
			one.LoadError = err.Error()
		} else if m := script.Map(ctx); m != nil && len(m.Problems()) > 0 {
			one.Warning = "the source map is partly invalid: " + m.Problems()[0]
		}
		for _, source := range sources[:min(len(sources), maxListedSources)] {
			one.OriginalSources = append(one.OriginalSources, s.Project.Display(source.File()))
		}
		described = append(described, one)
	}
	list := cutList(described, 0, args.Limit, "")
	list.Note = noteOfRest(len(scripts), offset+len(list.Items), "")
	return list, nil
}

func getSource(ctx context.Context, r *dispatch.Request, args protocol.GetSourceArgs) (protocol.Source, error) {
	// The sessions all have the same file, and the first has loaded it if any has.
	r = r.Each()[0]
	s := r.Session
	file, err := s.Project.FindFile(ctx, args.File)
	if errcode.Of(err) == protocol.CodeNoMapping {
		err = protocol.Errorf(protocol.CodeNoSource, "%s", errcode.Message(err))
	}
	if err != nil {
		return protocol.Source{}, err
	}
	result := protocol.Source{File: s.Project.Display(file), Session: r.Side()}
	text := ""
	// The newest copy is the one that a hot update left running.
	for _, source := range slices.Backward(s.Project.SourcesOf(ctx, file)) {
		t := engine.TargetOf(source.Script)
		if args.SessionID != "" && t.ID() != args.SessionID || result.Origin != "" && (t.ID() != "" || result.SessionID == "") {
			continue
		}
		if content, origin := source.Content(); origin != "" {
			text, result.Origin, result.Warning = content, origin, source.Staleness(ctx)
			result.ScriptID, result.ScriptURL, result.SessionID = protocol.Nullable(source.Script.ID), protocol.Nullable(describe.ShortURL(source.Script.URL)), t.ID()
		}
	}
	if result.Origin == "" {
		if !r.Grant.MayReadUnloaded(file) {
			return result, protocol.Errorf(protocol.CodeDenied, "%s is not loaded, nor a source file of the project, so reading it needs mode admin", result.File)
		}
		if text, err = s.Project.ReadSource(file); err != nil {
			return result, protocol.Errorf(protocol.CodeNoSource, "the text of %s is not in a source map, and cannot be read from disk: %v. Build with sourcesContent, or use get_script_source", result.File, err)
		}
		result.Origin = scripts.OriginDisk
	}
	result.LineCount = sourcemaps.NewText(text).LineCount()
	result.Source, result.Note = cutText(text, args.TextRange)
	return result, nil
}

// cutText returns as much of a range of text as fits in an answer, and a note on how to get the rest.
func cutText(text string, span protocol.TextRange) (part, note string) {
	text = strings.TrimPrefix(text, "\ufeff")
	var kept strings.Builder
	line, column, budget := 1, 0, journal.AnswerBytes-1000
	for offset, char := range text {
		if span.EndLine > 0 && line > span.EndLine {
			break
		}
		if line > max(span.StartLine, 1) || line == max(span.StartLine, 1) && column >= span.StartColumn {
			if budget -= jsonWidth(char); budget < 0 {
				return cutAtLine(kept.String(), line, column, strings.Count(strings.TrimSuffix(text[offset:], "\n"), "\n")+1)
			}
			kept.WriteRune(char)
		}
		if column++; char == '\n' {
			line, column = line+1, 0
		}
	}
	return kept.String(), ""
}

// cutAtLine ends a part with a whole line where it can.
func cutAtLine(part string, line, column, linesLeft int) (string, string) {
	if end := strings.LastIndexByte(part, '\n'); end >= 0 {
		return part[:end+1], fmt.Sprintf("%d more lines left out; call again with start_line=%d", linesLeft, line)
	}
	return part, fmt.Sprintf("the rest of this line and %d more left out; call again with start_line=%d and start_column=%d", linesLeft-1, line, column)
}

func jsonWidth(char rune) int {
	switch {
	case strings.ContainsRune("\"\\\n\r\t", char):
		return 2
	case char < ' ' || char == '\u2028' || char == '\u2029':
		return len(`\u0000`)
	}
	return len(string(char))
}

func getScriptSource(ctx context.Context, r *dispatch.Request, args protocol.GetScriptSourceArgs) (protocol.ScriptSource, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	t, err := r.Target()
	if err != nil {
		return protocol.ScriptSource{}, err
	}
	text, err := t.Scripts.Script(args.ScriptID).Text(ctx)
	var refusal *backend.Refusal
	if errors.As(err, &refusal) {
		err = protocol.Errorf(protocol.CodeNotFound, "that target has no script %.100q; list_scripts gives each script_id with its session_id", args.ScriptID)
	}
	result := protocol.ScriptSource{ScriptID: args.ScriptID, SessionID: t.ID()}
	result.Source, result.Note = cutText(text, args.TextRange)
	return result, err
}

func resolveSourcePosition(ctx context.Context, r *dispatch.Request, args protocol.ResolvePositionArgs) (protocol.ResolvedPosition, error) {
	result := protocol.ResolvedPosition{Query: protocol.Location{File: args.File, Line: args.Line, Column: args.Column}, Candidates: []protocol.GeneratedLocation{}}
	for _, r := range r.Each() {
		file, err := r.Session.Project.FindFile(ctx, args.File)
		if errcode.Of(err) == protocol.CodeNoMapping {
			continue
		}
		if err != nil {
			return result, err
		}
		for _, source := range r.Session.Project.SourcesOf(ctx, file) {
			script := source.Script
			for _, at := range source.Generated(ctx, scripts.Position{Line: args.Line - 1, Column: args.Column}) {
				result.Candidates = append(result.Candidates, protocol.GeneratedLocation{
					ScriptID: script.ID, SessionID: engine.TargetOf(script).ID(), ScriptURL: describe.ShortURL(script.URL), Line: at.Line + 1, Column: at.Column, Session: r.Side(),
				})
			}
		}
	}
	result.Candidates = result.Candidates[:journal.Fit(result.Candidates, journal.AnswerBytes)]
	return result, nil
}
