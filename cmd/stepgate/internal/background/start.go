package background

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"stepgate/cmd/stepgate/internal/sharing"
)

// maxLastWords bounds how much of a failed server's log an error repeats.
const maxLastWords = 2000

// start runs a server that outlives this process and its terminal. exit gets nil if it ends in good order, or finds the place taken.
func (p Place) start(caller Caller) (exit <-chan error, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot tell where stepgate is installed, to start its background server: %w", err)
	}
	log, err := os.OpenFile(p.Log(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot start this folder's background server: %w. Name a folder that can be written in %s", err, sharing.FolderVariable)
	}
	defer log.Close()
	logged, _ := log.Seek(0, io.SeekEnd) // At worst an error repeats older lines.
	server, err := startDetached(func() *exec.Cmd {
		cmd := exec.Command(self, caller.Args...)
		// Working in the project, it would keep that from being removed or unmounted.
		cmd.Dir = filepath.VolumeName(p.stem) + string(filepath.Separator)
		cmd.Env = slices.Concat(os.Environ(), caller.Variables, caller.Settings, []string{sharing.FolderVariable + "=" + filepath.Dir(p.stem)})
		cmd.Stderr = log
		return cmd
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start this folder's background server: %w", err)
	}
	ended := make(chan error, 1)
	go func() {
		err := server.Wait()
		if failure, ok := errors.AsType[*exec.ExitError](err); err == nil || ok && failure.ExitCode() == ExitTaken {
			ended <- nil
			return
		}
		text, _ := os.ReadFile(p.Log()) // The exit status is all that is left to say.
		words := strings.TrimSpace(strings.TrimPrefix(string(text[min(int(logged), len(text)):]), "stepgate:"))
		ended <- fmt.Errorf("this folder's background server did not start (%w): %.*s. It needs a Unix socket, which a sandbox may forbid; %s names another, shorter folder for it",
			err, maxLastWords, words, sharing.FolderVariable)
	}()
	return ended, nil
}
