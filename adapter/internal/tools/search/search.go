// Package search answers search_source: it finds text in the project's source files and in loaded scripts' original sources.
package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

const (
	defaultLimit = 50
	// maxFiles bounds the files on disk that are searched in one folder, and maxTime the whole search.
	maxFiles, maxTime = 20_000, 10 * time.Second
	// maxTextBytes is how much of a long line is shown, of which leadBytes come before the match.
	maxTextBytes, leadBytes = 200, 60
)

// file is a text to search. read returns "" for one that cannot be had, or is a build's output.
type file struct {
	shown, session string
	read           func() string
}

// Source is the handler.
func Source(ctx context.Context, r *dispatch.Request, args protocol.SearchArgs) (result protocol.Found, err error) {
	pattern, err := compile(args)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	files, cut, err := gather(ctx, r, args)
	if err != nil {
		return result, err
	}
	result.Matches = []protocol.SourceLine{}
	searched, limit := 0, cmp.Or(args.Limit, defaultLimit)
	for _, f := range files {
		if ctx.Err() != nil {
			break
		}
		searched++
		for number, line := range strings.Split(strings.TrimPrefix(f.read(), "\ufeff"), "\n") {
			line = strings.TrimSuffix(line, "\r")
			at := pattern.FindStringIndex(line)
			if at == nil || line == "" {
				continue
			}
			if result.Total++; result.Total > args.Offset && len(result.Matches) < limit {
				result.Matches = append(result.Matches, protocol.SourceLine{File: f.shown, Line: number + 1, Text: excerpt(line, at[0]), Session: f.session})
			}
		}
	}
	result.Matches = result.Matches[:journal.Fit(result.Matches, journal.AnswerBytes)]
	var notes []string
	if next := args.Offset + len(result.Matches); next < result.Total {
		notes = append(notes, fmt.Sprintf("%d more left out; call again with offset=%d", result.Total-next, next))
	}
	switch {
	case searched < len(files) || cut:
		notes = append(notes, fmt.Sprintf("the search stopped after %d files; narrow it with glob, or open a session in a smaller folder", searched))
	case len(files) == 0 && args.Glob != "":
		notes = append(notes, fmt.Sprintf("no source file fits the glob %.200q", args.Glob))
	case result.Total == 0:
		notes = append(notes, fmt.Sprintf("%d files were searched. Case matters; a regex that starts with (?i) ignores it", searched))
	}
	result.Note = strings.Join(notes, "; ")
	return result, nil
}

func compile(args protocol.SearchArgs) (*regexp.Regexp, error) {
	query := args.Query
	switch {
	case query == "":
		return nil, protocol.Errorf(protocol.CodeMissingArg, "query is empty; give the text to find")
	case strings.Contains(query, "\n"):
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "query has several lines, and each line is searched by itself; give one of them")
	case !doublestar.ValidatePattern(args.Glob):
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "glob %.200q is malformed; write one such as src/**/*.ts", args.Glob)
	case !args.Regex:
		query = regexp.QuoteMeta(query)
	}
	pattern, err := regexp.Compile(query)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "query is no regular expression in RE2's syntax, which has no lookaround: %.300v. Mend it, or leave regex out to find it as text", err)
	}
	return pattern, nil
}

// gather returns each file once, by name. cut says that a folder has more than maxFiles.
func gather(ctx context.Context, r *dispatch.Request, args protocol.SearchArgs) (_ []file, cut bool, err error) {
	sessions := r.Together(protocol.NeedsSession)
	if args.Session != "" || r.Client.Bound() != nil {
		s, err := r.Choose(args.Session, protocol.NeedsSession)
		if err != nil {
			return nil, false, err
		}
		sessions = []*session.Session{s}
	}
	files := map[string]file{}
	add := func(identity string, f file) {
		if _, known := files[identity]; !known && fits(args.Glob, f.shown) {
			files[identity] = f
		}
	}
	addFolder := func(project *scripts.Project, side string) {
		onDisk := project.FilesOnDisk(maxFiles)
		cut = cut || len(onDisk) == maxFiles
		for _, name := range onDisk {
			// Tools keep their caches and builds in hidden folders.
			if shown := project.Display(name); (args.Glob != "" || !strings.Contains("/"+path.Dir(shown)+"/", "/.") || path.Dir(shown) == ".") && r.Grant.MayReadUnloaded(name) {
				add(name, file{shown, side, func() string { return authored(project, name) }})
			}
		}
	}
	side := func(s *session.Session) string {
		if len(sessions) > 1 && slices.ContainsFunc(sessions, func(other *session.Session) bool { return other.Project.Dir() != s.Project.Dir() }) {
			return s.ID
		}
		return ""
	}
	for _, s := range sessions {
		// What is loaded goes first, and its newest copy, since get_source gives that text.
		for _, source := range slices.Backward(s.Project.LoadedSources(ctx)) {
			if source.Authored() || strings.Contains(args.Glob, "node_modules") {
				add(source.File(), file{s.Project.Display(source.File()), side(s), func() string { text, _ := source.Content(); return text }})
			}
		}
	}
	for _, s := range sessions {
		addFolder(s.Project, side(s))
	}
	if len(sessions) == 0 {
		dir, err := r.Grant.SourceDir("")
		if err != nil {
			return nil, false, err
		} else if dir == "" {
			return nil, false, protocol.Errorf(protocol.CodeNoSession, "no session is open, and no project folder is known to search; open a session with cwd first")
		}
		addFolder(scripts.NewProject(ctx, scripts.Options{Files: sourcemaps.FinderOptions{Root: dir}, MayRead: r.Grant.Reach().MayRead(func() bool { return false })}), "")
	}
	return slices.SortedFunc(maps.Values(files), func(a, b file) int { return cmp.Or(cmp.Compare(a.session, b.session), cmp.Compare(a.shown, b.shown)) }), cut, nil
}

// authored returns "" for a file that names a source map, and so was generated.
func authored(project *scripts.Project, name string) string {
	text, _ := project.ReadSource(name)
	if scripts.IsJavaScript(name) && sourcemaps.MapURLIn([]byte(text)) != "" {
		return ""
	}
	return text
}

// fits lets a glob start in any folder, and name one.
func fits(glob, shown string) bool {
	glob, shown = strings.Trim(strings.TrimPrefix(glob, "./"), "/"), strings.TrimPrefix(filepath.ToSlash(shown), "/")
	return glob == "" || doublestar.MatchUnvalidated("**/"+glob, shown) || doublestar.MatchUnvalidated("**/"+glob+"/**", shown)
}

// excerpt returns a line, or the part of a long one around an offset.
func excerpt(line string, at int) string {
	if trimmed := strings.TrimSpace(line); len(trimmed) <= maxTextBytes {
		return trimmed
	}
	from := max(at-leadBytes, 0)
	to := min(from+maxTextBytes, len(line))
	for from > 0 && !utf8.RuneStart(line[from]) {
		from--
	}
	for to < len(line) && !utf8.RuneStart(line[to]) {
		to++
	}
	text := strings.TrimSpace(line[from:to])
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return text
}
