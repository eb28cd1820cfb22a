// Package intercept lets several users hold a page's requests. Chrome keeps one list
// of patterns for each session, and takes one answer for each request that it holds.
package intercept

import (
	"slices"
	"sync"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// Stage says when a request is held.
type Stage string

// A request that is answered before it is sent is not held again.
const (
	BeforeSending Stage = "Request"
	AtResponse    Stage = "Response"
)

// Pattern asks for requests. An empty field matches all.
type Pattern struct {
	// URL may have the wildcards * and ?, and a backslash escapes them.
	URL string
	// Type is a resource type of Chrome's, such as "Document" or "Script".
	Type string
}

// Rule is one user's interest in requests.
type Rule struct {
	Stage    Stage
	Patterns []Pattern
	// Guard puts the rule before those that are not guards. Otherwise the oldest is first.
	Guard bool
	// Uncached turns the page's caches off. What it has in its memory cache would never be requested.
	Uncached bool
	// Handle sees every request that is held at the stage, also for another rule's patterns. It may run on the
	// reader, and must not wait for a reply. Then or later, it calls one of Next, Fulfill and Fail.
	Handle func(*Request)
}

// owner holds the rules of one session.
type owner struct {
	session *cdp.Session

	// mu also keeps the calls that change Chrome's patterns in the order of the changes.
	mu sync.Mutex
	// rules is replaced rather than changed.
	rules []*Rule
}

type ownerKey struct{}

// Add puts a rule in force in a page, an iframe's target or a service worker. A dedicated worker's requests
// are its page's. Documents are held from now on, and the rest by the time of the reply, which a paused
// or busy page holds up. Neither Add nor remove waits, and remove may be called twice.
func Add(session *cdp.Session, rule Rule) (inForce *cdp.Reply, remove func()) {
	o := session.Shared(ownerKey{}, func() any {
		o := &owner{session: session}
		session.Listen(o.apply)
		return o
	}).(*owner)

	o.mu.Lock()
	defer o.mu.Unlock()
	at := len(o.rules)
	if rule.Guard {
		at = 0
	}
	return o.set(slices.Insert(slices.Clone(o.rules), at, &rule)), sync.OnceFunc(func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.set(slices.DeleteFunc(slices.Clone(o.rules), func(other *Rule) bool { return other == &rule }))
	})
}

// set needs mu.
func (o *owner) set(rules []*Rule) *cdp.Reply {
	isUncached := func(rule *Rule) bool { return rule.Uncached }
	if uncached := slices.ContainsFunc(rules, isUncached); uncached != slices.ContainsFunc(o.rules, isUncached) {
		o.session.Send("Network.setCacheDisabled", cdp.Params{"cacheDisabled": uncached})
	}
	o.rules = rules
	var patterns []cdp.Params
	for _, rule := range rules {
		for _, wanted := range rule.Patterns {
			pattern := cdp.Params{"requestStage": rule.Stage}
			if wanted.URL != "" {
				pattern["urlPattern"] = wanted.URL
			}
			if wanted.Type != "" {
				pattern["resourceType"] = wanted.Type
			}
			patterns = append(patterns, pattern)
		}
	}
	if len(patterns) == 0 {
		// Chrome lets go of the requests that it still holds.
		return o.session.Send("Fetch.disable", nil)
	}
	return o.session.Send("Fetch.enable", cdp.Params{"patterns": patterns})
}

// apply runs on the reader.
func (o *owner) apply(event cdp.Event) {
	if event.Method != "Fetch.requestPaused" {
		return
	}
	request := &Request{Params: event.Params, session: o.session}
	_ = cdp.Decode(event.Params, request) // Whatever is missing, the request must go on.
	o.mu.Lock()
	request.rules = o.rules
	o.mu.Unlock()
	request.Next()
}
