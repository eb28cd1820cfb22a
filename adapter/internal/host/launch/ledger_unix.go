//go:build unix

package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// ledgerDir returns a folder that only this user can write to, or "". It
// prefers /tmp to TMPDIR, which some clients take out of our environment.
func ledgerDir() string {
	for _, parent := range []string{"/tmp", "/dev/shm", os.TempDir()} {
		dir := filepath.Join(parent, fmt.Sprintf("stepgate-inspectors-%d", os.Geteuid()))
		_ = os.Mkdir(dir, 0o700) // It may be there.
		info, err := os.Lstat(dir)
		if err == nil && info.IsDir() && info.Mode().Perm() == 0o700 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			return dir
		}
	}
	return ""
}

// tryLock also succeeds on a file system without locks.
func tryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func releaseLock(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// startOf tells a process from an earlier one with its id. It is 0 for one that has ended.
func startOf(pid int) uint64 {
	if p, ok := lookUpProcess(pid); ok {
		return p.started
	}
	return 0
}
