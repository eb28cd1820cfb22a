package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/dapclient"
	"stepgate/mcpserver"
	"stepgate/mcpserver/gateway/internal/owner"
)

const (
	// lookTimeout keeps a stuck debuggee from holding up the dashboard.
	lookTimeout = 3 * time.Second
	// closeTimeout is under the time for which a command waits for its answer.
	closeTimeout = 25 * time.Second
	// shownHits is how many of a session's newest logpoint hits the dashboard shows.
	shownHits = 20
)

// sessionWatch is the gateway's own connection to the adapter. It sees and can close the sessions of every workspace, and runs no code.
type sessionWatch struct {
	// adapter serves no tools. It is here for its connection, which it redials at need.
	adapter *mcpserver.Server
}

func newSessionWatch(dial func(context.Context, policy.Grant) (io.ReadWriteCloser, error)) *sessionWatch {
	return &sessionWatch{mcpserver.New(mcpserver.Options{Dial: func(ctx context.Context) (io.ReadWriteCloser, error) {
		return dial(ctx, policy.Grant{Mode: policy.ReadOnly, CloseForAll: true})
	}})}
}

// describe leaves out what the adapter does not tell in time.
func (w *sessionWatch) describe(ctx context.Context) []owner.Session {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	client, err := w.adapter.Client(ctx)
	if err != nil {
		return nil
	}
	list, _ := dapclient.Call(ctx, client, protocol.ListSessions, protocol.None{})
	sessions := make([]owner.Session, len(list.Sessions))
	for i, session := range list.Sessions {
		hits, _ := dapclient.Call(ctx, client, protocol.GetLogpointHits, protocol.HitsArgs{
			Paging: protocol.Paging{Limit: shownHits}, InSession: protocol.InSession{Session: session.Session},
		})
		sessions[i] = owner.Session{Session: session, Hits: append([]protocol.Hit{}, hits.Items...)}
	}
	for i := range sessions {
		if session := &sessions[i]; session.Paused {
			wait := protocol.WaitArgs{TimeoutMS: 200, InSession: protocol.InSession{Session: session.Session.Session}}
			if paused, err := dapclient.Call(ctx, client, protocol.WaitForPause, wait); err == nil {
				session.Pause = &paused.Pause
			}
		}
	}
	return sessions
}

// closeSession ends a launched program or leaves an attached one, and says so.
func (w *sessionWatch) closeSession(id string) (string, error) {
	if id == "" {
		return "", errors.New("name the session to close") // the adapter would choose one
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	client, err := w.adapter.Client(ctx)
	if err != nil {
		return "", err
	}
	closed, err := dapclient.Call(ctx, client, protocol.CloseSession, protocol.InSession{Session: id})
	if err != nil {
		page := "That session is closed already."
		if ctx.Err() != nil {
			page = "The program is slow to end. Its session is still being closed."
		}
		return "", owner.Refusal{InTerminal: fmt.Sprintf("cannot close the session %q: %v", id, err), OnPage: page}
	}
	return strings.TrimSpace(fmt.Sprintf("Session %s is closed. %s", closed.Session, closed.Note)), nil
}

func (w *sessionWatch) close() { w.adapter.Close() }
