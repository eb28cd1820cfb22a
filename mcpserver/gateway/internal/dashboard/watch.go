package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/coder/websocket"
)

const (
	// pollEvery is how often an open dashboard looks at the debug sessions, which announce nothing.
	pollEvery = time.Second
	// settle gathers a burst of changes into one update.
	settle = 100 * time.Millisecond

	socketPath = "/api/socket"
	// socketProtocol is the first that the page offers. The second is the owner's
	// key, since a page can set no other header on a WebSocket.
	socketProtocol = "stepgate"
)

// watch sends the state as JSON whenever it differs, and otherwise nil, about every pollEvery.
// It is pushed because a browser slows a hidden tab's timers, and that is when notifications matter.
func watch(ctx context.Context, backend Backend, changes *Changes, send func([]byte) error) {
	var sent []byte
	for ctx.Err() == nil {
		changed := changes.await()
		sessions := backend.Sessions(ctx)
		state, err := backend.State()
		if err != nil {
			return
		}
		state.Sessions = sessions
		var news []byte
		if encoded, err := json.Marshal(state); err == nil && !bytes.Equal(encoded, sent) {
			sent, news = encoded, encoded
		}
		if send(news) != nil {
			return
		}
		select {
		case <-changed:
			time.Sleep(settle)
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
}

// watchByLines serves scripts, with a line for each state.
func watchByLines(w http.ResponseWriter, r *http.Request, backend Backend, changes *Changes) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	watch(r.Context(), backend, changes, func(state []byte) error {
		if state == nil {
			return nil
		}
		if _, err := w.Write(append(state, '\n')); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	})
}

// watchBySocket serves the page. A browser opens six HTTP connections to a host, so the
// streams of six tabs would leave none for orders. An empty message says that the gateway is still there.
func watchBySocket(w http.ResponseWriter, r *http.Request, backend Backend, changes *Changes) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{socketProtocol}})
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }() // the page may have closed it
	ctx := socket.CloseRead(r.Context())
	watch(ctx, backend, changes, func(state []byte) error { return socket.Write(ctx, websocket.MessageText, state) })
}
