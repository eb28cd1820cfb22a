package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/mcpserver/gateway/internal/approvals"
	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/rights"
	"stepgate/mcpserver/gateway/internal/store"
)

// standing is a client's rights at one moment. It is read from the store for
// each request and never kept, so an order is in force once it is on disk.
type standing struct {
	client   rights.Client
	settings owner.Settings
	view     rights.View
	limits   owner.Limits
	// mode is zero for a client that may do nothing just now.
	mode policy.Mode
}

func (g *Gateway) standing(id string) standing {
	var s standing
	err := g.store.View(func(tx *store.Tx) error {
		s.client, _ = rights.Clients.Get(tx, id)
		s.settings, _ = rights.Settings(tx)
		s.view = rights.ViewOf(s.client, rights.Workspaces(tx))
		return nil
	})
	s.limits = g.limitsOf(s.client)
	if err == nil && s.client.Status == owner.Accepted && !s.settings.Lockdown {
		s.mode = min(s.client.Mode, g.options.Policy.Mode)
	}
	return s
}

// lost reports whether the client holds less than it did before.
func (s standing) lost(before standing) bool {
	return s.mode < before.mode || slices.ContainsFunc(before.view.Visible, func(w owner.Workspace) bool { return !s.view.Sees(w.ID) })
}

func (g *Gateway) limitsOf(client rights.Client) owner.Limits {
	return owner.Limits{
		Concurrent: cmp.Or(client.Limits.Concurrent, g.options.ConcurrentCalls),
		PerMinute:  cmp.Or(client.Limits.PerMinute, g.options.CallsPerMinute),
	}
}

func (g *Gateway) settings() (settings owner.Settings, err error) {
	err = g.store.View(func(tx *store.Tx) error {
		settings, _ = rights.Settings(tx)
		return nil
	})
	return settings, err
}

// grant returns what the adapter is to let a client do.
func (g *Gateway) grant(id string) policy.Grant {
	s := g.standing(id)
	grant := g.options.Policy
	grant.Mode, grant.Sees, grant.KeepSessions = s.mode, s.view.Sees, true
	grant.Workspace = policy.Workspace{Name: s.view.Selected.ID, Root: s.view.Selected.Root}
	if grant.Workspace.Root == "" {
		grant.Mode = 0 // to the adapter, no root means everywhere
	}
	// A client that drives the owner's browser must not press Allow there.
	port := portOf(g.listeners.dashboard)
	grant.Protected = append(slices.Clip(grant.Protected), fmt.Sprintf("http://*:%d*", port))
	if s.settings.Review {
		grant.Approve = func(ctx context.Context, action policy.Action) error { return g.approve(ctx, s, action) }
	}
	grant.Current = func() policy.Grant { return g.grant(id) }
	return grant
}

func (g *Gateway) approve(ctx context.Context, asked standing, action policy.Action) error {
	if earlier := g.options.Policy.Approve; earlier != nil {
		if err := earlier(ctx, action); err != nil {
			return err
		}
	}
	err := g.approvals.Ask(ctx, owner.Approval{
		ID: rights.NewID(), Client: asked.client.ID, ClientName: asked.client.Name, Workspace: asked.view.Selected.Name,
		Action: action, Fields: approvals.Fields(action.Arguments),
	})
	if err == nil && g.standing(asked.client.ID).view.Selected.ID != asked.view.Selected.ID {
		return protocol.Errorf(protocol.CodeDenied, "the call was approved for another workspace than the one now selected, so nothing ran. Call again")
	}
	return err
}
