package bun

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	processes "github.com/shirou/gopsutil/v4/process"

	"stepgate/adapter/internal/host/launch"
)

// settings is how a Bun was started: its arguments with those of BUN_OPTIONS, and its bunfig.toml.
type settings struct {
	args   []string
	config []byte
}

func settingsOf(ctx context.Context, pid int) (s settings) {
	process := &processes.Process{Pid: int32(pid)}
	s.args, _ = process.CmdlineSliceWithContext(ctx)
	environment, _ := process.EnvironWithContext(ctx)
	for _, entry := range environment {
		if options, found := strings.CutPrefix(entry, "BUN_OPTIONS="); found {
			s.args = append(s.args, strings.Fields(options)...)
		}
	}
	s.config, _ = os.ReadFile(filepath.Join(launch.ProcessDir(pid), "bunfig.toml")) // Most projects have none.
	return s
}

// has takes a pattern of names.
func (s settings) has(names string) bool {
	return slices.ContainsFunc(s.args, regexp.MustCompile(`^--(?:`+names+`)(?:=|$)`).MatchString)
}

func (s settings) testsWith(names string) bool {
	return slices.Contains(s.args, "test") && (s.has(names) || regexp.MustCompile(`(?m)^\s*(?:`+names+`)\s*=\s*true`).Match(s.config))
}

// obstacle returns why the process's texts must stay as they are, or "".
func (s settings) obstacle() string {
	switch {
	case s.testsWith("coverage"):
		return "the program measures its own coverage"
	case s.has("hot|watch"):
		return "under --hot or --watch, Bun would miss the changes to a file that a plugin has loaded. Leave that flag out"
	case s.has("loader") || regexp.MustCompile(`(?m)^\s*["']?\.[cm]?[jt]sx?["']?\s*=`).Match(s.config):
		return "it chooses its own loaders, which Bun does not tell a plugin"
	}
	return ""
}

// onlyFirstFile is the limit of a Bun that isolatesTests.
const onlyFirstFile = "under --isolate or --parallel, Bun shows a debugger only the first test file of each process. Leave that flag out"

func (s settings) isolatesTests() bool { return s.testsWith("isolate|parallel") }
