package launch

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func catchesSignal(pid int, signal syscall.Signal) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_sigcatch&(1<<(signal-1)) != 0
}
