package mocks

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend/v8/intercept"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	maxPatternChars      = 1000
	minStatus, maxStatus = 200, 599
)

// mock is one answer, and the requests that it is for.
type mock struct {
	owner   Owner
	pattern *regexp.Regexp
	headers http.Header
	body    []byte

	// Of these, Hits and refusal change. They are guarded by Set.mu.
	protocol.Mock
	// refusal is why the target rules last kept it from a request.
	refusal error
}

func newMock(owner Owner, args protocol.MockArgs) (*mock, error) {
	answers := args.Status != 0 || args.Body != nil || len(args.Headers) > 0
	switch {
	case args.URL == "":
		return nil, protocol.Errorf(protocol.CodeMissingArg, "give url, a part of the address such as /api/orders")
	case len(args.URL) > maxPatternChars:
		return nil, protocol.Errorf(protocol.CodeLimitExceeded, "url has over %d characters; a part of the address is enough", maxPatternChars)
	case args.Fail == answers:
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "give either fail, or any of status, headers and body")
	case args.Status != 0 && (args.Status < minStatus || args.Status > maxStatus):
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "status must be from %d to %d. For no answer at all, give fail", minStatus, maxStatus)
	}
	m := &mock{
		owner: owner, pattern: compile(args.URL), headers: http.Header{},
		Mock: protocol.Mock{URL: args.URL, Method: strings.ToUpper(args.Method), Fail: args.Fail},
	}
	if answers {
		m.Status = cmp.Or(args.Status, http.StatusOK)
	}
	for name, value := range args.Headers {
		if name == "" || strings.ContainsFunc(name, isNoToken) || strings.ContainsAny(value, "\r\n\x00") {
			return nil, protocol.Errorf(protocol.CodeInvalidArg, "the header %.60q has a character that HTTP does not allow in its name or value", name)
		}
		m.headers.Set(name, value)
	}
	if text, isText := args.Body.(string); isText {
		m.body = []byte(text)
	} else if args.Body != nil {
		m.body = []byte(values.Literal(args.Body))
	}
	return m, nil
}

func isNoToken(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// compile reads a pattern, as protocol.MockArgs describes it.
func compile(pattern string) *regexp.Regexp {
	expression := regexp.QuoteMeta(strings.ToValidUTF8(pattern, ""))
	if strings.Contains(pattern, "*") {
		expression = strings.ReplaceAll(expression, `\*`, ".*") + `(\?|$)`
	}
	return regexp.MustCompile(expression)
}

// held returns a pattern of Chrome's for at least the requests that the mock matches.
func (m *mock) held() intercept.Pattern {
	return intercept.Pattern{URL: "*" + strings.NewReplacer(`\`, `\\`, "?", `\?`).Replace(m.URL) + "*"}
}

func (m *mock) matches(url, method string) bool {
	return (m.Method == "" || m.Method == method) && m.pattern.MatchString(url)
}

// contentTypes holds what Chrome wants for the types of resource that it is strict about.
var contentTypes = map[string]string{"Document": "text/html", "Script": "text/javascript", "Stylesheet": "text/css", "EventSource": "text/event-stream"}

// responseHeaders completes the mock's own, so that the page gets its answer and no cache keeps it.
func (m *mock) responseHeaders(resourceType string, request http.Header) http.Header {
	contentType := "text/plain"
	if json.Valid(m.body) {
		contentType = "application/json"
	}
	headers := http.Header{}
	names := slices.Collect(maps.Keys(m.headers))
	// A mock that has CORS headers of its own is there to try them.
	if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "Access-Control-") }) && request.Get("Origin") != "" {
		if headers = allowing(request); len(names) > 0 {
			headers.Set("Access-Control-Expose-Headers", strings.Join(names, ", "))
		}
	}
	headers.Set("Content-Type", cmp.Or(contentTypes[resourceType], contentType)+"; charset=utf-8")
	headers.Set("Cache-Control", "no-store")
	maps.Copy(headers, m.headers)
	return headers
}

// allowing returns the headers with which CORS lets a request or its preflight pass.
func allowing(request http.Header) http.Header {
	headers := http.Header{"Access-Control-Allow-Origin": {request.Get("Origin")}, "Access-Control-Allow-Credentials": {"true"}}
	if method := request.Get("Access-Control-Request-Method"); method != "" {
		headers.Set("Access-Control-Allow-Methods", method)
		headers.Set("Access-Control-Allow-Headers", request.Get("Access-Control-Request-Headers"))
		headers.Set("Access-Control-Max-Age", "0")
	}
	return headers
}
