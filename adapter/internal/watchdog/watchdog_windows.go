package watchdog

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// SharesSockets is false, since a socket on Windows stays tied to the completion port of the process that opened it.
const SharesSockets = false

// detach takes the process out of our console, and out of a job that ends with us if that job allows it.
func detach(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
	var job windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// This fails if we are in no job.
	err := windows.QueryInformationJobObject(0, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&job)), uint32(unsafe.Sizeof(job)), nil)
	if err == nil && job.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0 {
		process.SysProcAttr.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
}

// Share fails: see SharesSockets.
func Share(syscall.Conn) (*os.File, error) { return nil, errors.ErrUnsupported }
