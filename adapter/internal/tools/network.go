package tools

import (
	"context"
	"strings"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/traffic"
	"stepgate/adapter/protocol"
)

func getNetworkRequests(ctx context.Context, r *dispatch.Request, args protocol.NetworkArgs) (protocol.Page[protocol.NetworkEntry], error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	var entries []protocol.NetworkEntry
	for _, recorded := range r.Session.Requests.Between(journal.Since(args.Paging), r.Registry.Sequence.Last()) {
		entry := recorded.Value.NetworkEntry
		if args.Status != nil && entry.Status != *args.Status || args.Finished != nil && entry.Finished != *args.Finished ||
			args.Type != "" && !strings.EqualFold(entry.Type, args.Type) || !strings.Contains(entry.URL, args.URLMatch) {
			continue
		}
		entry.Stamp = recorded.Stamp()
		if caller, ok := recorded.Value.Trace.Caller(ctx, true); ok {
			entry.Initiator = new(caller.Protocol())
		}
		entries = append(entries, entry)
	}
	_, dropped := r.Session.Requests.Counts()
	return traffic.Page(entries, args, dropped), nil
}

// readBody makes a handler that ignores session_id: Chrome's request ids do not repeat across targets.
func readBody(read func(*browser.Pages, context.Context, protocol.BodyArgs) (protocol.Body, error)) func(context.Context, *dispatch.Request, protocol.BodyArgs) (protocol.Body, error) {
	return func(ctx context.Context, r *dispatch.Request, args protocol.BodyArgs) (protocol.Body, error) {
		ctx, cancel := context.WithTimeout(ctx, onpage.Timeout)
		defer cancel()
		return read(r.Session.Pages, ctx, args)
	}
}
