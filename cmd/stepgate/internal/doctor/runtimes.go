package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"stepgate/internal/batch"
)

// tested is a tool, and the oldest version of it that stepgate is tested with.
type tested struct {
	name, command string
	major, minor  int
}

var (
	otherRuntimes = []tested{{"Bun", "bun", 1, 5}, {"Deno", "deno", 2, 9}}
	wrangler      = tested{"wrangler", "wrangler", 4, 173}
)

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
		works = d.judgeVersion(runtime, path, output, err) || works
	}
	return works
}

// judgeVersion takes what a tool has said of its version, and reports whether that has one.
func (d *doctor) judgeVersion(tool tested, path, output string, err error) bool {
	version, major, minor := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(output), 0, 0
	if err == nil {
		_, err = fmt.Sscanf(version, "%d.%d", &major, &minor)
	}
	switch {
	case err != nil:
		firstLine, _, _ := strings.Cut(output, "\n")
		d.say(warn, "%s at %s does not tell its version (%v): %s", tool.name, path, err, firstLine)
	case major < tool.major || major == tool.major && minor < tool.minor:
		d.say(warn, "%s %s at %s is older than any that stepgate is tested with: use %d.%d or later", tool.name, version, path, tool.major, tool.minor)
	default:
		d.say(ok, "%s %s: %s", tool.name, version, path)
	}
	return err == nil
}

// checkWrangler is for a project with a Worker. It reads the package, since running wrangler takes seconds and may ask the network for updates.
func (d *doctor) checkWrangler() {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	if !slices.ContainsFunc([]string{"wrangler.toml", "wrangler.json", "wrangler.jsonc"}, func(name string) bool { return exists(filepath.Join(d.root, name)) }) {
		return
	}
	folders := []string{}
	for dir := d.root; ; dir = filepath.Dir(dir) {
		if folders = append(folders, filepath.Join(dir, "node_modules", "wrangler")); dir == filepath.Dir(dir) {
			break
		}
	}
	// A global install is a link into the package, or on Windows a script beside its node_modules.
	if command, err := exec.LookPath("wrangler"); err == nil {
		target, _ := filepath.EvalSymlinks(command)
		folders = append(folders, filepath.Dir(filepath.Dir(target)), filepath.Join(filepath.Dir(command), "node_modules", "wrangler"))
	}
	at := slices.IndexFunc(folders, func(folder string) bool { return exists(filepath.Join(folder, "wrangler-dist")) })
	if at < 0 {
		d.say(warn, "this is a Worker's project, and wrangler is not installed: run npm install --save-dev wrangler")
		return
	}
	var manifest struct{ Version string }
	data, err := os.ReadFile(filepath.Join(folders[at], "package.json"))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	d.judgeVersion(wrangler, folders[at], manifest.Version, err)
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
