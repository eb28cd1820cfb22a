package apptools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// appJournal is the console of a session that protocol.AppOpen made. Unlike the
// engine's, it has the browser's own messages, and needs no debugger for its URLs.
type appJournal struct {
	kept    int
	console *journal.Log[protocol.AppLog]
}

// follow is an engine.Options.Prepare.
func (j *appJournal) follow(t *engine.Target) {
	browser.FollowLog(t, func(entry protocol.AppLog) {
		entry.Text, entry.URL = values.Truncate(entry.Text, describe.MaxLogTextChars), describe.ShortURL(entry.URL)
		j.console.Add(time.UnixMilli(entry.TS), entry, len(entry.Text)+len(entry.URL))
	})
}

// journalOf returns nil for a session that another tool set opened.
func journalOf(s *session.Session) *appJournal {
	j, _ := s.Attachment.(*appJournal)
	return j
}

func journalFor(r *dispatch.Request) (*appJournal, error) {
	if journalOf(r.Session) == nil {
		return nil, protocol.Errorf(protocol.CodeUnsupportedTarget, "%s needs a session from %s", r.Name, protocol.AppOpen.Name)
	}
	return journalOf(r.Session), nil
}

func getAppConsole(_ context.Context, r *dispatch.Request, args protocol.AppLogArgs) (list protocol.List[protocol.AppLog], err error) {
	j, err := journalFor(r)
	if err != nil {
		return list, err
	}
	var entries []protocol.AppLog
	for _, entry := range j.console.Between(0, r.Registry.Sequence.Last()) {
		entries = append(entries, entry.Value)
	}
	// What was logged before we came is replayed one kind after another.
	slices.SortStableFunc(entries, func(a, b protocol.AppLog) int { return cmp.Compare(a.TS, b.TS) })
	list.Items = journal.Newest(entries, args.Limit)
	return list, nil
}

func getAppRequests(_ context.Context, r *dispatch.Request, args protocol.AppLogArgs) (list protocol.List[protocol.AppRequest], err error) {
	j, err := journalFor(r)
	if err != nil {
		return list, err
	}
	var requests []protocol.AppRequest
	for _, recorded := range journal.Newest(r.Session.Requests.Between(0, r.Registry.Sequence.Last()), j.kept) {
		if e := recorded.Value; strings.Contains(strings.ToLower(policy.RedactURL(e.URL)), strings.ToLower(args.URLFilter)) {
			requests = append(requests, protocol.AppRequest{
				RequestID: e.RequestID, Method: e.Method, URL: e.URL, TS: recorded.Stamp().TS,
				Status: e.Status, MimeType: e.MimeType, Failed: e.Failure != "", ErrorText: e.Failure,
			})
		}
	}
	list.Items = journal.Newest(requests, args.Limit)
	return list, nil
}
