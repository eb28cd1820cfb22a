package ownercli

import (
	"context"
	"strings"

	"stepgate/mcpserver/gateway/internal/owner"
)

// workspacesCommand is `stepgate workspaces`.
type workspacesCommand struct {
	listing
	List         listWorkspaces  `cmd:"" default:"1" help:"List the workspaces."`
	Add          addWorkspace    `cmd:"" help:"Add a folder as a workspace."`
	Set          setWorkspace    `cmd:"" help:"Change who sees a workspace."`
	Remove       removeWorkspace `cmd:"" help:"Forget a workspace. Its files stay."`
	CloseSession closeSession    `cmd:"" help:"Close a debug session of any workspace, also of one that is gone."`
}

type listWorkspaces struct{}

func (listWorkspaces) Run(ctx context.Context, c *workspacesCommand) error {
	state, err := c.state(ctx)
	if err != nil {
		return err
	} else if c.JSON {
		return printJSON(state.Workspaces)
	}
	var rows [][]string
	for _, w := range state.Workspaces {
		rows = append(rows, []string{w.Name, w.Root, string(w.Visibility), strings.Join(w.Clients, ",")})
	}
	return printTable("NAME\tROOT\tVISIBILITY\tCLIENTS", rows, "There is no workspace. Add one with `stepgate workspaces add DIR`.")
}

type addWorkspace struct {
	Dir        string           `arg:"" type:"path" help:"The project's root."`
	Name       string           `help:"Its name: the folder's by default."`
	Visibility owner.Visibility `placeholder:"V" help:"shared (the default), restricted or private."`
	Client     []string         `placeholder:"ID" help:"The clients that see it, which makes it restricted."`
}

func (a *addWorkspace) Run(ctx context.Context, c *workspacesCommand) error {
	return c.do(ctx, owner.Order{Action: owner.AddWorkspace, ID: a.Name, Root: a.Dir, Visibility: a.Visibility, Clients: a.Client})
}

type setWorkspace struct {
	Name       string           `arg:"" help:"The workspace's name."`
	Visibility owner.Visibility `arg:"" enum:"shared,restricted,private" help:"${enum}."`
	Client     []string         `placeholder:"ID" help:"All the clients that see it, if it is restricted."`
}

func (s *setWorkspace) Run(ctx context.Context, c *workspacesCommand) error {
	return c.do(ctx, owner.Order{Action: owner.ShareWorkspace, ID: s.Name, Visibility: s.Visibility, Clients: s.Client})
}

type removeWorkspace struct {
	Name string `arg:"" help:"The workspace's name."`
}

func (r *removeWorkspace) Run(ctx context.Context, c *workspacesCommand) error {
	return c.do(ctx, owner.Order{Action: owner.RemoveWorkspace, ID: r.Name})
}

type closeSession struct {
	Session string `arg:"" help:"The session's id, from 'stepgate dashboard --json'."`
}

func (s *closeSession) Run(ctx context.Context, c *workspacesCommand) error {
	return c.do(ctx, owner.Order{Action: owner.CloseSession, ID: s.Session})
}
