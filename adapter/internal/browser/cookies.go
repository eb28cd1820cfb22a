package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// secretCookieParts mark a cookie as a secret wherever they stand in its name.
var secretCookieParts = []string{"sess", "sid", "token", "auth", "csrf", "xsrf", "jwt", "secret", "apikey", "api-key", "api_key", "passw"}

// chromeCookie is CDP's Network.Cookie.
type chromeCookie struct {
	Name, Value, Domain, Path, SameSite string
	Expires                             float64
	HTTPOnly, Secure                    bool
	PartitionKey                        *partitionKey
}

type partitionKey struct {
	TopLevelSite         string `json:"topLevelSite"`
	HasCrossSiteAncestor bool   `json:"hasCrossSiteAncestor"`
}

// cookies lists the cookies that would be sent to urls, or all that the page's profile has.
func (p *Page) cookies(ctx context.Context, urls []string) ([]chromeCookie, error) {
	var reply struct{ Cookies []chromeCookie }
	var err error
	if len(urls) > 0 {
		err = p.Session().Call(ctx, "Network.getCookies", cdp.Params{"urls": urls}, &reply)
	} else if err = p.Session().Call(ctx, "Network.getAllCookies", nil, &reply); err != nil {
		// The first is deprecated; but this one ignores an incognito page's own jar, and Electron lacks it.
		err = p.Session().Call(ctx, "Storage.getCookies", nil, &reply)
	}
	slices.SortFunc(reply.Cookies, func(a, b chromeCookie) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path))
	})
	return reply.Cookies, err
}

// Cookies lists cookies, without the values of those that may be secrets.
func (p *Page) Cookies(ctx context.Context, args protocol.GetCookiesArgs) (protocol.Cookies, error) {
	all, err := p.cookies(ctx, args.URLs)
	listed := []protocol.Cookie{}
	for _, c := range all[min(args.Offset, len(all)):] {
		name := strings.ToLower(c.Name)
		cookie := protocol.Cookie{
			Name: c.Name, Domain: c.Domain, Path: c.Path, Expires: c.Expires, HTTPOnly: c.HTTPOnly, Secure: c.Secure,
			SameSite: protocol.Nullable(c.SameSite), ValueLength: scriptLength(c.Value),
			Redacted: c.HTTPOnly || slices.ContainsFunc(secretCookieParts, func(part string) bool { return strings.Contains(name, part) }),
		}
		if !cookie.Redacted {
			cookie.Value = &c.Value
		}
		listed = append(listed, cookie)
	}
	listed = fitting(listed)
	return protocol.Cookies{Cookies: listed, Note: moreNote("cookies", args.Offset+len(listed), len(all))}, err
}

// SetCookies sets cookies in order, and stops at the first that the browser refuses.
func (p *Page) SetCookies(ctx context.Context, args protocol.SetCookiesArgs) (protocol.CookiesSet, error) {
	if len(args.Cookies) == 0 {
		return protocol.CookiesSet{}, protocol.Errorf(protocol.CodeMissingArg, "cookies is empty: give at least one")
	}
	for _, c := range args.Cookies {
		if c.URL == "" && c.Domain == "" {
			return protocol.CookiesSet{}, protocol.Errorf(protocol.CodeMissingArg, "cookie %q needs url or domain", c.Name)
		}
	}
	for i, c := range args.Cookies {
		if accepted, err := p.setCookie(ctx, c, nil); err != nil {
			return protocol.CookiesSet{}, err
		} else if !accepted {
			return protocol.CookiesSet{}, protocol.Errorf(protocol.CodeInvalidArg,
				"the browser refused cookie %q for %s; the %d before it were set. It needs an http(s) URL, no \";\" in its value, "+
					"and secure with sameSite None or a __Secure- or __Host- name", c.Name, policy.RedactURL(cmp.Or(c.URL, c.Domain)), i)
		}
	}
	return protocol.CookiesSet{Set: len(args.Cookies)}, nil
}

// setCookie sets one cookie. Network.setCookies would not say which of several was dropped.
func (p *Page) setCookie(ctx context.Context, c protocol.NewCookie, partition *partitionKey) (accepted bool, err error) {
	if c.Expires != nil && *c.Expires < 0 {
		c.Expires = nil
	}
	if c.URL == "" {
		c.Path = cmp.Or(c.Path, "/")
	}
	// The field is deprecated, and a browser without it refuses with an error alone.
	reply := struct{ Success bool }{true}
	err = p.Session().Call(ctx, "Network.setCookie", struct {
		protocol.NewCookie
		PartitionKey *partitionKey `json:"partitionKey,omitempty"`
	}{c, partition}, &reply)
	if refused := new(backend.Refusal); errors.As(err, &refused) {
		return false, nil
	}
	return reply.Success && err == nil, err
}
