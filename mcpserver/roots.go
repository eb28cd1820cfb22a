//nolint:staticcheck // MCP deprecates roots, and editors name their folder in no other way.
package mcpserver

import (
	"context"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"
)

const (
	// rootsPatience is how long calls wait for a client's roots. A later answer still counts for later calls.
	rootsPatience = 3 * time.Second
	// rootsQuestion names that question among a call's input requests, and is its state.
	rootsQuestion = "roots"
	// firstWithoutRequests is the protocol version from which a server sends no requests of its own.
	firstWithoutRequests = "2026-07-28"
)

// rootsState says how far the client has been asked for its roots.
type rootsState struct {
	mu sync.Mutex
	// asking is nil until it has been, and ends when calls need wait no longer.
	asking context.Context
}

func (s *Server) forgetRoots(context.Context, *mcp.RootsListChangedRequest) {
	s.roots.mu.Lock()
	defer s.roots.mu.Unlock()
	s.roots.asking = nil
}

// learnRoots returns nil once Options.Roots has what the client will tell. Otherwise it
// returns the question that must answer this call, after which the call comes again.
func (s *Server) learnRoots(ctx context.Context, request *mcp.CallToolRequest) *mcp.CallToolResult {
	if client := request.ClientCapabilities(); s.options.Roots == nil || client == nil || client.RootsV2 == nil {
		return nil
	}
	s.roots.mu.Lock()
	switch {
	case s.roots.asking != nil:
	case request.ProtocolVersion() < firstWithoutRequests:
		asking, done := context.WithTimeout(s.life, rootsPatience)
		s.roots.asking = asking
		go func() {
			defer done()
			s.listRoots(asking, request.Session)
		}()
	case request.Params.RequestState != rootsQuestion:
		s.roots.mu.Unlock()
		return &mcp.CallToolResult{RequestState: rootsQuestion, InputRequests: mcp.InputRequestMap{rootsQuestion: &mcp.ListRootsParams{}}}
	default:
		if list, ok := request.Params.InputResponses[rootsQuestion].(*mcp.ListRootsResult); ok {
			s.options.Roots(foldersOf(list.Roots))
		}
		answered, done := context.WithCancel(s.life)
		done()
		s.roots.asking = answered
	}
	asking := s.roots.asking
	s.roots.mu.Unlock()
	select {
	case <-asking.Done():
	case <-ctx.Done():
	}
	return nil
}

func (s *Server) listRoots(asking context.Context, session *mcp.ServerSession) {
	list, err := session.ListRoots(s.life, nil)
	if err != nil {
		s.options.Logger.Debug("the client did not list its roots", zap.Error(err))
		return
	}
	s.roots.mu.Lock()
	defer s.roots.mu.Unlock()
	// They may have changed again meanwhile.
	if s.roots.asking == asking || s.roots.asking == nil {
		s.options.Roots(foldersOf(list.Roots))
	}
}

func foldersOf(roots []*mcp.Root) (folders []string) {
	for _, root := range roots {
		if root == nil {
			continue
		}
		if path := pathOf(root.URI, runtime.GOOS == "windows"); filepath.IsAbs(path) {
			folders = append(folders, filepath.Clean(path))
		}
	}
	return folders
}

var slashAndDrive = regexp.MustCompile(`^/[A-Za-z]:`)

// pathOf reads a root's file: URI. Any other text is returned as it is, since some clients send a bare path.
func pathOf(uri string, windows bool) string {
	path := uri
	if rest, isFile := strings.CutPrefix(uri, "file://"); isFile {
		path = strings.TrimPrefix(rest, "localhost/")
		if path != rest {
			path = "/" + path
		}
		// Not every client escapes the path.
		if unescaped, err := url.PathUnescape(path); err == nil {
			path = unescaped
		}
		if windows && !strings.HasPrefix(path, "/") && !slashAndDrive.MatchString("/"+path) {
			path = "//" + path
		}
	}
	if windows && slashAndDrive.MatchString(path) {
		return path[1:]
	}
	return path
}
