package tools

import (
	"context"
	"slices"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// timelineSource lists one type of a session's entries with after < seq <= upTo, and counts those that were dropped.
type timelineSource func(ctx context.Context, r *dispatch.Request, s *session.Session, after, upTo int64) (entries []protocol.TimelineEntry, dropped int)

// timelineSources holds a source for each event type.
var timelineSources = map[string]timelineSource{"console": consoleTimeline, "node_output": outputTimeline, "network": networkTimeline}

func consoleTimeline(ctx context.Context, r *dispatch.Request, s *session.Session, after, upTo int64) (entries []protocol.TimelineEntry, dropped int) {
	for _, entry := range consoleEntries(ctx, s, r.Client, after, upTo) {
		described := protocol.TimelineEntry{
			Stamp: entry.Stamp, Level: entry.Level, Source: entry.Source, Text: new(values.Truncate(entry.Text, describe.MaxLogTextChars)),
			Location: entry.Location, JSURL: entry.JSURL, JSLine: entry.JSLine,
		}
		if entry.SessionID != "" {
			described.SessionID = &entry.SessionID
		}
		entries = append(entries, described)
	}
	return entries, consoleDropped(s)
}

func outputTimeline(_ context.Context, _ *dispatch.Request, s *session.Session, after, upTo int64) (entries []protocol.TimelineEntry, dropped int) {
	for _, entry := range s.Journal.Output.Between(after, upTo) {
		entries = append(entries, protocol.TimelineEntry{Stamp: entry.Stamp(), Stream: entry.Value.Stream, Text: &entry.Value.Text})
	}
	_, dropped = s.Journal.Output.Counts()
	return entries, dropped
}

func networkTimeline(_ context.Context, _ *dispatch.Request, s *session.Session, after, upTo int64) (entries []protocol.TimelineEntry, dropped int) {
	for _, recorded := range s.Requests.Between(after, upTo) {
		entry := recorded.Value
		entries = append(entries, protocol.TimelineEntry{
			Stamp: recorded.Stamp(), RequestID: entry.RequestID, SessionID: &entry.SessionID, Method: entry.Method, URL: entry.URL, ResourceType: entry.Type,
		})
	}
	_, dropped = s.Requests.Counts()
	return entries, dropped
}

var timelinePager = journal.Pager[protocol.TimelineEntry]{
	Stamp: func(entry *protocol.TimelineEntry) *protocol.Stamp { return &entry.Stamp },
	Same: func(a, b protocol.TimelineEntry) bool {
		return a.Text != nil && b.Text != nil && *a.Text == *b.Text && a.Session == b.Session && a.Level == b.Level &&
			a.Source == b.Source && a.Stream == b.Stream && samePlace(a.Location, b.Location)
	},
	DefaultLimit: defaultPageLimit,
	OldestFirst:  true,
}

func getTimeline(ctx context.Context, r *dispatch.Request, args protocol.TimelineArgs) (protocol.Page[protocol.TimelineEntry], error) {
	if args.EventTypes != nil && len(args.EventTypes) == 0 {
		return protocol.Page[protocol.TimelineEntry]{}, protocol.Errorf(protocol.CodeInvalidArg, "event_types is empty; leave it out for all, or name console, network or node_output")
	}
	sessions := r.Visible()
	if args.Session != protocol.AllSessions {
		sessions = r.Together(protocol.NeedsSession)
	}
	if args.Session != protocol.AllSessions && args.Session != "" || len(sessions) == 0 {
		name := args.Session
		if name == protocol.AllSessions {
			name = ""
		}
		s, err := r.Choose(name, protocol.NeedsSession)
		if err != nil {
			return protocol.Page[protocol.TimelineEntry]{}, err
		}
		sessions = []*session.Session{s}
	}
	var all []protocol.TimelineEntry
	allDropped, upTo := 0, r.Registry.Sequence.Last()
	for _, s := range sessions {
		for eventType, source := range timelineSources {
			if args.EventTypes != nil && !slices.Contains(args.EventTypes, eventType) {
				continue
			}
			entries, dropped := source(ctx, r, s, journal.Since(args.Paging), upTo)
			for _, entry := range entries {
				entry.Session, entry.Label, entry.EventType = s.ID, protocol.Nullable(s.Label), eventType
				all = append(all, entry)
			}
			allDropped += dropped
		}
	}
	return timelinePager.Page(all, args.Paging, allDropped), nil
}
