package launch

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"stepgate/adapter/protocol"
)

// killWait bounds the wait for the processes of a job that was terminated.
const killWait = 3 * time.Second

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// tree is every process that comes from one launch: a job object, which the
// system kills when we close it or die.
type tree struct{ job windows.Handle }

func newTree(string) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		if err != nil {
			_ = windows.CloseHandle(job)
		}
	}
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeLaunchFailed, "cannot create a job object for the program: %v. Start it yourself and attach to it.", err)
	}
	return &tree{job}, nil
}

// start starts the root suspended, so that it has no child before it is in the job.
func (t *tree) start(cmd *exec.Cmd, sharesTerminal bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	if !sharesTerminal {
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	t.adopt(cmd.Process.Pid)
	return cmd.Process.WithHandle(func(handle uintptr) { _, _, _ = resumeProcess.Call(handle) })
}

// adopt makes a running process the root.
func (t *tree) adopt(pid int) {
	if handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid)); err == nil {
		_ = windows.AssignProcessToJobObject(t.job, handle)
		_ = windows.CloseHandle(handle)
	}
}

// members returns the PIDs of the tree's live processes.
func (t *tree) members() []int {
	var list struct {
		assigned, listed uint32
		pids             [4096]uintptr
	}
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	var pids []int
	for _, pid := range list.pids[:list.listed] {
		pids = append(pids, int(pid))
	}
	return pids
}

// end kills the tree at once, since Windows has no signal that asks a process to end.
func (t *tree) end(ctx context.Context, _ time.Duration) {
	_ = windows.TerminateJobObject(t.job, 1)
	firm, cancel := context.WithTimeout(context.WithoutCancel(ctx), killWait)
	defer cancel()
	poll(firm, func() bool { return len(t.members()) == 0 })
}

func (t *tree) close() { _ = windows.CloseHandle(t.job) }

// runWatchdog has nothing to do: the job object is the watchdog.
func runWatchdog(string) {}

func isAlive(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return err == windows.ERROR_ACCESS_DENIED //nolint:errorlint // It is a bare errno.
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // Nothing was written.
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event != windows.WAIT_OBJECT_0
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
