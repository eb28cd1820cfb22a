package dispatch

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// subject is what a request acts on. An approval holds for one subject.
type subject struct {
	session string
	// target is the runtime's id, and url is not redacted.
	target, url string
	inBrowser   bool
	// pausedIn holds the addresses of the documents that a request to the debugger would reach, between spaces.
	pausedIn string
}

func (p subject) String() string { return cmp.Or(policy.RedactURL(p.url), p.session) }

// phrase returns " on" and the subject, or nothing where the request has none yet.
func (p subject) phrase() string {
	if p.String() == "" {
		return ""
	}
	return " on " + p.String()
}

func (r *Request) subjectOf(ctx context.Context, needs protocol.Needs) subject {
	s := cmp.Or(r.Session, r.Client.Bound())
	if len(r.spanned) > 0 {
		return subject{session: session.List(r.spanned)}
	} else if s == nil {
		return subject{}
	}
	at := subject{session: s.ID, inBrowser: s.InBrowser()}
	t := r.addressee(s, needs)
	if t == nil {
		return at
	}
	at.target = t.RuntimeID
	if pause := t.Pause(); pause != nil && len(pause.Frames) > 0 && needs&protocol.NeedsBrowser == 0 && !r.route.has(Prepares) {
		at.pausedIn = strings.Join(engine.Documents(ctx, pause.Frames[0].Script), " ")
	}
	// A worker belongs to its page, and its own URL may be a blob's.
	for at.inBrowser && t.Type == engine.TypeWorker && t.Parent != nil {
		t = t.Parent
	}
	if at.inBrowser {
		at.url = browser.CurrentURL(ctx, t)
	} else {
		at.url, _ = t.Describe()
	}
	return at
}

// addressee returns the target that the request's handler will choose, or nil if there is none.
func (r *Request) addressee(s *session.Session, needs protocol.Needs) *engine.Target {
	if r.route.addressee != nil {
		return cmp.Or(r.route.addressee(s, r.Raw), s.Root())
	}
	if !r.route.custom {
		return s.Root()
	}
	if pause := s.Pause(); pause != nil && r.TargetID == "" && needs&protocol.NeedsBrowser == 0 {
		return pause.Target
	}
	t, _ := s.Target(r.TargetID)
	return t
}

// permitTargets applies the allowlist and the protected targets, which are about pages and not Node.
func (r *Request) permitTargets(at subject, arguments any) error {
	if navigating, ok := arguments.(protocol.Navigating); ok {
		if to := navigating.Destination(); to != "" && to != "about:blank" {
			return r.Grant.PermitDestination(to)
		}
		return nil
	}
	if reaching, ok := arguments.(protocol.Reaching); ok {
		for _, site := range reaching.Sites() {
			if err := r.Grant.PermitTarget(siteFrom(at.url, site)); err != nil {
				return err
			}
		}
	}
	if !at.inBrowser || at.target == "" || r.route.has(LetsGo) || r.route.has(Prepares) && at.url == "about:blank" {
		return nil
	}
	if r.route.has(EndsProgram) && r.Session.Launched {
		return nil // the whole browser is ours, where an attached tab is the user's
	}
	return cmp.Or(r.Grant.PermitTarget(at.url), r.Grant.PermitFrames(strings.Fields(at.pausedIn)))
}

// siteFrom completes "//host/path", which is all that a cookie has, with the page's scheme and port.
func siteFrom(page, site string) string {
	bare, found := strings.CutPrefix(site, "//")
	if !found {
		return site
	}
	host, path, _ := strings.Cut(bare, "/")
	if from, err := url.Parse(page); err == nil && strings.EqualFold(from.Hostname(), host) {
		return from.Scheme + "://" + from.Host + "/" + path
	}
	return "https:" + site
}
