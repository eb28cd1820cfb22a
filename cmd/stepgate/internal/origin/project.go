// Package origin makes up for the way in which a client starts its MCP server:
// in a folder that is not the project's, or without the user's environment.
package origin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"stepgate/adapter"
	"stepgate/internal/realpath"
)

// RootVariable names a root for a client that lists none. Unlike --project it
// is only a suggestion, since the client fills it in, and may do so with anything.
const RootVariable = "STEPGATE_ROOT"

// Project is the folder at which a server's relative paths start. It is safe for concurrent use.
type Project struct{ folder atomic.Pointer[string] }

// NewProject takes the folder that the user named, if any, which may even be the home folder.
func NewProject(named string) (*Project, error) {
	p := &Project{}
	if named == "" {
		p.SetRoots(nil)
		return p, nil
	}
	folder, err := filepath.Abs(withHome(named))
	if err != nil || !isFolder(folder) {
		return nil, fmt.Errorf("--project: %s is not a folder; name one that exists", named)
	}
	p.folder.Store(&folder)
	return p, nil
}

// Folder returns the project's absolute path, or "" if none is known.
func (p *Project) Folder() string { return *p.folder.Load() }

// SetRoots chooses the folder anew, given the absolute paths of the client's roots.
func (p *Project) SetRoots(roots []string) {
	unfit := func(dir string) bool { return !filepath.IsAbs(dir) || !isFolder(dir) || adapter.HoldsHome(dir) }
	if roots = slices.DeleteFunc(slices.Clone(roots), unfit); len(roots) == 0 {
		roots = slices.DeleteFunc([]string{withHome(os.Getenv(RootVariable))}, unfit)
	}
	own, err := os.Getwd()
	if err != nil || unfit(own) {
		own = ""
	}
	p.folder.Store(new(choose(own, roots)))
}

// choose keeps our working folder if the client has no root or started us inside one.
// Of several roots it takes the first that holds JavaScript.
func choose(own string, roots []string) string {
	if len(roots) == 0 || own != "" && slices.ContainsFunc(roots, func(root string) bool { return holds(root, own) }) {
		return own
	}
	return filepath.Clean(roots[max(slices.IndexFunc(roots, hasManifest), 0)])
}

func holds(root, dir string) bool {
	root, _ = realpath.Of(root) // Both were just seen to exist.
	dir, _ = realpath.Of(dir)
	relative, err := filepath.Rel(root, dir)
	return err == nil && filepath.IsLocal(relative)
}

func hasManifest(dir string) bool {
	return slices.ContainsFunc([]string{"package.json", "deno.json", "deno.jsonc"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// withHome expands a leading "~", since no shell reads a client's configuration.
func withHome(path string) string {
	home, err := os.UserHomeDir()
	if rest, found := strings.CutPrefix(path, "~"); found && err == nil && (rest == "" || os.IsPathSeparator(rest[0])) {
		return home + rest
	}
	return path
}
