// Package shelf keeps the recordings of one stepgate, each for the workspace that made it.
package shelf

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/protocol"
)

const (
	// maxKept bounds one workspace's recordings. The oldest makes way.
	maxKept = 20
	// maxIndexed bounds those whose indexes stay in memory. Another is indexed again when it is asked about.
	maxIndexed = 2
)

// Shelf is safe for concurrent use. The zero value is empty.
type Shelf struct {
	mu    sync.Mutex
	items []*Item
	// indexed is in the order of use.
	indexed []*Item
	made    int
}

// Item is one recording.
type Item struct {
	// ID is what clients call it: an id, or the path of a saved file.
	ID        string
	workspace string
	file      *os.File
	// saved is set for a file that a client named.
	saved os.FileInfo
	size  int64
	shelf *Shelf

	opening sync.Mutex
	// opened is guarded by Shelf.mu.
	opened *recording.Recording
}

// NewFile returns a file that only this user can read, and that is gone once it is closed, however stepgate ends.
func NewFile() (*os.File, error) {
	file, err := privateFile()
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeLaunchFailed, "there is no place for the recording: %v. Free some space, or point TMPDIR at another folder", err)
	}
	return file, nil
}

// Add takes over a file from NewFile, and gives it an id.
func (s *Shelf) Add(workspace string, file *os.File, size int64) *Item {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.made++
	return s.add(&Item{ID: fmt.Sprintf("%s%d", idPrefix, s.made), workspace: workspace, file: file, size: size, shelf: s})
}

const idPrefix = "rec_"

func (s *Shelf) add(item *Item) *Item {
	s.items = append(s.items, item)
	peers := slices.DeleteFunc(slices.Clone(s.items), func(other *Item) bool {
		return other.workspace != item.workspace || (other.saved == nil) != (item.saved == nil)
	})
	if len(peers) > maxKept {
		// Its file is closed by the collector, since an editor may still be reading it.
		s.items = slices.DeleteFunc(s.items, func(other *Item) bool { return other == peers[0] })
	}
	return item
}

// Find returns the recording with an id, or for "" the newest, among the workspaces that sees allows. sees may be nil.
// For any other name it takes over the file that open gives, unless it has that already.
func (s *Shelf) Find(name string, sees func(workspace string) bool, open func(path string) (*os.File, error)) (*Item, error) {
	if name != "" && !IsID(name) {
		return s.findSaved(name, open)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []string
	for _, item := range slices.Backward(s.items) {
		if item.saved == nil && (sees == nil || sees(item.workspace)) {
			if ids = append(ids, item.ID); name == "" || name == item.ID {
				return item, nil
			}
		}
	}
	if len(ids) == 0 {
		return nil, protocol.Errorf(protocol.CodeNotFound, "this stepgate has no recording. Call record first, or give the path of a saved one")
	}
	return nil, protocol.Errorf(protocol.CodeNotFound, "there is no recording %.40s; the newest %d are kept. There are %s", name, maxKept, strings.Join(ids, ", "))
}

// IsID reports whether a name is an id, and not a path.
func IsID(name string) bool {
	digits, ok := strings.CutPrefix(name, idPrefix)
	return ok && digits != "" && strings.Trim(digits, "0123456789") == ""
}

func (s *Shelf) findSaved(path string, open func(string) (*os.File, error)) (*Item, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.items {
		if item.ID == path && os.SameFile(item.saved, info) && item.size == info.Size() && item.saved.ModTime().Equal(info.ModTime()) {
			_ = file.Close()
			return item, nil
		}
	}
	return s.add(&Item{ID: path, file: file, saved: info, size: info.Size(), shelf: s}), nil
}

// Open returns the recording, which it indexes if need be.
func (i *Item) Open() (*recording.Recording, error) {
	i.opening.Lock()
	defer i.opening.Unlock()
	if opened := i.use(nil); opened != nil {
		return opened, nil
	}
	opened, err := recording.Open(i.file, i.size)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "cannot read %.200s: %v", i.ID, err)
	}
	return i.use(opened), nil
}

// use makes the item the latest to be used, with a new index if it is given one. It returns its index, or nil.
func (i *Item) use(opened *recording.Recording) *recording.Recording {
	s := i.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if opened != nil {
		i.opened = opened
	}
	s.indexed = append(slices.DeleteFunc(s.indexed, func(other *Item) bool { return other == i }), i)
	if len(s.indexed) > maxIndexed {
		s.indexed[0].opened = nil
		s.indexed = slices.Delete(s.indexed, 0, 1)
	}
	return i.opened
}

// WriteTo copies the recording's file.
func (i *Item) WriteTo(out io.Writer) (int64, error) {
	return io.Copy(out, io.NewSectionReader(i.file, 0, i.size))
}

// Close ends every recording.
func (s *Shelf) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.items {
		_ = item.file.Close()
	}
	s.items, s.indexed = nil, nil
}
