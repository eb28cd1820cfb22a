package sharing

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/windows"
)

func defaultFolder() (string, error) {
	base, err := windows.KnownFolderPath(windows.FOLDERID_LocalAppData, 0)
	return filepath.Join(base, "stepgate-sessions"), err
}

// checkPrivate relies on the access list that the folder inherits from the user's profile.
func checkPrivate(string) error { return nil }

// isRunning errs towards yes: we may not open a process that runs as administrator.
func isRunning(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return !errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer func() { _ = windows.CloseHandle(process) }()
	// One that has ended can be opened for as long as its parent has a handle.
	event, err := windows.WaitForSingleObject(process, 0)
	return err != nil || event != windows.WAIT_OBJECT_0
}
