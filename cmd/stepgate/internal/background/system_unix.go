//go:build unix

package background

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// takeLock returns an empty file that is locked for as long as this process lives, or ErrTaken.
func takeLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	switch err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK), err == nil && !stillNamed(file):
		err = ErrTaken
	case err != nil:
		err = fmt.Errorf("locking %s: %w", path, err)
	default:
		err = file.Truncate(0)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// stillNamed is false for a file that its last holder removed after we had opened it. A lock on that keeps nobody out.
func stillNamed(file *os.File) bool {
	opened, err := file.Stat()
	named, missing := os.Stat(file.Name())
	return err == nil && missing == nil && os.SameFile(opened, named)
}

func releaseLock(file *os.File) {
	if stillNamed(file) {
		_ = os.Remove(file.Name()) // One that stays is used again.
	}
	_ = file.Close()
}

// startDetached gives the process a session of its own, in which it survives a signal to our process group.
func startDetached(command func() *exec.Cmd) (*exec.Cmd, error) {
	// A pipe that the shell gave us would stay open in the server, and its reader would wait for ever.
	inherited, _ := os.ReadDir("/dev/fd") // Without that folder they cannot be listed.
	for _, entry := range inherited {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor > syscall.Stderr {
			syscall.CloseOnExec(descriptor)
		}
	}
	cmd := command()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}
