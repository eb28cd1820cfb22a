package gateway

import (
	"net/http"
	"strings"
	"sync"
	"time"
)

// quietSpell is how long a client that keeps no stream open counts as connected after it asked for something.
const quietSpell = time.Minute

// presence tells whether a client is connected. Its MCP sessions do not: many
// clients never close theirs, and newer ones have none. The zero presence is ready for concurrent use.
type presence struct {
	mu sync.Mutex
	// open counts the client's HTTP requests, streams included.
	open int
	// asked is when it last sent a message. It is zero if the client has left since.
	asked time.Time
}

// enter counts a request until leave is called.
func (p *presence) enter(r *http.Request) (leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open++
	// A client may send a cancellation on its way out.
	if r.Method == http.MethodPost && !strings.HasPrefix(r.Header.Get("Mcp-Method"), "notifications/") {
		p.asked = time.Now()
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open--
		// It closed its session, dropped its stream, or hung up on a call.
		if r.Method != http.MethodPost || r.Context().Err() != nil {
			p.asked = time.Time{}
		}
	}
}

func (p *presence) connected() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open > 0 || time.Since(p.asked) < quietSpell
}
