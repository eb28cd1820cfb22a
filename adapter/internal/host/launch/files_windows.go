package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// tempVariable names the folder for temporary files.
const tempVariable = "TMP"

// mailboxPoll is how often the mailbox is read for new lines.
const mailboxPoll = 10 * time.Millisecond

// lockDir needs no lock here: the temporary folder is this user's alone.
func lockDir(string) (unlock func(), ok bool) { return func() {}, true }

// createMailbox makes a file that senders append to, and follows it.
func createMailbox(path string) (io.ReadCloser, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return followedFile{file}, nil
}

type followedFile struct{ *os.File }

func (f followedFile) Read(buffer []byte) (int, error) {
	for {
		if n, err := f.File.Read(buffer); !errors.Is(err, io.EOF) {
			return n, err
		}
		time.Sleep(mailboxPoll)
	}
}

func openMailbox(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

// pipeIdentity is empty, since pipes have none here. The bootloader asks confirmPipes instead.
func pipeIdentity(*os.File) string { return "" }

var compareObjectHandles = windows.NewLazySystemDLL("kernelbase.dll").NewProc("CompareObjectHandles")

// leadsTo reports whether a stream of another process is known to be that very end of a pipe.
func leadsTo(pid int, stream string, pipe *os.File) (same bool) {
	var theirs, copied windows.Handle
	if _, err := fmt.Sscanf(stream, "0:%d", &theirs); err != nil || compareObjectHandles.Find() != nil {
		return false
	}
	process, err := windows.OpenProcess(windows.PROCESS_DUP_HANDLE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer closeHandle(process)
	if windows.DuplicateHandle(process, theirs, windows.CurrentProcess(), &copied, 0, false, windows.DUPLICATE_SAME_ACCESS) != nil {
		return false
	}
	defer closeHandle(copied)
	if raw, err := pipe.SyscallConn(); err == nil {
		// This fails once the root has exited, and we have closed that end.
		_ = raw.Control(func(ours uintptr) {
			result, _, _ := compareObjectHandles.Call(ours, uintptr(copied))
			same = uint32(result) != 0
		})
	}
	return same
}

// closeHandle is for a handle through which nothing was written.
func closeHandle(handle windows.Handle) { _ = windows.CloseHandle(handle) }
