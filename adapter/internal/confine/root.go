// Package confine keeps file access inside one folder, whatever symbolic links
// and ".." a path goes through.
package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"stepgate/internal/realpath"
)

// ErrOutside is the answer for a path outside the root, whether or not anything is there.
var ErrOutside = errors.New("it is outside the workspace")

// Root is an absolute folder without symbolic links. The empty Root holds every path.
type Root string

// Holds reports whether an absolute path, which need not exist, lies inside.
func (r Root) Holds(path string) bool {
	if r == "" {
		return true
	}
	root, name, err := r.Enter(path)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// Enter returns the root, which the caller closes, and the name inside it of an
// absolute path. A link that is swapped in afterwards still cannot lead out.
// With the empty Root it opens the path's own folder.
func (r Root) Enter(path string) (root *os.Root, name string, err error) {
	if !filepath.IsAbs(path) {
		return nil, "", ErrOutside
	}
	// On Windows, a mere look at a share hands its host the user's credentials.
	if volume := filepath.VolumeName(path); r != "" && len(volume) > len("C:") && !strings.EqualFold(volume, filepath.VolumeName(string(r))) {
		return nil, "", ErrOutside
	}
	path = resolve(path)
	dir := string(r)
	if r == "" {
		dir = filepath.Dir(path)
	}
	if name, err = filepath.Rel(dir, path); err != nil || !filepath.IsLocal(name) {
		return nil, "", ErrOutside
	}
	root, err = os.OpenRoot(dir)
	return root, name, err
}

// ReadFile is os.ReadFile inside the root.
func (r Root) ReadFile(path string) ([]byte, error) {
	if r == "" {
		return os.ReadFile(path)
	}
	root, name, err := r.Enter(path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(name)
}

// resolve follows the links in as much of a path as exists. os.Root alone would
// refuse an absolute link that stays inside, and a root reached through a link.
func resolve(path string) string {
	if resolved, err := realpath.Of(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolve(parent), filepath.Base(path))
}
