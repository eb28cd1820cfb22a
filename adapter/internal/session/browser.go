package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/chrome"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

const defaultBrowserPort = 9222

// FindBrowser returns the browser that listens at a host and port, either of which may be left out.
func (r *Registry) FindBrowser(ctx context.Context, host string, port int) (launch.Endpoint, error) {
	return launch.FindBrowser(ctx, cmp.Or(host, defaultHost), cmp.Or(port, defaultBrowserPort), r.Options.AllowRemote)
}

// LaunchBrowser launches a browser in a session that is not listed yet.
func (s *Session) LaunchBrowser(ctx context.Context, options engine.Options, spec launch.ChromeSpec) error {
	s.Output = ConsoleOnly
	browser, err := chrome.Launch(ctx, s.followPages(options), spec)
	if err == nil {
		s.Browser, s.Session = browser, browser.Session
	}
	return err
}

// AttachBrowser attaches a session that is not listed yet to the first target that fits.
func (s *Session) AttachBrowser(ctx context.Context, host string, port int, options engine.Options, fits func(chrome.PageInfo) bool) error {
	endpoint, err := s.Registry.FindBrowser(ctx, host, port)
	if err != nil {
		return err
	}
	options.Files.NoDisk, s.Output = endpoint.Remote, ConsoleOnly
	browser, err := chrome.Attach(ctx, s.followPages(options), endpoint, func(pages []chrome.PageInfo) (chrome.PageInfo, error) {
		if at := slices.IndexFunc(pages, fits); at >= 0 {
			return pages[at], nil
		}
		var open []string
		for _, page := range pages[:min(len(pages), 10)] {
			open = append(open, page.Type+" "+policy.RedactURL(page.URL))
		}
		return chrome.PageInfo{}, protocol.Errorf(protocol.CodeNotFound, "no target of that browser fits; change the filter, or open the page. It has: %s", cmp.Or(strings.Join(open, ", "), "none"))
	})
	if err == nil {
		s.Browser, s.Session = browser, browser.Session
	}
	return err
}

// LoadFirstPage takes a launched browser from its blank page to url. Without
// permit it follows any redirect, so that a person can sign in there.
func (s *Session) LoadFirstPage(ctx context.Context, url string, permit func(url string) error) error {
	page, err := s.Pages.Of(s.Root())
	if err != nil {
		return err
	}
	return page.Navigate(ctx, url, "load", permit)
}

// followPages returns options under which the session follows the pages and requests of every target.
func (s *Session) followPages(options engine.Options) engine.Options {
	s.Traits, s.Pages = Traits{HasPages: true}, browser.New(s.setDialog)
	return s.following(options, func(t *engine.Target) { s.Pages.Follow(t, s.recordRequest) })
}

// setDialog records the dialog that is open in a page, or with nil that none is.
func (s *Session) setDialog(dialog *protocol.Dialog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dialog = dialog
	s.Registry.changes.Notify()
}

// OpenDialog returns the dialog that blocks a page, or nil.
func (s *Session) OpenDialog() *protocol.Dialog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dialog
}

// InBrowser is also true of a page that was attached to as if it were Node, by its WebSocket URL.
func (s *Session) InBrowser() bool { return s.Traits.HasPages || isPageSocket(s.inspectorURL) }

// Permit applies the target rules to a session that a handler chose for itself.
func (s *Session) Permit(ctx context.Context, grant access.Grant) error {
	root := s.Root()
	if root == nil || !s.InBrowser() {
		return nil
	}
	return grant.PermitFrames([]string{browser.CurrentURL(ctx, root)})
}

// permitOwner keeps what a client has set out of the pages that load later.
func permitOwner(owner engine.Owner, urls []string) error {
	if c, ok := owner.(*Client); ok {
		return c.PermitPages(urls)
	}
	return nil
}
