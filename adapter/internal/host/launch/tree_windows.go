package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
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
type tree struct {
	mu sync.Mutex
	// job is invalid once the tree is closed. Zero would stand for the job that we are in ourselves.
	job windows.Handle
}

// newTree names the job after the launch's folder, so that the wrapper in an editor's terminal gets the same one.
func newTree(dir string) (*tree, error) {
	name, err := windows.UTF16PtrFromString(filepath.Base(dir))
	var job windows.Handle
	if err == nil {
		job, err = windows.CreateJobObject(nil, name)
	}
	if err == nil {
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		if err != nil {
			closeHandle(job)
		}
	}
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeLaunchFailed, "cannot create a job object for the program: %v. Start it yourself and attach to it.", err)
	}
	return &tree{job: job}, nil
}

// start starts the root suspended, so that it has no child before it is in the job.
func (t *tree) start(cmd *exec.Cmd, sharesTerminal bool) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED
	if !sharesTerminal {
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var failure error
	err := cmd.Process.WithHandle(func(process uintptr) {
		if err := windows.AssignProcessToJobObject(t.job, windows.Handle(process)); err != nil {
			failure = fmt.Errorf("it cannot be put in a job object, by which it would be ended: %w", err)
		} else if status, _, _ := resumeProcess.Call(process); windows.NTStatus(status) != windows.STATUS_SUCCESS {
			failure = fmt.Errorf("it cannot be resumed: %w", windows.NTStatus(status))
		}
	})
	if err = errors.Join(err, failure); err != nil && cmd.Process.Kill() == nil {
		_ = cmd.Wait() // It has run no code.
	}
	return err
}

// startWrapped is how the wrapper in an editor's terminal starts the root of the launch that owns dir.
func startWrapped(dir string, cmd *exec.Cmd) error {
	t, err := newTree(dir)
	if err != nil {
		return err
	}
	// The job must end with the stepgate that made it.
	defer t.close()
	return t.start(cmd, true)
}

// adopt has nothing to do after startWrapped.
func (t *tree) adopt(int) {}

// members returns the PIDs of the tree's live processes, or as many as there is room for. A closed tree has none.
func (t *tree) members() []int {
	var list struct {
		assigned, listed uint32
		pids             [4096]uintptr
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	if err != nil && !errors.Is(err, windows.ERROR_MORE_DATA) {
		return nil
	}
	var pids []int
	for _, pid := range list.pids[:list.listed] {
		pids = append(pids, int(pid))
	}
	return pids
}

// end kills the tree at once, since Windows has no signal that asks a process to end.
func (t *tree) end(ctx context.Context, _ time.Duration) {
	if windows.TerminateJobObject(t.job, 1) != nil {
		// Closing the job ends it too.
		t.close()
	}
	firm, cancel := context.WithTimeout(context.WithoutCancel(ctx), killWait)
	defer cancel()
	poll(firm, func() bool { return len(t.members()) == 0 })
}

func (t *tree) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != windows.InvalidHandle {
		closeHandle(t.job)
		t.job = windows.InvalidHandle
	}
}

// runWatchdog has nothing to do: the job object is the watchdog.
func runWatchdog(string) {}

func isAlive(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	defer closeHandle(handle)
	event, err := windows.WaitForSingleObject(handle, 0)
	return err != nil || event != windows.WAIT_OBJECT_0
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
