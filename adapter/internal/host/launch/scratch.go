package launch

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/protocol"
)

// scratchPattern matches the name of a scratch folder, and captures its owner's PID.
const scratchPattern = `stepgate-(?:node|chrome)-(\d+)-[a-z2-7]{10}`

var scratchName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^` + scratchPattern + `$`)
})

// scratch is the temporary folder of one launch. Its name is unique, and so
// also serves as the mark by which the launch's processes are recognised.
type scratch struct {
	dir    string
	unlock func()
}

func newScratch(kind string) (*scratch, error) {
	name := fmt.Sprintf("stepgate-%s-%d-%s", kind, os.Getpid(), strings.ToLower(rand.Text()[:10]))
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), name))
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return nil, scratchError(err)
	}
	unlock, _ := lockDir(dir)
	return &scratch{dir: dir, unlock: unlock}, nil
}

func scratchError(err error) error {
	return protocol.Errorf(protocol.CodeLaunchFailed, "cannot write temporary files: %v. Set %s to a folder that can be written.", err, tempVariable)
}

func (s *scratch) remove() {
	removeDir(s.dir)
	s.unlock()
}

// removeDir retries, because a process that is dying can still add or hold a file.
func removeDir(dir string) {
	for attempt := 0; os.RemoveAll(dir) != nil && attempt < 20; attempt++ {
		time.Sleep(25 * time.Millisecond)
	}
}

// ClearStale removes the temporary folders, browser profiles among them, of
// this user's stepgate processes that died without cleaning up.
func ClearStale() {
	removeStaleLedgers()
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		match := scratchName().FindStringSubmatch(entry.Name())
		if match == nil || !entry.IsDir() {
			continue
		}
		if owner, err := strconv.Atoi(match[1]); err != nil || isAlive(owner) {
			continue
		}
		// The lock tells of an owner in another PID namespace that shares the folder.
		dir := filepath.Join(os.TempDir(), entry.Name())
		unlock, ok := lockDir(dir)
		if ok {
			_ = os.RemoveAll(dir)
		}
		unlock()
	}
}
