package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/rights"
	"stepgate/mcpserver/gateway/internal/store"
)

// do carries out one of the owner's orders, and says what it did. By then the
// decision is on disk and in force.
func (g *Gateway) do(order owner.Order) (string, error) {
	if order.Action == owner.ShowLink {
		return g.dashboardLink(), nil
	}
	entry := owner.Entry{Kind: owner.KindSecurity, Event: "owner: " + strings.ReplaceAll(string(order.Action), "-", " "), Outcome: "ok"}
	var err error
	if order.Action == owner.CloseSession {
		// A program can be slow to end, and a lockdown must not wait for that.
		if entry.Detail, err = g.sessions.closeSession(order.ID); err != nil {
			return "", err
		}
	}
	g.ordering.Lock()
	defer g.ordering.Unlock()
	if g.closed {
		return "", errors.New("the gateway is shutting down")
	}
	before := map[string]standing{}
	for _, client := range g.linked() {
		before[client] = g.standing(client)
	}
	switch order.Action {
	case owner.CloseSession:
	case owner.AllowCall, owner.RejectCall:
		err = g.answerCall(order, &entry)
	default:
		err = g.store.Update(func(tx *store.Tx) (err error) {
			entry.Detail, err = g.decide(tx, order, &entry)
			return err
		})
	}
	if err != nil {
		return "", err
	}
	g.enforce(order, before)
	g.log.Add(entry)
	g.log.Save()
	return entry.Detail, nil
}

// enforce ends whatever clients have going that their new rights do not cover.
func (g *Gateway) enforce(order owner.Order, before map[string]standing) {
	for _, client := range g.linked() {
		now := g.standing(client)
		g.mu.Lock()
		l := g.links[client]
		g.mu.Unlock()
		earlier, known := before[client]
		switch {
		case l == nil:
		case now.mode == 0, order.Action == owner.DisconnectClient && order.ID == client:
			g.disconnect(client)
		default:
			if !known || now.lost(earlier) {
				l.leaveAdapter()
			}
			if now.mode != earlier.mode {
				l.server.ToolsChanged()
			}
		}
	}
}

func (g *Gateway) answerCall(order owner.Order, entry *owner.Entry) error {
	allow := order.Action == owner.AllowCall
	approval, err := g.approvals.Answer(order.ID, allow)
	entry.Client, entry.ClientName = approval.Client, approval.ClientName
	entry.Detail = fmt.Sprintf("The %s call was %s.", approval.Request, either(allow, "allowed", "rejected"))
	return err
}

func (g *Gateway) decide(tx *store.Tx, order owner.Order, entry *owner.Entry) (string, error) {
	switch order.Action {
	case owner.SetLockdown, owner.SetPairing, owner.SetReview:
		entry.To = either(order.On, "on", "off")
		return setSwitch(tx, order), nil
	case owner.AddWorkspace, owner.ShareWorkspace, owner.SetMembers, owner.RemoveWorkspace:
		rights.KeepPlaces(tx)
		return changeWorkspace(tx, order, entry)
	case owner.AcceptClient, owner.RejectClient, owner.RevokeClient, owner.BlockClient,
		owner.RemoveClient, owner.DisconnectClient, owner.SetMode, owner.SetLimits:
		client, err := rights.FindClient(tx, order.ID)
		if err != nil {
			return "", err
		}
		entry.Client, entry.ClientName = client.ID, client.Name
		if order.Action == owner.AcceptClient || order.Action == owner.SetMode {
			entry.To = cmp.Or(order.Mode, client.Mode).String()
		}
		said, err := g.changeClient(tx, client, order)
		return "Client " + client.ID + " " + said, err
	default:
		return "", fmt.Errorf("this gateway knows no order %q. Restart it, if stepgate was updated", order.Action)
	}
}

func setSwitch(tx *store.Tx, order owner.Order) (said string) {
	settings, _ := rights.Settings(tx)
	switch order.Action {
	case owner.SetLockdown:
		settings.Lockdown = order.On
		said = either(order.On, "Lockdown is on: every client is disconnected and refused.", "Lockdown is off.")
	case owner.SetPairing:
		settings.Pairing = order.On
		said = either(order.On, "Pairing is on.", "Pairing is off: no client can register or ask for access.")
	default:
		settings.Review = order.On
		said = either(order.On, "Review is on: each call that runs code waits for you.", "Review is off.")
	}
	rights.SaveSettings(tx, settings)
	return said
}

func changeWorkspace(tx *store.Tx, order owner.Order, entry *owner.Entry) (string, error) {
	workspace, err := rights.FindWorkspace(tx, order.ID)
	if order.Action == owner.AddWorkspace {
		workspace, err = rights.NewWorkspace(tx, order.ID, order.Root)
	}
	if err != nil {
		return "", err
	}
	if order.Action == owner.RemoveWorkspace {
		rights.RemoveWorkspace(tx, workspace)
		return fmt.Sprintf("Workspace %q is removed. Its files stay.", workspace.Name), nil
	}
	visibility := cmp.Or(order.Visibility, either(len(order.Clients) > 0, owner.Restricted, owner.Shared))
	entry.To = string(visibility)
	if order.Action == owner.SetMembers {
		if workspace.Visibility != owner.Restricted {
			return "", fmt.Errorf("workspace %q is now %s, and only a restricted one lists clients", workspace.Name, workspace.Visibility)
		}
		others := slices.DeleteFunc(workspace.Clients, func(id string) bool { return slices.Contains(order.Clients, id) })
		visibility, order.Clients = owner.Restricted, either(order.On, slices.Concat(others, order.Clients), others)
		entry.To = either(order.On, "on", "off")
	}
	err = rights.Share(tx, workspace, visibility, order.Clients)
	said := fmt.Sprintf("Workspace %q is %s", workspace.Name, visibility)
	if visibility == owner.Restricted {
		said += " to " + cmp.Or(strings.Join(order.Clients, ", "), "no client yet")
	}
	return said + "." + rights.Exposure(tx), err
}

// changeClient returns the rest of a sentence that starts with the client.
func (g *Gateway) changeClient(tx *store.Tx, client rights.Client, order owner.Order) (string, error) {
	if order.Mode > g.options.Policy.Mode {
		return "", owner.Refusal{
			InTerminal: fmt.Sprintf("this gateway was started with --mode %s, which no client can exceed", g.options.Policy.Mode),
			OnPage:     fmt.Sprintf("No client of this gateway can have more than %s. Choose that or less.", g.options.Policy.Mode),
		}
	}
	switch order.Action {
	case owner.AcceptClient:
		client.Mode = cmp.Or(order.Mode, client.Mode)
		approved, err := rights.Accept(tx, client, order.Request)
		return fmt.Sprintf("is accepted as %s.%s", client.Mode, either(approved, "", " It had no request waiting; a new one will need accepting.")), err
	case owner.RejectClient:
		return "had its request rejected.", rights.Reject(tx, client, order.Request)
	case owner.RevokeClient:
		rights.Withdraw(tx, client, owner.Revoked)
		return "is revoked: its tokens are void, and no workspace lists it.", nil
	case owner.BlockClient:
		rights.Withdraw(tx, client, owner.Blocked)
		return "is blocked: its tokens are void, and it cannot ask again.", nil
	case owner.RemoveClient:
		rights.Remove(tx, client.ID)
		return "is removed.", nil
	case owner.SetMode:
		if order.Mode == 0 || client.Status != owner.Accepted {
			return "", owner.Refusal{
				InTerminal: fmt.Sprintf("only an accepted client has a mode to change. Use `stepgate clients accept %s --mode MODE`", client.ID),
				OnPage:     "Only an accepted client has a mode to change. Choose one when you accept its next request.",
			}
		}
		client.Mode = order.Mode
		rights.Clients.Put(tx, client.ID, client)
		return fmt.Sprintf("is now %s.", client.Mode), nil
	case owner.SetLimits:
		if order.Limits.Concurrent < 0 || order.Limits.PerMinute < 0 {
			return "", errors.New("a limit must be at least 1")
		}
		client.Limits.Concurrent = cmp.Or(order.Limits.Concurrent, client.Limits.Concurrent)
		client.Limits.PerMinute = cmp.Or(order.Limits.PerMinute, client.Limits.PerMinute)
		rights.Clients.Put(tx, client.ID, client)
		now := g.limitsOf(client)
		return fmt.Sprintf("may make %d calls at once, and %d a minute.", now.Concurrent, now.PerMinute), nil
	default:
		return "is disconnected. Its tokens stay good.", nil
	}
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
