package shelf

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// privateFile is in the user's own temporary folder, and Windows deletes it with its last handle.
func privateFile() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "stepgate-recording-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
