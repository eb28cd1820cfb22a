package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

const (
	// firstLoadPatience is how long a launch waits for its page to load, before it answers all the same.
	firstLoadPatience = 15 * time.Second
)

func launchChrome(ctx context.Context, r *dispatch.Request, args protocol.LaunchChromeArgs) (result protocol.OpenedBrowser, err error) {
	dir, err := r.Grant.SourceDir(args.Cwd)
	if err != nil {
		return result, err
	}
	s, err := r.NewSession(args.Label)
	if err != nil {
		return result, err
	}
	spec := launch.ChromeSpec{Executable: args.ChromePath, Args: args.Args, Headless: args.Headless, UserDataDir: args.UserDataDir, Sandbox: args.Sandbox}
	if err := r.Grant.PermitBrowser(dir, &spec); err != nil {
		return result, err
	}
	if err := s.LaunchBrowser(ctx, s.EngineOptions(sourcemaps.FinderOptions{Root: dir}), spec); err != nil {
		return result, err
	}
	r.Session = s
	if err := addBreakpoints(ctx, r, args.Breakpoints); err != nil {
		s.Close()
		return result, err
	}
	s.Release()
	if err := s.Open(ctx); err != nil {
		return result, err
	}
	result.Warning = strings.TrimSpace(s.Browser.Note + " " + withoutSources(dir))
	if args.URL != "" && args.URL != "about:blank" {
		result.LoadInterruption, err = awaitLoad(ctx, r, firstLoadPatience, func(ctx context.Context) error { return s.LoadFirstPage(ctx, args.URL, nil) })
		if errors.Is(err, context.DeadlineExceeded) {
			result.Warning = strings.TrimSpace(result.Warning + " The page is still loading; get_network_requests shows what it waits for")
		} else if err != nil {
			result.Warning = strings.TrimSpace(result.Warning + " " + r.Explain(ctx, err).Error())
		}
	}
	result.Opened = s.Opened()
	return result, nil
}

func attachChrome(ctx context.Context, r *dispatch.Request, args protocol.AttachChromeArgs) (result protocol.OpenedBrowser, err error) {
	dir, err := r.Grant.SourceDir(args.Cwd)
	if err != nil {
		return result, err
	}
	s, err := r.NewSession(args.Label)
	if err != nil {
		return result, err
	}
	err = s.AttachBrowser(ctx, args.Host, args.Port, s.EngineOptions(sourcemaps.FinderOptions{Root: dir}), func(page chrome.PageInfo) bool {
		return page.Type == cmp.Or(args.TargetFilter.Type, "page") && strings.Contains(page.URL, args.TargetFilter.URLIncludes)
	})
	if err != nil {
		return result, err
	}
	s.Release()
	if err := s.Open(ctx); err != nil {
		return result, err
	}
	result.Opened, result.Warning = s.Opened(), withoutSources(dir)
	select {
	case <-s.Root().Ready:
	default:
		result.Warning = "the page does not answer yet. A script may keep it busy, or a dialog that opened before the attach: answer that in the browser, or reload"
	}
	return result, nil
}

// withoutSources warns of a browser session that has no folder, and is otherwise empty.
func withoutSources(dir string) string {
	if dir != "" {
		return ""
	}
	return "No project folder is known, so the page's files are not matched with those on disk. To debug its code, open it again with cwd."
}

func browserTargets(ctx context.Context, s *session.Session) ([]protocol.Target, error) {
	pages, err := s.Browser.Pages(ctx)
	attached := map[string]*engine.Target{}
	for _, t := range s.Targets() {
		attached[t.RuntimeID] = t
	}
	var targets []protocol.Target
	for _, page := range pages {
		target := protocol.Target{ID: page.TargetID, Type: page.Type, URL: page.URL, Title: page.Title}
		if t := attached[page.TargetID]; t != nil {
			target.Active, target.SessionID = t.ID() == "", t.ID()
		}
		targets = append(targets, target)
	}
	return targets, err
}

func selectTarget(ctx context.Context, r *dispatch.Request, args protocol.SelectTargetArgs) (protocol.SelectedTarget, error) {
	s := r.Session
	if s.Root().RuntimeID == args.ID {
		return protocol.SelectedTarget{ID: args.ID, Status: "already-active"}, nil
	}
	// The switch would take the page, and any pause in it, from the other clients.
	if s.SharedBeyond(r.Client) {
		if err := r.Authorize(ctx, protocol.SelectTarget.Needs, protocol.Act, args); err != nil {
			return protocol.SelectedTarget{}, err
		}
	}
	pages, err := s.Browser.Pages(ctx)
	if err != nil {
		return protocol.SelectedTarget{}, err
	}
	at := slices.IndexFunc(pages, func(page chrome.PageInfo) bool { return page.TargetID == args.ID })
	if at < 0 {
		return protocol.SelectedTarget{}, protocol.Errorf(protocol.CodeNotFound, "the browser has no target %.100q; list_targets gives their ids", args.ID)
	}
	for _, b := range s.Breakpoints(r.Client) {
		s.RemoveBreakpoint(b)
	}
	if err := s.Browser.Select(ctx, pages[at]); err != nil {
		return protocol.SelectedTarget{}, err
	}
	s.Sync(ctx)
	s.AnnounceMove(r.Client, "selected another page")
	return protocol.SelectedTarget{ID: args.ID, URL: pages[at].URL, Status: "switched"}, nil
}
