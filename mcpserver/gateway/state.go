package gateway

import (
	"context"
	"fmt"
	"io"

	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/rights"
	"stepgate/mcpserver/gateway/internal/store"
)

// state returns what the owner sees, without the debug sessions.
func (g *Gateway) state() (owner.State, error) {
	state := owner.State{
		Endpoint: g.endpoint(), MaxMode: g.options.Policy.Mode,
		Clients: []owner.Client{}, Approvals: g.approvals.List(), Activity: g.log.Search(""),
	}
	err := g.store.View(func(tx *store.Tx) error {
		state.Settings, _ = rights.Settings(tx)
		state.Workspaces = rights.Workspaces(tx)
		waiting := rights.Waiting(tx)
		for _, c := range rights.ListClients(tx) {
			client := owner.Client{
				ID: c.ID, Name: c.Name, Status: c.Status, Mode: min(c.Mode, g.options.Policy.Mode), Limits: g.limitsOf(c),
				RedirectURIs: c.RedirectURIs, Registered: c.Registered,
				Workspace: rights.ViewOf(c, state.Workspaces).Selected.Name, Requests: []owner.Request{},
			}
			for _, request := range waiting[c.ID] {
				client.Requests = append(client.Requests, owner.Request{Code: request.Code(), RedirectURI: request.RedirectURI, Asked: request.Asked})
			}
			state.Clients = append(state.Clients, client)
		}
		return nil
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	for i := range state.Clients {
		if client := &state.Clients[i]; g.usage[client.ID] != nil {
			l := g.links[client.ID]
			client.LastSeen, client.Connected = g.usage[client.ID].lastSeen, l != nil && l.presence.connected()
		}
	}
	return state, err
}

// Greet says where a gateway that has just started can be reached, and what it shares.
func (g *Gateway) Greet(w io.Writer) error {
	state, err := g.state()
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Gateway listening on http://%s\n  MCP endpoint  %s\n", g.listeners.clients.Addr(), state.Endpoint)
	for _, workspace := range state.Workspaces {
		text += fmt.Sprintf("  Workspace     %s (%s)\n", owner.Printable(workspace.Root), workspace.Visibility)
	}
	if state.Lockdown {
		text += "  Lockdown      on, until `stepgate lockdown off`\n"
	}
	_, err = fmt.Fprintf(w, "%s  Dashboard     %s\nThat link is the owner's key. Keep it from clients.\n", text, g.dashboardLink())
	return err
}

// backend gives the owner's API what the gateway does not export.
type backend struct{ g *Gateway }

func (b backend) State() (owner.State, error)                  { return b.g.state() }
func (b backend) Do(order owner.Order) (string, error)         { return b.g.do(order) }
func (b backend) Sessions(ctx context.Context) []owner.Session { return b.g.sessions.describe(ctx) }
func (b backend) Search(query string) []owner.Entry            { return b.g.log.Search(query) }
func (b backend) Export(query string) []owner.Entry            { return b.g.log.Export(query) }
