package tools

import (
	"cmp"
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
	// defaultEntryChars is how much of a console entry is given that is asked for by its number.
	defaultEntryChars = 15_000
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

// stampOf names the session where the request covers several.
func stampOf[T any](r *dispatch.Request, entry journal.Entry[T]) protocol.Stamp {
	stamp := entry.Stamp()
	stamp.Session = r.Side()
	return stamp
}

func getConsoleLogs(ctx context.Context, r *dispatch.Request, args protocol.ConsoleArgs) (page protocol.Page[protocol.ConsoleEntry], err error) {
	after, upTo, maxChars := journal.Since(args.Paging), r.Registry.Sequence.Last(), cmp.Or(args.MaxChars, describe.MaxLogTextChars)
	if args.Seq != 0 {
		after, upTo, maxChars = args.Seq-1, args.Seq, cmp.Or(args.MaxChars, defaultEntryChars)
	}
	var entries []protocol.ConsoleEntry
	dropped := 0
	for _, r := range r.Each() {
		for _, entry := range consoleEntries(ctx, r.Session, r.Client, after, upTo) {
			if args.Seq != 0 || (args.Level == "" || entry.Level == args.Level) && containsFold(entry.Text, args.Search) {
				entry.Session, entry.Text = r.Side(), values.Truncate(entry.Text, maxChars)
				entries = append(entries, entry)
			}
		}
		dropped += consoleDropped(r.Session)
	}
	if args.Seq != 0 && len(entries) == 0 {
		return page, protocol.Errorf(protocol.CodeNotFound, "no console entry has seq %d; it may have been cleared or dropped. Call without seq for the list", args.Seq)
	}
	return consolePager.Page(entries, args.Paging, dropped), nil
}

func consoleDropped(s *session.Session) int {
	_, calls := s.Journal.Console.Counts()
	_, hits := s.Journal.Hits.Counts()
	return calls + hits
}

func clearConsole(_ context.Context, r *dispatch.Request, _ protocol.InSession) (protocol.None, error) {
	for _, r := range r.Each() {
		r.Session.ClearConsole(r.Client)
	}
	return protocol.None{}, nil
}

var outputPager = journal.Pager[protocol.OutputEntry]{
	Stamp:        func(entry *protocol.OutputEntry) *protocol.Stamp { return &entry.Stamp },
	Same:         func(a, b protocol.OutputEntry) bool { return a.Text == b.Text && a.Stream == b.Stream },
	DefaultLimit: defaultPageLimit,
}

func getNodeOutput(_ context.Context, r *dispatch.Request, args protocol.OutputArgs) (protocol.Page[protocol.OutputEntry], error) {
	var entries []protocol.OutputEntry
	allDropped, upTo := 0, r.Registry.Sequence.Last()
	for _, r := range r.Each() {
		log := r.Session.Journal.Output
		for _, entry := range log.Between(journal.Since(args.Paging), upTo) {
			if line := entry.Value; (args.Stream == "" || line.Stream == args.Stream) && containsFold(line.Text, args.Search) {
				entries = append(entries, protocol.OutputEntry{Stamp: stampOf(r, entry), Stream: line.Stream, Text: line.Text})
			}
		}
		_, dropped := log.Counts()
		allDropped += dropped
	}
	return outputPager.Page(entries, args.Paging, allDropped), nil
}

var hitPager = journal.Pager[protocol.Hit]{Stamp: func(hit *protocol.Hit) *protocol.Stamp { return &hit.Stamp }, DefaultLimit: defaultPageLimit}

func getLogpointHits(_ context.Context, r *dispatch.Request, args protocol.HitsArgs) (protocol.Hits, error) {
	var all []protocol.Hit
	allTotal, allDropped, upTo := 0, 0, r.Registry.Sequence.Last()
	for _, r := range r.Each() {
		hits, total, dropped := logpointHits(r, args, upTo)
		all, allTotal, allDropped = append(all, hits...), allTotal+total, allDropped+dropped
	}
	page := hitPager.Page(all, args.Paging, allDropped)
	return protocol.Hits{Cursor: page.Cursor, Items: page.Items, Total: allTotal, Dropped: allDropped, Omitted: page.Omitted, Note: page.Note}, nil
}

// logpointHits returns those of one session.
func logpointHits(r *dispatch.Request, args protocol.HitsArgs, upTo int64) (hits []protocol.Hit, total, dropped int) {
	s := r.Session
	var only *engine.Breakpoint
	keptOfOnly := 0
	for _, entry := range s.Journal.Hits.Between(0, upTo) {
		if b := entry.Value.Breakpoint; describe.BreakpointID(b) == args.BreakpointID {
			only = b
			keptOfOnly++
		} else if args.BreakpointID != "" {
			continue
		}
		if entry.Seq > journal.Since(args.Paging) {
			hits = append(hits, describe.Hit(entry))
			hits[len(hits)-1].Session = r.Side()
		}
	}
	total, dropped = s.Journal.Hits.Counts()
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
	return hits, total, dropped
}
