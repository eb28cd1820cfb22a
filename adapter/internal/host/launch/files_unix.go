//go:build unix

package launch

import (
	"io"
	"os"
	"syscall"
)

// tempVariable names the folder for temporary files.
const tempVariable = "TMPDIR"

// lockDir locks a folder of this user's until unlock is called or we die.
// ok is false if it is another user's, or is locked already.
func lockDir(dir string) (unlock func(), ok bool) {
	file, err := os.Open(dir)
	if err != nil {
		return func() {}, false
	}
	var stat syscall.Stat_t
	fd := int(file.Fd())
	ok = syscall.Fstat(fd, &stat) == nil && int(stat.Uid) == os.Geteuid() && syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == nil
	return func() { _ = file.Close() }, ok
}

// createMailbox makes a FIFO. Node can write to one synchronously, and its
// open fails once we no longer read, so that no process waits for us in vain.
func createMailbox(path string) (io.ReadCloser, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	// Being a writer too keeps reads from ending between two senders.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return fifo{file}, nil
}

type fifo struct{ *os.File }

// Close also writes, because on macOS closing a FIFO does not end a read in progress.
func (f fifo) Close() error {
	if file, err := openMailbox(f.Name()); err == nil {
		defer func() {
			_, _ = file.WriteString("\n")
			_ = file.Close()
		}()
	}
	return f.File.Close()
}

func openMailbox(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

// pipeIdentity returns what the bootloader compares with its own stdout and stderr.
func pipeIdentity(pipe *os.File) string {
	if info, err := pipe.Stat(); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			return identity(uint64(stat.Dev), stat.Ino) //nolint:unconvert // It is an int32 on macOS.
		}
	}
	return ""
}

// leadsTo is never asked here, since the bootloader has pipeIdentity.
func leadsTo(int, string, *os.File) bool { return false }
