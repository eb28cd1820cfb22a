package launch

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// ledgerDir returns a folder of this user's, or "".
func ledgerDir() string {
	dir := filepath.Join(os.TempDir(), "stepgate-inspectors")
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// lockedByte lies past the content, since nobody else can read what is locked.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1} }

// tryLock also succeeds on a file system without locks.
func tryLock(file *os.File) bool {
	err := windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, lockedByte())
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

func releaseLock(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}

// startOf tells a process from an earlier one with its id. It is 0 for one that has ended.
func startOf(pid int) uint64 {
	created, err := processOf(pid).CreateTime()
	if err != nil || !isAlive(pid) {
		return 0
	}
	return uint64(created)
}
