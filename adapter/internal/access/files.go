package access

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"stepgate/adapter/internal/profile"
	"stepgate/adapter/protocol"
)

// maxReadFileBytes bounds a file that a client has us read. A browser's storage is far smaller.
const maxReadFileBytes = 64 << 20

// Folder is where a relative path starts, and how a path is shown. A session's project is one.
type Folder interface {
	Dir() string
	Display(file string) string
}

// openAround returns a folder, and the name inside it of a file that a client
// named. A relative path starts at the session's working folder. Where the
// client has a workspace, that is the folder, and no link leads out of it.
func (g Grant) openAround(in Folder, path string) (*os.Root, string, error) {
	if path == "" {
		return nil, "", protocol.Errorf(protocol.CodeMissingArg, "path is empty; give a file's name")
	}
	if !filepath.IsAbs(path) {
		if in.Dir() == "" {
			return nil, "", errNoProject("give an absolute path")
		}
		path = filepath.Join(in.Dir(), path)
	}
	if err := g.PermitPath(path); err != nil {
		return nil, "", err
	}
	root, name, err := g.Root().Enter(path)
	if err != nil {
		return nil, "", fileError(path, err)
	}
	// Reading a pipe would never end, and a device must not be replaced.
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		root.Close()
		return nil, "", protocol.Errorf(protocol.CodeInvalidArg, "%s is not a plain file; give a file's name", path)
	}
	return root, name, nil
}

// LoadFile reads a file that the client named.
func (g Grant) LoadFile(in Folder, path string) ([]byte, error) {
	root, name, err := g.openAround(in, path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(name); err == nil && info.Size() > maxReadFileBytes {
		return nil, protocol.Errorf(protocol.CodeLimitExceeded, "%s is larger than the limit of %d MB; check that it is the right file", path, maxReadFileBytes>>20)
	}
	data, err := root.ReadFile(name)
	return data, fileError(path, err)
}

// ExistingFile checks a file that the client named for another program to read, and returns its real path.
func (g Grant) ExistingFile(in Folder, path string) (string, error) {
	root, name, err := g.openAround(in, path)
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, err := root.Open(name)
	if err != nil {
		return "", fileError(path, err)
	}
	return filepath.Join(root.Name(), name), file.Close()
}

// OpenFile opens a file that the client named, of any size. A relative path starts at its working folder.
func (g Grant) OpenFile(path string) (*os.File, error) {
	path, err := g.anchor(LocalPath(path))
	if err != nil {
		return nil, err
	}
	root, name, err := g.openAround(nil, path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.Open(name)
	return file, fileError(path, err)
}

// draft is a file that a client named, written as a stream beside its place and then moved there in one step.
type draft struct {
	root *os.Root
	file *os.File
	// name and partial are inside root, and shown is what the client gets.
	name, partial, shown string
	// err is the first failure to write.
	err error
}

// NewDraft starts to write a file that the client named.
func (g Grant) NewDraft(in Folder, path string) (profile.Draft, error) {
	root, name, err := g.openAround(in, path)
	if err != nil {
		return nil, err
	}
	d := &draft{
		root: root, name: name, partial: filepath.Join(filepath.Dir(name), ".stepgate-"+rand.Text()),
		shown: in.Display(Absolute(in.Dir(), path)),
	}
	// Cookies and heap snapshots hold a program's secrets.
	if d.file, err = root.OpenFile(d.partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		_ = root.Close()
		return nil, fileError(path, err)
	}
	return d, nil
}

func (d *draft) Write(data []byte) (int, error) {
	if d.err == nil {
		_, d.err = d.file.Write(data)
	}
	return len(data), nil
}

func (d *draft) Keep() (string, error) {
	err := cmp.Or(d.err, d.file.Close())
	if err == nil {
		err = d.root.Rename(d.partial, d.name)
	}
	return d.shown, fileError(d.shown, err)
}

func (d *draft) Discard() {
	_ = d.file.Close()
	_ = d.root.Remove(d.partial)
	_ = d.root.Close()
}

// SaveFile writes a file that the client named, in one step.
func (g Grant) SaveFile(in Folder, path string, data []byte) error {
	d, err := g.NewDraft(in, path)
	if err != nil {
		return err
	}
	defer d.Discard()
	_, _ = d.Write(data) // Keep reports a failure
	_, err = d.Keep()
	return err
}

func fileError(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return protocol.Errorf(protocol.CodeNotFound, "%s, or its folder, does not exist; a relative path starts at the session's working folder", path)
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return protocol.Errorf(protocol.CodeInvalidArg, "%s cannot be used (%v); give another path", path, err)
}
