package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"go.uber.org/zap"

	"stepgate/adapter"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/sharing"
	"stepgate/cmd/stepgate/internal/table"
)

var _ = command("sessions", "List the sessions of your stepgate processes, which an editor can join.", &sessionsCommand{})

type sessionsCommand struct {
	JSON bool `name:"json" help:"Print the list as JSON."`
}

func (c *sessionsCommand) Run(ctx context.Context) error {
	list, err := sharing.List(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(list)
	}
	if list.Note != "" {
		defer fmt.Fprintln(os.Stderr, list.Note)
	}
	if len(list.Sessions) == 0 {
		fmt.Fprintln(os.Stderr, "No session is open.")
		return nil
	}
	var rows [][]string
	for _, session := range list.Sessions {
		state := "running"
		if session.Ended {
			state = "ended"
		} else if session.Paused {
			state = "paused"
		}
		rows = append(rows, []string{session.Session, state, string(session.Label), string(session.URL)})
	}
	table.New(os.Stdout).Table([]string{"SESSION", "STATE", "LABEL", "URL"}, rows)
	return nil
}

// share lets this user's other stepgate processes reach hub, within grant, until stop is called.
func (a *app) share(ctx context.Context, hub *adapter.Hub, grant policy.Grant) (stop func()) {
	return a.shareThrough(ctx, func(conn io.ReadWriteCloser) { a.serveDAP(ctx, hub, conn, grant) })
}

// shareThrough is share with a function of the caller's for each connection.
func (a *app) shareThrough(ctx context.Context, serve func(io.ReadWriteCloser)) (stop func()) {
	sharingCtx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := sharing.Serve(sharingCtx, serve); err != nil {
			a.logger.Warn("other processes cannot join this one's sessions", zap.Error(err))
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// elsewhere returns the way to other processes' sessions. Their requests are
// judged there alone, so a process with rules of its own has none.
func elsewhere(grant policy.Grant) func(context.Context, string) (io.ReadWriteCloser, string, error) {
	usualTargets := len(grant.Allowlist) == 0 && slices.Equal(grant.Protected, policy.DefaultProtected())
	if grant.Permit("attach", protocol.RunCode) == nil && usualTargets && !grant.DryRun && grant.Guard == nil && grant.Confirm == policy.Unconfirmed {
		return sharing.Dial
	}
	return func(context.Context, string) (io.ReadWriteCloser, string, error) {
		return nil, "", protocol.Errorf(protocol.CodeDenied,
			"this stepgate has no such session, and cannot hold another process to its policy. Start stepgate dap without policy settings: the policy of the session's own process then applies")
	}
}
