package background

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// takeLock returns an empty file that no other process can open for writing while this one lives, or ErrTaken.
func takeLock(path string) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, windows.FILE_SHARE_READ, nil, windows.CREATE_ALWAYS, windows.FILE_ATTRIBUTE_NORMAL, 0)
	switch {
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
		return nil, ErrTaken
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return os.NewFile(uintptr(handle), path), nil
}

// stillNamed is always true, since nobody can remove the file while we hold it.
func stillNamed(*os.File) bool { return true }

// releaseLock leaves the file, since one that is being deleted cannot be opened by the next server.
func releaseLock(file *os.File) { _ = file.Close() }

// startDetached gives the process a console of its own without a window. Its
// programs share that, where with no console each would open a window.
func startDetached(command func() *exec.Cmd) (cmd *exec.Cmd, err error) {
	// An agent's shell may be in a job that ends with each command. Not every job lets a process leave.
	for _, leaveJob := range []uint32{windows.CREATE_BREAKAWAY_FROM_JOB, 0} {
		cmd = command()
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | leaveJob}
		if err = cmd.Start(); err == nil {
			break
		}
	}
	return cmd, err
}
