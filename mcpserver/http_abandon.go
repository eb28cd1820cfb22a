package mcpserver

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// postHeader numbers a POST. The SDK gives a call its HTTP request's headers, but not its context.
const postHeader = "Stepgate-Post"

// openPosts holds the POSTs whose clients still wait for an answer. Its zero value is ready for concurrent use.
type openPosts struct {
	// byID maps a value of postHeader to its openPost.
	byID sync.Map
}

type openPost struct {
	session string
	awaited context.Context
	abandon context.CancelFunc
}

// serve passes on a request of an MCP session, and keeps track of what its client waits for.
func (p *openPosts) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	session := r.Header.Get("Mcp-Session-Id")
	switch r.Method {
	case http.MethodPost:
		id := rand.Text()
		awaited, abandon := context.WithCancel(r.Context())
		defer abandon()
		p.byID.Store(id, openPost{session, awaited, abandon})
		defer p.byID.Delete(id)
		r = r.Clone(r.Context())
		r.Header.Set(postHeader, id)
	case http.MethodDelete:
		for _, found := range p.byID.Range {
			if post := found.(openPost); post.session == session {
				post.abandon()
			}
		}
	}
	next.ServeHTTP(w, r)
}

// whenAbandoned calls cancel once nobody waits for the call's answer, unless stop is called first.
func (p *openPosts) whenAbandoned(request *mcp.CallToolRequest, cancel func()) (stop func() bool) {
	if request.Extra != nil && request.Extra.Header.Get(postHeader) != "" {
		if found, open := p.byID.Load(request.Extra.Header.Get(postHeader)); open {
			return context.AfterFunc(found.(openPost).awaited, cancel)
		}
		cancel()
	}
	return func() bool { return false }
}
