package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/taps/outgoing"
	"stepgate/adapter/internal/traffic"
	"stepgate/adapter/protocol"
)

func getNetworkRequests(ctx context.Context, r *dispatch.Request, args protocol.NetworkArgs) (protocol.Page[protocol.NetworkEntry], error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	var entries []protocol.NetworkEntry
	var notes []string
	allDropped, upTo := 0, r.Registry.Sequence.Last()
	for _, r := range r.Each() {
		for _, recorded := range r.Session.Requests.Between(journal.Since(args.Paging), upTo) {
			entry := recorded.Value.NetworkEntry
			if args.Status != nil && entry.Status != *args.Status || args.Finished != nil && entry.Finished != *args.Finished ||
				args.Type != "" && !strings.EqualFold(entry.Type, args.Type) || !strings.Contains(entry.URL, args.URLMatch) {
				continue
			}
			entry.Stamp = stampOf(r, recorded)
			if caller, ok := recorded.Value.Trace.Caller(ctx, true); ok {
				entry.Initiator = new(caller.Protocol())
			}
			entries = append(entries, entry)
		}
		_, dropped := r.Session.Requests.Counts()
		allDropped, notes = allDropped+dropped, append(notes, unrecorded(ctx, r.Session))
		if r.Session.Traits.HasPages {
			notes = append(notes, r.Session.Pages.UnmatchedMocks())
		}
	}
	page := traffic.Page(entries, args, allDropped)
	if args.Bodies {
		notes = append(notes, addBodies(ctx, r, page.Items))
	}
	page.Note = strings.Join(slices.DeleteFunc(append(notes, page.Note), func(note string) bool { return note == "" }), "; ")
	return page, nil
}

const (
	// Of the newest maxListedBodies fetches in a list, listedBodyChars of each body are given.
	maxListedBodies, listedBodyChars = 5, 500
)

// addBodies saves the two calls that each request would need. It returns a note if it has passed some over.
func addBodies(ctx context.Context, r *dispatch.Request, entries []protocol.NetworkEntry) string {
	left := maxListedBodies
	for i, entry := range slices.Backward(entries) {
		if !slices.Contains([]string{"Fetch", "XHR", "HTTP"}, entry.Type) || entry.RedirectedTo != "" {
			continue
		} else if left--; left < 0 {
			return fmt.Sprintf("only the newest %d have their bodies; filter with url_match, or use get_response_body", maxListedBodies)
		}
		start := func(read dispatch.Handler[protocol.BodyArgs, protocol.Body]) string {
			body, _ := read(ctx, r, protocol.BodyArgs{RequestID: entry.RequestID, MaxChars: listedBodyChars})
			if body.Body == nil || body.Base64Encoded != nil && *body.Base64Encoded {
				return ""
			}
			return *body.Body
		}
		entries[i].RequestBody, entries[i].ResponseBody = start(getRequestBody), start(getResponseBody)
	}
	return ""
}

// unrecorded says which requests a Node session has missed. One that an editor opened starts to record here.
func unrecorded(ctx context.Context, s *session.Session) string {
	switch lacking, _ := s.Lacking(ability.ListRequests); {
	case s.Outgoing == nil:
	case lacking != "":
		s.Outgoing.Start(ctx, s.Session)
		return lacking
	case s.Outgoing.Start(ctx, s.Session):
		return s.ID + " did not record requests until now; make them again"
	case s.Outgoing.Skipped() > 0:
		return fmt.Sprintf("at least %d requests of %s came too fast to be recorded", s.Outgoing.Skipped(), s.ID)
	}
	return ""
}

var (
	getRequestBody  = readBody((*browser.Pages).RequestBody, (*outgoing.Recorder).RequestBody)
	getResponseBody = readBody((*browser.Pages).ResponseBody, (*outgoing.Recorder).ResponseBody)
)

// readBody makes a handler that ignores session_id: request ids do not repeat across targets.
func readBody(
	ofPage func(*browser.Pages, context.Context, protocol.BodyArgs) (protocol.Body, error),
	ofNode func(*outgoing.Recorder, protocol.BodyArgs) protocol.Body,
) dispatch.Handler[protocol.BodyArgs, protocol.Body] {
	return func(ctx context.Context, r *dispatch.Request, args protocol.BodyArgs) (protocol.Body, error) {
		each := r.Each()
		s := each[max(slices.IndexFunc(each, func(r *dispatch.Request) bool { return hasRequest(r, args.RequestID) }), 0)].Session
		if s.Outgoing != nil {
			return ofNode(s.Outgoing, args), nil
		} else if end := s.Ended(); end != nil {
			return protocol.Body{}, end.Err()
		}
		ctx, cancel := context.WithTimeout(ctx, onpage.Timeout)
		defer cancel()
		return ofPage(s.Pages, ctx, args)
	}
}

func hasRequest(r *dispatch.Request, id string) bool {
	return slices.ContainsFunc(r.Session.Requests.Between(0, r.Registry.Sequence.Last()), func(recorded journal.Entry[session.NetworkRequest]) bool { return recorded.Value.RequestID == id })
}
