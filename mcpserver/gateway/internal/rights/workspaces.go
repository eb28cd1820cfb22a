package rights

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"stepgate/internal/realpath"
	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/store"
)

// workspaces is keyed by name.
const workspaces store.Table[owner.Workspace] = "workspaces"

// Workspaces returns them all, oldest first.
func Workspaces(tx *store.Tx) []owner.Workspace {
	all := workspaces.All(tx)
	slices.SortFunc(all, func(a, b owner.Workspace) int { return a.Added.Compare(b.Added) })
	return all
}

// View is the workspaces as one client knows them.
type View struct {
	Visible []owner.Workspace
	// Selected is the one that the client chose, else the oldest that it sees. It
	// is zero if the chosen one is gone: work meant for it must not land in another.
	Selected owner.Workspace
}

// ViewOf returns what a client sees of all the workspaces.
func ViewOf(client Client, all []owner.Workspace) View {
	var view View
	if client.Status != owner.Accepted {
		return view
	}
	for _, w := range all {
		if w.Visibility == owner.Shared || w.Visibility == owner.Restricted && slices.Contains(w.Clients, client.ID) {
			view.Visible = append(view.Visible, w)
			if w.ID == client.Selected || client.Selected == "" && len(view.Visible) == 1 {
				view.Selected = w
			}
		}
	}
	return view
}

// KeepPlaces saves, for each client that never chose a workspace, the one that it is in.
// It comes before a change of who sees what, which must not move a client into another project.
func KeepPlaces(tx *store.Tx) {
	all := Workspaces(tx)
	for _, client := range Clients.All(tx) {
		if place := ViewOf(client, all).Selected.ID; client.Selected == "" && place != "" {
			client.Selected = place
			Clients.Put(tx, client.ID, client)
		}
	}
}

// Sees reports whether the workspace with that id is visible.
func (v View) Sees(id string) bool {
	return slices.ContainsFunc(v.Visible, func(w owner.Workspace) bool { return w.ID == id })
}

// FindWorkspace returns the workspace with that name.
func FindWorkspace(tx *store.Tx, name string) (owner.Workspace, error) {
	workspace, found := workspaces.Get(tx, name)
	if !found {
		return workspace, owner.Refusal{
			InTerminal: fmt.Sprintf("no workspace is named %q. `stepgate workspaces` lists them", name),
			OnPage:     "That workspace has been removed.",
		}
	}
	return workspace, nil
}

// NewWorkspace returns a workspace that Share can save. The name defaults to the folder's.
func NewWorkspace(tx *store.Tx, name, root string) (owner.Workspace, error) {
	if !filepath.IsAbs(root) {
		return owner.Workspace{}, fmt.Errorf("a workspace needs an absolute path, and %q is not one", root)
	}
	resolved, err := realpath.Of(root)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return owner.Workspace{}, fmt.Errorf("%s is not a folder that the gateway can open", root)
	}
	name = cmp.Or(name, filepath.Base(resolved))
	if taken, found := workspaces.Get(tx, name); found {
		reason := fmt.Sprintf("%s already has the name %q. ", taken.Root, name)
		return owner.Workspace{}, owner.Refusal{InTerminal: reason + "Choose another with --name", OnPage: reason + "Type another in the Name field."}
	}
	return owner.Workspace{ID: NewID(), Name: name, Root: resolved, Added: time.Now()}, nil
}

// Share saves a workspace with the given audience.
func Share(tx *store.Tx, workspace owner.Workspace, visibility owner.Visibility, clients []string) error {
	if !slices.Contains([]owner.Visibility{owner.Shared, owner.Restricted, owner.Private}, visibility) {
		return fmt.Errorf("%q is not a visibility: use shared, restricted or private", visibility)
	}
	if len(clients) > 0 && visibility != owner.Restricted {
		return errors.New("only a restricted workspace lists clients")
	}
	for _, id := range clients {
		if _, err := FindClient(tx, id); err != nil {
			return err
		}
	}
	workspace.Visibility = visibility
	workspace.Clients = append([]string{}, slices.Compact(slices.Sorted(slices.Values(clients)))...)
	workspaces.Put(tx, workspace.Name, workspace)
	return nil
}

// RemoveWorkspace forgets a workspace. Its files stay.
func RemoveWorkspace(tx *store.Tx, workspace owner.Workspace) { workspaces.Delete(tx, workspace.Name) }

// Exposure returns a warning if a workspace that is not for everyone lies inside
// one that clients can see, whose root lets them read its files.
func Exposure(tx *store.Tx) string {
	all := Workspaces(tx)
	for _, inner := range all {
		for _, outer := range all {
			path, err := filepath.Rel(outer.Root, inner.Root)
			if err == nil && filepath.IsLocal(path) && inner.ID != outer.ID && inner.Visibility != owner.Shared && outer.Visibility != owner.Private {
				return fmt.Sprintf(" Warning: %q lies inside %q, whose clients can reach its files.", inner.Name, outer.Name)
			}
		}
	}
	return ""
}
