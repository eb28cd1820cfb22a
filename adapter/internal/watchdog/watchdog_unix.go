//go:build unix

package watchdog

import (
	"os"
	"os/exec"
	"syscall"
)

// SharesSockets says that Share works on this system.
const SharesSockets = true

// detach gives the process a session of its own, in which it survives a signal to our process group.
func detach(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
}

// Share returns a copy of a socket for Job.Files. The socket's own File method
// will not do: handing that copy to a process makes the original blocking.
func Share(socket syscall.Conn) (shared *os.File, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	failure := raw.Control(func(descriptor uintptr) {
		// Until the copy is marked, a program that is launched would inherit it.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		var copied int
		if copied, err = syscall.Dup(int(descriptor)); err == nil {
			syscall.CloseOnExec(copied)
			shared = os.NewFile(uintptr(copied), "socket")
		}
	})
	if failure != nil {
		return nil, failure
	}
	return shared, err
}
