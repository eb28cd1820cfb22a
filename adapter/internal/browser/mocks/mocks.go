// Package mocks answers a page's requests in the place of its servers. A request is held only while a mock could match it.
package mocks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/backend/v8/intercept"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/protocol"
)

// maxMocks bounds those of one session.
const maxMocks = 50

// Owner is the client that a mock belongs to.
type Owner interface {
	// PermitPages says why it may not act at those addresses, or returns nil.
	PermitPages(urls []string) error
}

// Set holds a session's mocks. It is safe for concurrent use.
type Set struct {
	answered func(requestID, url string)

	mu sync.Mutex
	// mocks has the oldest first.
	mocks []*mock
	// rules holds the way to remove each target's rule, which is nil while there is no mock.
	rules map[*engine.Target]func()
}

// NewSet returns a set without mocks or targets. answered is told of each request that a mock answers.
func NewSet(answered func(requestID, url string)) *Set {
	return &Set{answered: answered, rules: map[*engine.Target]func(){}}
}

// Add puts the mocks in force in a new target, until that ends. It does not block.
func (s *Set) Add(t *engine.Target) {
	if t.Type == engine.TypeWorker {
		return // its requests are its page's
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold(t)
	context.AfterFunc(t.Context(), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.rules, t)
	})
}

// hold makes a target hold what the mocks could match. The reply is nil if that is nothing. It needs mu.
func (s *Set) hold(t *engine.Target) (inForce *cdp.Reply) {
	session, removeOld := v8.SessionOf(t.Backend), s.rules[t]
	s.rules[t] = nil
	if len(s.mocks) > 0 {
		rule := intercept.Rule{Stage: intercept.BeforeSending, Uncached: true, Handle: func(held *intercept.Request) { s.handle(t, held) }}
		for _, m := range s.mocks {
			rule.Patterns = append(rule.Patterns, m.held())
		}
		inForce, s.rules[t] = intercept.Add(session, rule)
	}
	if removeOld != nil {
		removeOld()
	}
	return inForce
}

// change removes some mocks and adds one, which may be nil. It needs mu.
func (s *Set) change(goes func(*mock) bool, added *mock) (removed []*mock, inForce map[*engine.Target]*cdp.Reply) {
	var kept []*mock
	for _, m := range s.mocks {
		if goes(m) {
			removed = append(removed, m)
		} else {
			kept = append(kept, m)
		}
	}
	if added == nil && len(removed) == 0 {
		return nil, nil
	}
	if s.mocks = kept; added != nil {
		s.mocks = append(s.mocks, added)
	}
	inForce = map[*engine.Target]*cdp.Reply{}
	for t := range s.rules {
		inForce[t] = s.hold(t)
	}
	return removed, inForce
}

// Apply carries out a request. Once a target has sent its reply, which may be nil, a new mock is in force there.
func (s *Set) Apply(owner Owner, args protocol.MockArgs) (result protocol.Mocks, inForce map[*engine.Target]*cdp.Reply, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	others := s.mocks
	switch answers := args.Status != 0 || args.Body != nil || len(args.Headers) > 0 || args.Fail; {
	case args.Clear && answers:
		return result, nil, protocol.Errorf(protocol.CodeInvalidArg, "clear takes only url. A new mock replaces one with the same url")
	case args.Clear:
		cleared, _ := s.change(func(m *mock) bool { return m.owner == owner && (args.URL == "" || m.URL == args.URL) }, nil)
		if len(cleared) == 0 && args.URL != "" {
			return result, nil, protocol.Errorf(protocol.CodeNotFound, "no mock of yours has the url %.200q. Without arguments, mock_request lists them", args.URL)
		}
		result.Cleared = list(cleared)
	case args.URL != "" || answers:
		added, err := newMock(owner, args)
		if err != nil {
			return result, nil, err
		}
		replaced := func(m *mock) bool { return m.owner == owner && m.URL == added.URL && m.Method == added.Method }
		if len(s.mocks) == maxMocks && !slices.ContainsFunc(s.mocks, replaced) {
			return result, nil, protocol.Errorf(protocol.CodeLimitExceeded, "the session has %d mocks, which is the limit; clear some", maxMocks)
		}
		_, inForce = s.change(replaced, added)
		// Those that are set up one after another have had no chance yet.
		others = nil
	}
	result.Mocks, result.Note = list(s.mocks), unmatched(others)
	return result, inForce, nil
}

// Disown removes an owner's mocks. It does not wait.
func (s *Set) Disown(owner Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.change(func(m *mock) bool { return m.owner == owner }, nil)
}

// Unmatched names the mocks that have answered nothing, or returns "".
func (s *Set) Unmatched() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return unmatched(s.mocks)
}

func list(mocks []*mock) []protocol.Mock {
	listed := []protocol.Mock{}
	for _, m := range mocks {
		listed = append(listed, m.Mock)
	}
	return listed
}

func unmatched(mocks []*mock) string {
	var notes []string
	for _, m := range mocks {
		name := strings.TrimSpace(fmt.Sprintf("%s %.100q", m.Method, m.URL))
		if refusal, refused := errors.AsType[*protocol.Error](m.refusal); refused {
			notes = append(notes, fmt.Sprintf("the mock of %s left a request alone, since %s", name, refusal.Message))
		} else if m.Hits == 0 {
			notes = append(notes, fmt.Sprintf("the mock of %s never matched a request", name))
		}
	}
	return strings.Join(notes, "; ")
}

// handle runs on the reader.
func (s *Set) handle(t *engine.Target, held *intercept.Request) {
	headers := http.Header{}
	for name, value := range held.Request.Headers {
		headers.Set(name, value)
	}
	url, method := held.Request.URL, held.Request.Method
	asksFor := headers.Get("Access-Control-Request-Method")
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range slices.Backward(s.mocks) {
		// The server that is mocked may not be there to answer the preflight.
		preflight := method == http.MethodOptions && asksFor != "" && m.Method != http.MethodOptions
		if preflight && m.matches(url, asksFor) || !preflight && m.matches(url, method) {
			t.Session.Spawn(func() { s.answer(t, held, headers, m, preflight) })
			return
		}
	}
	held.Next()
}

func (s *Set) answer(t *engine.Target, held *intercept.Request, request http.Header, m *mock, preflight bool) {
	urls := []string{held.Request.URL}
	// A page that is being left does not count, as for any navigation.
	if host, ok := t.Host.(engine.DocumentHost); ok && (held.ResourceType != "Document" || held.FrameID != t.RuntimeID) {
		urls = append(urls, host.Documents(t.Context(), &scripts.Script{Script: backend.Script{Document: held.FrameID}})...)
	}
	refusal := m.owner.PermitPages(urls)
	s.mu.Lock()
	if refusal != nil {
		m.refusal = refusal
	} else if !preflight {
		m.Hits++
	}
	s.mu.Unlock()
	if refusal != nil {
		held.Next()
		return
	}
	if held.NetworkID != "" && !preflight {
		s.answered(held.NetworkID, held.Request.URL)
	}
	switch {
	case preflight:
		fulfill(t, held, http.StatusNoContent, allowing(request), nil)
	case m.Fail:
		held.Fail("ConnectionFailed")
	default:
		fulfill(t, held, m.Status, m.responseHeaders(held.ResourceType, request), m.body)
	}
}

func fulfill(t *engine.Target, held *intercept.Request, status int, headers http.Header, body []byte) {
	var lines []intercept.Header
	for name := range headers {
		lines = append(lines, intercept.Header{Name: name, Value: headers.Get(name)})
	}
	// Chrome refuses a status for which it has no phrase, and would then hold the request for ever.
	if held.Fulfill(status, cmp.Or(http.StatusText(status), "Mocked"), lines, body).Wait(t.Context(), nil) != nil {
		held.Fail("Failed")
	}
}
