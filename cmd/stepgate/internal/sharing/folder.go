// Package sharing lets one user's stepgate processes reach each other's
// sessions. Each serves DAP on a Unix socket, named by its process id, in a
// folder that only that user can enter.
package sharing

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// FolderVariable names another folder than the usual one.
	FolderVariable = "STEPGATE_SESSIONS_DIR"
	socketSuffix   = ".sock"
)

// folder is a path that has been checked to be private.
type folder string

// openFolder makes the folder if need be. Its place follows from the user
// alone, since some agents start their servers with no environment.
func openFolder() (folder, error) {
	path, err := os.Getenv(FolderVariable), error(nil)
	if path == "" {
		path, err = defaultFolder()
	}
	if err == nil {
		if err = os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
			err = checkPrivate(path)
		}
	}
	if err != nil {
		return "", fmt.Errorf("the folder for shared sessions cannot be used: %w. Remove it, or name another in %s", err, FolderVariable)
	}
	return folder(path), nil
}

// Folder returns the absolute path of the private folder, for other sockets of this user's stepgate processes.
func Folder() (string, error) {
	f, err := openFolder()
	if err != nil {
		return "", err
	}
	return filepath.Abs(string(f))
}

func (f folder) socket(pid int) string {
	return filepath.Join(string(f), strconv.Itoa(pid)+socketSuffix)
}

// others returns the processes, but for this one, that have left a socket.
func (f folder) others() []int {
	entries, _ := os.ReadDir(string(f)) // A folder that has gone has none.
	var pids []int
	for _, entry := range entries {
		name, isSocket := strings.CutSuffix(entry.Name(), socketSuffix)
		if pid, err := strconv.Atoi(name); isSocket && err == nil && pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}
