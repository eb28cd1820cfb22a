package ownercli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"stepgate/mcpserver/gateway/internal/owner"
)

// approvalsCommand is `stepgate approvals`.
type approvalsCommand struct {
	listing
	List   listApprovals `cmd:"" default:"1" help:"Show each waiting call, with its exact code and other arguments."`
	Allow  answerCall    `cmd:"" aliases:"accept" help:"Let a call run."`
	Reject answerCall    `cmd:"" help:"Refuse a call."`
}

type listApprovals struct{}

func (listApprovals) Run(ctx context.Context, c *approvalsCommand) error {
	state, err := c.state(ctx)
	if err != nil {
		return err
	} else if c.JSON {
		return printJSON(state.Approvals)
	}
	if len(state.Approvals) == 0 {
		fmt.Printf("No call is waiting. Review is %s.\n", onOff(state.Review))
	}
	for _, a := range state.Approvals {
		fmt.Printf("%s  %s by %q (%s) in %s, refused in %s\n", a.ID, a.Request, a.ClientName, a.Client,
			owner.Printable(a.Workspace), time.Until(a.Expires).Round(time.Second))
		if a.Target != "" {
			fmt.Println("  target: " + owner.Printable(a.Target))
		}
		if a.Fields == nil { // from a gateway that was started before an update
			a.Fields = []owner.Field{{Name: "code", Value: a.Code, Text: true}}
		}
		for _, field := range a.Fields {
			name := "  " + owner.Printable(field.Name) + ":"
			if !field.Text {
				fmt.Println(name, owner.Printable(field.Value))
				continue
			}
			fmt.Println(name)
			for line := range strings.SplitSeq(field.Value, "\n") {
				fmt.Println("  | " + owner.Printable(line))
			}
		}
	}
	return nil
}

type answerCall struct {
	ID string `arg:"" help:"The call's id."`
}

func (a *answerCall) Run(ctx context.Context, parsed *kong.Context, c *approvalsCommand) error {
	return c.do(ctx, owner.Order{Action: owner.Action(parsed.Selected().Name + "-call"), ID: a.ID})
}
