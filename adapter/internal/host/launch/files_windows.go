package launch

import (
	"errors"
	"io"
	"os"
	"time"
)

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

// pipeIdentity is empty, since pipes have none here. So no output is marked as an echo.
func pipeIdentity(*os.File) string { return "" }
