// Package dashboard serves the gateway's owner: an HTTP API that the commands
// and the web page share, and that page behind the checks a browser calls for.
package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/web"
)

// maxOrder, in bytes, is ample for a path and a list of clients.
const maxOrder = 64 << 10

// Backend is the gateway.
type Backend interface {
	State() (owner.State, error)
	Sessions(ctx context.Context) []owner.Session
	Do(order owner.Order) (string, error)
	Search(query string) []owner.Entry
	Export(query string) []owner.Entry
}

// Changes wakes the open dashboards. Its zero value is ready for concurrent use.
type Changes struct {
	mu   sync.Mutex
	next chan struct{}
}

// Announce says that the state has changed.
func (c *Changes) Announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
}

func (c *Changes) await() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = make(chan struct{})
	}
	return c.next
}

// API serves whoever reaches it as the owner.
func API(backend Backend, changes *Changes) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/state", func(w http.ResponseWriter, _ *http.Request) {
		state, err := backend.State()
		answer(w, state, err)
	})
	mux.HandleFunc("GET /api/sessions", func(w http.ResponseWriter, r *http.Request) { answer(w, backend.Sessions(r.Context()), nil) })
	mux.HandleFunc("GET /api/activity", func(w http.ResponseWriter, r *http.Request) { answer(w, backend.Search(r.FormValue("search")), nil) })
	mux.HandleFunc("GET /api/export", func(w http.ResponseWriter, r *http.Request) { answer(w, backend.Export(r.FormValue("search")), nil) })
	mux.HandleFunc("GET /api/watch", func(w http.ResponseWriter, r *http.Request) { watchByLines(w, r, backend, changes) })
	mux.HandleFunc("GET "+socketPath, func(w http.ResponseWriter, r *http.Request) { watchBySocket(w, r, backend, changes) })
	mux.HandleFunc("POST /api/orders", func(w http.ResponseWriter, r *http.Request) {
		var order owner.Order
		var done owner.Answer
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxOrder)).Decode(&order)
		if err == nil {
			done.Message, err = backend.Do(order)
		} else {
			err = owner.Refusal{InTerminal: err.Error(), OnPage: "The gateway cannot use what you entered: it is too long, or a number is not whole or too large."}
		}
		answer(w, done, err)
	})
	return mux
}

func answer(w http.ResponseWriter, body any, err error) {
	if err != nil {
		refusal, _ := errors.AsType[owner.Refusal](err)
		web.WriteJSON(w, http.StatusBadRequest, owner.Answer{Message: err.Error(), OnPage: refusal.OnPage})
	} else {
		web.WriteJSON(w, http.StatusOK, body)
	}
}
