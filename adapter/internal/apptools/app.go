package apptools

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// maxAppValueBytes bounds an evaluation's JSON, which has no way to be paged.
const maxAppValueBytes = 100_000

func hasDocument(page chrome.PageInfo) bool {
	return slices.Contains([]string{"page", "webview", "app", "iframe"}, page.Type)
}

func listAppTargets(ctx context.Context, r *dispatch.Request, app protocol.App) (protocol.List[protocol.AppTarget], error) {
	list := protocol.List[protocol.AppTarget]{Items: []protocol.AppTarget{}}
	endpoint, err := r.Registry.FindBrowser(ctx, app.Host, app.Port)
	if err != nil {
		return list, err
	}
	pages, err := chrome.ListPages(ctx, endpoint)
	for _, page := range pages {
		if hasDocument(page) {
			list.Items = append(list.Items, protocol.AppTarget{
				ID: page.TargetID, Type: page.Type, Title: page.Title, URL: page.URL,
				Protected: r.Grant.Protected.Touches(page.URL), Allowed: len(r.Grant.Allowlist) == 0 || r.Grant.Allowlist.Admits(page.URL),
			})
		}
	}
	return list, err
}

func openAppTarget(ctx context.Context, r *dispatch.Request, args protocol.AppOpenArgs) (protocol.Opened, error) {
	for _, s := range r.Visible() {
		switch opened := s.Opened(); {
		case journalOf(s) == nil:
		case s.Ended() != nil:
			// These tools have no close_session.
			s.Leave(r.Client)
		case opened.TargetID == args.TargetID:
			return opened, nil
		}
	}
	s, err := r.NewSession("")
	if err != nil {
		return protocol.Opened{}, err
	}
	kept := cmp.Or(max(args.Buffer, 0), engine.JournalEntries)
	j := &appJournal{kept: kept, console: journal.NewLog[protocol.AppLog](&r.Registry.Sequence, kept)}
	s.Attachment = j
	options := s.EngineOptions(sourcemaps.FinderOptions{})
	options.NoDebugger, options.Prepare = true, j.follow
	err = s.AttachBrowser(ctx, args.Host, args.Port, options, func(page chrome.PageInfo) bool {
		return page.TargetID == args.TargetID && hasDocument(page)
	})
	if errcode.Of(err) == protocol.CodeNotFound {
		err = protocol.Errorf(protocol.CodeNotFound, "the app has no target %.100q; list_targets gives their ids", args.TargetID)
	}
	if err != nil {
		return protocol.Opened{}, err
	}
	s.Release()
	if err := s.Open(ctx); err != nil {
		return protocol.Opened{}, err
	}
	return s.Opened(), nil
}

// evaluateInApp gives V8's own JSON of a value, which is what these tools' users expect.
func evaluateInApp(ctx context.Context, r *dispatch.Request, args protocol.AppEvaluateArgs) (protocol.AppValue, error) {
	if dialog := r.Session.OpenDialog(); dialog != nil {
		return protocol.AppValue{}, protocol.Errorf(protocol.CodeDialogOpen, "the page waits on a dialog (%s)", dialog.Type)
	}
	var reply browser.Evaluated
	t, timeout := r.Session.Root(), dispatch.Milliseconds(args.TimeoutMS, session.DefaultWait)
	interruption, err := invoke.Interruptible(ctx, r, nil, timeout+invoke.Grace, func(ctx context.Context) (err error) {
		reply, err = browser.EvaluateToJSON(ctx, t, args.Expression, args.AwaitPromise, timeout)
		return err
	})
	switch {
	case err != nil || interruption != (protocol.Interruption{}):
		return protocol.AppValue{Interruption: interruption}, err
	case reply.Threw:
		return protocol.AppValue{}, protocol.Errorf(protocol.CodeThrew, "%s", values.Truncate(reply.Thrown, describe.MaxLogTextChars))
	case len(reply.JSON) > maxAppValueBytes:
		return protocol.AppValue{}, protocol.Errorf(protocol.CodeLimitExceeded, "the code ran, and its value is larger than %d bytes; evaluate a part of it", maxAppValueBytes)
	case reply.Unserializable != "":
		reply.JSON, err = json.Marshal(reply.Unserializable)
	}
	return protocol.AppValue{Value: reply.JSON}, err
}
