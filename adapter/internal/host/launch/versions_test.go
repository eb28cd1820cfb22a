//go:build unix

package launch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestOtherNodeVersions repeats the tests that rest on Node's internals with
// each executable or bin folder in STEPGATE_TEST_NODES.
func TestOtherNodeVersions(t *testing.T) {
	t.Parallel()
	const tests = `^Test(ProgramIsHeld.*|EveryKindOfChild.*|Runners|Symlinked.*|UsersOwn.*|Environment|OutputIsWhole.*|Echo.*|OpenByPID|Processes)$`
	for _, bin := range filepath.SplitList(os.Getenv("STEPGATE_TEST_NODES")) {
		if filepath.Base(bin) == "node" {
			bin = filepath.Dir(bin)
		}
		must(os.Stat(filepath.Join(bin, "node")))(t)
		cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.run="+tests)
		cmd.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("with %s: %v\n%s", bin, err, output)
		}
	}
}
