package debugtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"stepgate/cmd/stepgate/internal/heartbeat"
)

// Root returns the folder of the repository.
func Root() string { return root }

// root is found from the working folder, since a build with -trimpath does not know where its sources are.
var root = func() string {
	folder, _ := os.Getwd()
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}()

// Binary returns the path of stepgate, built from the working tree, with the
// race detector if the test has it. STEPGATE_TEST_BINARY names another.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// buildBinary always builds to one place, so that the go command links it only
// for the first of a run's test packages.
var buildBinary = sync.OnceValues(func() (string, error) {
	// A test's process waits for its children in blocking calls too.
	heartbeat.Start()
	if built := os.Getenv("STEPGATE_TEST_BINARY"); built != "" {
		return filepath.Abs(built)
	}
	if err := dependOnSources(); err != nil {
		return "", err
	}
	// Tables for a Go debugger take half the time of linking. A panic's stack does not need them.
	folder, flags := filepath.Join(Root(), ".tools", "test"), []string{"build", "-buildvcs=false", "-ldflags=-w"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		folder, flags = folder+"-race", append(flags, "-race")
	}
	unlock, err := lockFolder(folder)
	if err != nil {
		return "", err
	}
	defer unlock()

	build := exec.Command("go", append(flags, "-o", folder, "./cmd/stepgate")...)
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building stepgate: %w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(folder, "stepgate"))
})

// dependOnSources lists every source folder. `go test` notes what a test reads,
// and would otherwise reuse a cached pass after the binary's code has changed.
func dependOnSources() error {
	return filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return filepath.SkipDir
		}
		return err
	})
}

// lockFolder makes a folder, and keeps other test processes out of it until unlock.
func lockFolder(folder string) (unlock func(), err error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(folder, "lock"))
	if err != nil {
		return nil, err
	}
	if err := lockFile(file); err != nil {
		file.Close()
		return nil, err
	}
	return func() { file.Close() }, nil
}
