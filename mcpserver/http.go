package mcpserver

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// From this protocol version on, MCP over HTTP has no sessions.
	firstStatelessVersion = "2026-07-28"
	// An MCP session that is silent this long is forgotten, and its client
	// must initialize again. Its debug sessions stay.
	idleSessionTimeout = 24 * time.Hour
	// maxHTTPSessions bounds the MCP sessions, which many clients never close. Past it the oldest goes.
	maxHTTPSessions = 1024
)

// Handler serves streamable HTTP at /mcp, and the older SSE transport at /sse
// and /messages. Silent streams get a comment every keepAlive, unless it is 0.
//
// It admits everyone: the caller checks Host, Origin and credentials.
func (s *Server) Handler(keepAlive time.Duration) http.Handler {
	streamable := func(stateless bool) http.Handler {
		options := &mcp.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: idleSessionTimeout, MaxRequestBodyBytes: MaxMessageBytes,
			PropagateRequestCancellation: true, DisableLocalhostProtection: true, StreamKeepAlive: keepAlive,
		}
		if keepAlive == 0 {
			options.StreamKeepAlive = -1
		}
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, options)
	}
	stateful, stateless := streamable(false), streamable(true)
	events := &sseHandler{server: s, keepAlive: keepAlive}

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/mcp" && r.Header.Get("Mcp-Protocol-Version") >= firstStatelessVersion:
			stateless.ServeHTTP(w, r)
		case r.URL.Path == "/mcp" && r.Method == http.MethodPost && r.Header.Get("Mcp-Session-Id") == "":
			s.serveWithoutSession(w, r, stateful, stateless)
		case r.URL.Path == "/mcp" && s.options.CancelAbandoned != nil:
			s.posts.serve(w, r, stateful)
		case r.URL.Path == "/mcp":
			stateful.ServeHTTP(w, r)
		case r.URL.Path == "/sse" && r.Method == http.MethodGet:
			events.stream(w, r)
		case r.URL.Path == "/messages" && r.Method == http.MethodPost:
			events.post(w, r)
		default:
			http.Error(w, "Not found. MCP is served at /mcp, and for older clients at GET /sse.", http.StatusNotFound)
		}
	})
}

// serveWithoutSession takes a POST whose headers name neither a session nor a version that has none.
func (s *Server) serveWithoutSession(w http.ResponseWriter, r *http.Request, stateful, stateless http.Handler) {
	var message struct {
		Method string `json:"method"`
		Params struct {
			Meta map[string]any `json:"_meta"`
		} `json:"params"`
	}
	var seen bytes.Buffer
	// The SDK reads the body again, and says what is wrong with it.
	_ = json.NewDecoder(io.TeeReader(io.LimitReader(r.Body, MaxMessageBytes), &seen)).Decode(&message)
	r.Body = io.NopCloser(io.MultiReader(&seen, r.Body))
	switch {
	case message.Params.Meta[mcp.MetaKeyProtocolVersion] != nil:
		// This one names the missing header. The other would deny that the version is supported.
		stateless.ServeHTTP(w, r)
	case slices.Contains([]string{"initialize", "ping", ""}, message.Method):
		stateful.ServeHTTP(w, r)
		s.closeOldestSessions()
	default:
		http.Error(w, "The Mcp-Session-Id header is missing. The answer to initialize has one.", http.StatusBadRequest)
	}
}

func (s *Server) closeOldestSessions() {
	sessions := slices.DeleteFunc(slices.Collect(s.mcp.Sessions()), func(session *mcp.ServerSession) bool { return session.ID() == "" })
	for _, session := range sessions[:max(0, len(sessions)-maxHTTPSessions)] {
		go func() { _ = session.Close() }() // It waits for the session's calls.
	}
}
