package launch

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// identity is what the bootloader makes of a stream's fstat. Node gives both numbers
// signed, and the inode of a pipe on macOS is a hash that may have its top bit set.
func identity(device, inode uint64) string { return fmt.Sprintf("%d:%d", int64(device), int64(inode)) }

func (l *lobby) addPipe(pipe *os.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pipes = append(l.pipes, pipe)
}

// confirmPipes tells a held process which of its streams we read. On Windows it cannot see that
// for itself: a pipe has no identity there, and Node gives the number of its own handle for an inode.
func (l *lobby) confirmPipes(pid int, streams [2]string) {
	if streams == [2]string{} {
		return
	}
	l.mu.Lock()
	pipes := slices.Clone(l.pipes)
	l.mu.Unlock()
	ours := slices.DeleteFunc(streams[:], func(stream string) bool {
		return !slices.ContainsFunc(pipes, func(pipe *os.File) bool { return leadsTo(pid, stream, pipe) })
	})
	text, _ := json.Marshal(ours) // Strings always encode.
	// Without the file, the process marks nothing, and an editor shows its console calls twice.
	_ = os.WriteFile(filepath.Join(l.dir, fmt.Sprint("pipes-", pid)), text, 0o600)
}
