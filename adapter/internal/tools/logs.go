package tools

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	defaultPageLimit = 100
)

func containsFold(text, search string) bool {
	return search == "" || strings.Contains(strings.ToLower(text), strings.ToLower(search))
}

// consoleEntries returns the console's entries and the logpoints' messages, in no order, as one client sees them.
func consoleEntries(ctx context.Context, s *session.Session, c *session.Client, after, upTo int64) []protocol.ConsoleEntry {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	after = max(after, s.ConsoleCleared(c))
	var entries []protocol.ConsoleEntry
	for _, entry := range s.Journal.Console.Between(after, upTo) {
		logged := entry.Value
		described := protocol.ConsoleEntry{Stamp: entry.Stamp(), Level: logged.Level, Source: logged.Source, Text: logged.Text(ctx), SessionID: logged.Target.ID()}
		if caller, ok := logged.Trace.Caller(ctx, false); ok {
			described.JSURL, described.JSLine = describe.ShortURL(caller.Script.URL), caller.At.Line+1
			if caller.Source.Mapped() || caller.Source.Path() != "" {
				described.Location = new(caller.Protocol())
			}
		}
		entries = append(entries, described)
	}
	for _, entry := range s.Journal.Hits.Between(after, upTo) {
		hit := entry.Value
		entries = append(entries, protocol.ConsoleEntry{
			Stamp: entry.Stamp(), Level: "log", Source: protocol.SourceLogpoint, Text: hit.Message(), SessionID: hit.Target.ID(),
			Location: &protocol.Location{File: s.Project.Display(hit.Breakpoint.File), Line: hit.Line + 1},
		})
	}
	return entries
}

func samePlace(a, b *protocol.Location) bool { return a == b || a != nil && b != nil && *a == *b }

var consolePager = journal.Pager[protocol.ConsoleEntry]{
	Stamp: func(entry *protocol.ConsoleEntry) *protocol.Stamp { return &entry.Stamp },
	Same: func(a, b protocol.ConsoleEntry) bool {
		return a.Text == b.Text && a.Level == b.Level && a.Source == b.Source && a.SessionID == b.SessionID && samePlace(a.Location, b.Location)
	},
	DefaultLimit: defaultPageLimit,
}

func getConsoleLogs(ctx context.Context, r *dispatch.Request, args protocol.ConsoleArgs) (protocol.Page[protocol.ConsoleEntry], error) {
	s := r.Session
	var entries []protocol.ConsoleEntry
	for _, entry := range consoleEntries(ctx, s, r.Client, journal.Since(args.Paging), r.Registry.Sequence.Last()) {
		if (args.Level == "" || entry.Level == args.Level) && containsFold(entry.Text, args.Search) {
			entry.Text = values.Truncate(entry.Text, describe.MaxLogTextChars)
			entries = append(entries, entry)
		}
	}
	return consolePager.Page(entries, args.Paging, consoleDropped(s)), nil
}

func consoleDropped(s *session.Session) int {
	_, calls := s.Journal.Console.Counts()
	_, hits := s.Journal.Hits.Counts()
	return calls + hits
}

func clearConsole(_ context.Context, r *dispatch.Request, _ protocol.InSession) (protocol.None, error) {
	r.Session.ClearConsole(r.Client)
	return protocol.None{}, nil
}

var outputPager = journal.Pager[protocol.OutputEntry]{
	Stamp:        func(entry *protocol.OutputEntry) *protocol.Stamp { return &entry.Stamp },
	Same:         func(a, b protocol.OutputEntry) bool { return a.Text == b.Text && a.Stream == b.Stream },
	DefaultLimit: defaultPageLimit,
}

func getNodeOutput(_ context.Context, r *dispatch.Request, args protocol.OutputArgs) (protocol.Page[protocol.OutputEntry], error) {
	log := r.Session.Journal.Output
	var entries []protocol.OutputEntry
	for _, entry := range log.Between(journal.Since(args.Paging), r.Registry.Sequence.Last()) {
		if line := entry.Value; (args.Stream == "" || line.Stream == args.Stream) && containsFold(line.Text, args.Search) {
			entries = append(entries, protocol.OutputEntry{Stamp: entry.Stamp(), Stream: line.Stream, Text: line.Text})
		}
	}
	_, dropped := log.Counts()
	return outputPager.Page(entries, args.Paging, dropped), nil
}

var hitPager = journal.Pager[protocol.Hit]{Stamp: func(hit *protocol.Hit) *protocol.Stamp { return &hit.Stamp }, DefaultLimit: defaultPageLimit}

func getLogpointHits(_ context.Context, r *dispatch.Request, args protocol.HitsArgs) (protocol.Hits, error) {
	s := r.Session
	var hits []protocol.Hit
	var only *engine.Breakpoint
	keptOfOnly := 0
	for _, entry := range s.Journal.Hits.Between(0, r.Registry.Sequence.Last()) {
		if b := entry.Value.Breakpoint; describe.BreakpointID(b) == args.BreakpointID {
			only = b
			keptOfOnly++
		} else if args.BreakpointID != "" {
			continue
		}
		if entry.Seq > journal.Since(args.Paging) {
			hits = append(hits, describe.Hit(entry))
		}
	}
	total, dropped := s.Journal.Hits.Counts()
	if args.BreakpointID != "" {
		owned := s.Breakpoints(r.Client)
		if at := slices.IndexFunc(owned, func(b *engine.Breakpoint) bool { return describe.BreakpointID(b) == args.BreakpointID && b.Logs() }); at >= 0 {
			only = owned[at]
		}
		if total = 0; only != nil {
			_, tally := s.Inspect(only)
			total = tally.Hits
		}
		dropped = min(dropped, total-keptOfOnly)
	}
	page := hitPager.Page(hits, args.Paging, dropped)
	return protocol.Hits{Cursor: page.Cursor, Items: page.Items, Total: total, Dropped: dropped, Omitted: page.Omitted, Note: page.Note}, nil
}
