package rights

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"stepgate/adapter/policy"
	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/store"
)

// maxUndecided bounds the clients that strangers can add. Past it the oldest goes.
const maxUndecided = 100

// ErrPairingOff refuses a registration or a new authorization request.
var ErrPairingOff = errors.New("pairing is off. The gateway's owner can turn it on with `stepgate pairing on`")

// Client is a registered OAuth client.
type Client struct {
	ID           string
	Name         string
	RedirectURIs []string
	// SecretHash is empty for a public client.
	SecretHash string
	Registered time.Time
	Status     owner.Status
	Mode       policy.Mode
	// Limits holds zero where the gateway's default applies.
	Limits owner.Limits
	// Selected is the id of the workspace that the client chose, or that KeepPlaces found it in.
	Selected string
}

// Clients is keyed by id.
const Clients store.Table[Client] = "clients"

// ListClients returns the clients, oldest first.
func ListClients(tx *store.Tx) []Client {
	all := Clients.All(tx)
	slices.SortFunc(all, func(a, b Client) int { return a.Registered.Compare(b.Registered) })
	return all
}

// Register adds a pending, read-only client.
func Register(tx *store.Tx, name string, redirectURIs []string, secretHash string) (Client, error) {
	if s, _ := Settings(tx); !s.Pairing {
		return Client{}, ErrPairingOff
	}
	undecided := slices.DeleteFunc(ListClients(tx), func(c Client) bool {
		return c.Status != owner.Pending && c.Status != owner.Rejected
	})
	if len(undecided) >= maxUndecided {
		Remove(tx, undecided[0].ID)
	}
	client := Client{
		ID: NewID(), Name: name, RedirectURIs: redirectURIs, SecretHash: secretHash,
		Registered: time.Now(), Status: owner.Pending, Mode: policy.ReadOnly,
	}
	Clients.Put(tx, client.ID, client)
	return client, nil
}

// FindClient returns the client with that id. A name will not do: anyone can take any.
func FindClient(tx *store.Tx, id string) (Client, error) {
	client, found := Clients.Get(tx, id)
	if !found {
		return client, owner.Refusal{
			InTerminal: fmt.Sprintf("no client has the id %q. `stepgate clients` lists them", id),
			OnPage:     "That client has been removed.",
		}
	}
	return client, nil
}

// Withdraw ends a client's tokens, requests and grants of workspaces, and leaves it read-only with the given status.
func Withdraw(tx *store.Tx, client Client, status owner.Status) {
	dropAccess(tx, client.ID)
	if client.Status != owner.Blocked {
		client.Status = status
	}
	client.Mode, client.Selected = policy.ReadOnly, ""
	Clients.Put(tx, client.ID, client)
}

// Remove forgets a client.
func Remove(tx *store.Tx, id string) {
	dropAccess(tx, id)
	Clients.Delete(tx, id)
}

func dropAccess(tx *store.Tx, client string) {
	for _, workspace := range Workspaces(tx) {
		if i := slices.Index(workspace.Clients, client); i >= 0 {
			workspace.Clients = slices.Delete(workspace.Clients, i, i+1)
			workspaces.Put(tx, workspace.Name, workspace)
		}
	}
	for _, request := range requests.All(tx) {
		if request.Client == client {
			requests.Delete(tx, request.key())
		}
	}
	for _, login := range logins.All(tx) {
		if login.Client == client {
			logins.Delete(tx, login.ID)
		}
	}
}
