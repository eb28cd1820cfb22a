package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"stepgate/internal/batch"
)

// otherRuntimes has the runtimes besides Node, each with the oldest version that stepgate is tested with.
var otherRuntimes = []struct {
	name, command string
	major, minor  int
}{
	{"Bun", "bun", 1, 5},
	{"Deno", "deno", 2, 9},
}

// checkOtherRuntimes says nothing of one that is not installed. It reports whether any works.
func (d *doctor) checkOtherRuntimes(ctx context.Context) (works bool) {
	for _, runtime := range otherRuntimes {
		// A launch prefers the project's own, too.
		path, err := exec.LookPath(filepath.Join(d.root, "node_modules", ".bin", runtime.command))
		if err != nil {
			path, err = exec.LookPath(runtime.command)
		}
		if err != nil {
			continue
		}
		output, err := versionOf(ctx, path)
		version, major, minor := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(output), 0, 0
		if err == nil {
			_, err = fmt.Sscanf(version, "%d.%d", &major, &minor)
		}
		switch works = works || err == nil; {
		case err != nil:
			firstLine, _, _ := strings.Cut(output, "\n")
			d.say(warn, "%s at %s does not tell its version (%v): %s", runtime.name, path, err, firstLine)
		case major < runtime.major || major == runtime.major && minor < runtime.minor:
			d.say(warn, "%s %s at %s is older than any that stepgate is tested with: use %d.%d or later", runtime.name, version, path, runtime.major, runtime.minor)
		default:
			d.say(ok, "%s %s: %s", runtime.name, version, path)
		}
	}
	return works
}

func versionOf(ctx context.Context, executable string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, nodeTimeout)
	defer cancel()
	process := exec.CommandContext(ctx, executable, "--version")
	process.WaitDelay = time.Second
	if err := batch.Prepare(process); err != nil {
		return "", err
	}
	output, err := process.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}
