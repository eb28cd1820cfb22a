// Package background keeps one stepgate running for a folder, so that sessions
// and recordings last from one `stepgate call` to the next.
//
// The server holds a lock for as long as it lives, and listens on a socket
// beside it. A command connects, sends a greeting, reads the reply, and then
// speaks MCP. Until it has been told "ready" nothing has run, so it can start over.
package background

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"stepgate/cmd/stepgate/internal/sharing"
)

// Place names the files of one folder's server, in a folder that only this user can enter.
type Place struct{ stem string }

// PlaceOf takes a project's real path, or "" for the server that has no project.
func PlaceOf(project string) (Place, error) {
	folder, err := sharing.Folder()
	if err != nil {
		return Place{}, err
	}
	// A socket's whole path may have about a hundred bytes.
	sum := sha256.Sum256([]byte(project))
	return Place{filepath.Join(folder, fmt.Sprintf("call-%x", sum[:8]))}, nil
}

func (p Place) socket() string { return p.stem + ".sock" }
func (p Place) lock() string   { return p.stem + ".lock" }

// Log returns the file that is the server's standard error.
func (p Place) Log() string { return p.stem + ".log" }

// owner returns the id of the process that last took the lock.
func (p Place) owner() string {
	pid, err := os.ReadFile(p.lock())
	if err != nil {
		return "unknown"
	}
	return strings.TrimSpace(string(pid))
}
