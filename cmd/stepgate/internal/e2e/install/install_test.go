//go:build unix

// Package install_test installs stepgate outside the checkout, in each way that
// the README gives, and uses what was installed.
package install_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	process := exec.CommandContext(t.Context(), command[0], command[1:]...)
	process.Dir, process.Env = dir, append(os.Environ(), env...)
	output, err := process.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func want(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// wantWorking uses an installed stepgate in a new home folder, with nothing on PATH but Node.
func wantWorking(t *testing.T, stepgate string) {
	p, bin := debugtest.Fixture(t, "cart"), t.TempDir()
	if err := os.Symlink(strings.TrimSpace(p.Run("node", "-p", "process.execPath")), filepath.Join(bin, "node")); err != nil {
		t.Fatal(err)
	}
	home, place := t.TempDir(), p.Place("src/cart.ts", "total")
	env := []string{"PATH=" + bin, "HOME=" + home}
	want(t, run(t, p.Dir, env, stepgate, "doctor", place), "has code in dist/cart.js")
	want(t, run(t, p.Dir, env, stepgate, "setup", "cursor"), "Wrote the stepgate entry")
	registered := debugtest.ParseJSON(t, p.Read(filepath.Join(home, ".cursor", "mcp.json"))).Str("mcpServers.stepgate.command")
	want(t, run(t, p.Dir, []string{"PATH="}, registered, "--version"), "stepgate")
	want(t, run(t, p.Dir, env, stepgate, "trace", place, "subtotal={subtotal}", "--", "node", "dist/main.js"), "subtotal=21")
	want(t, run(t, p.Dir, env, stepgate, "record", "--save", "run.recording", "--", "node", "dist/main.js"), "src/cart.ts")
	want(t, run(t, p.Dir, env, stepgate, "recall", "-r", "run.recording", "line", place, "subtotal"), "21")
	p.Start(stepgate, "trace", place, "{subtotal}", "--", "node", "dist/main.js", "3").WantExit(3)
}

func TestNpmPackage(t *testing.T) {
	dist, prefix := t.TempDir(), t.TempDir()
	run(t, debugtest.Root(), []string{"DIST=" + dist, "VERSION=1.2.3", "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH}, "scripts/dist.sh")
	sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"stepgate-" + runtime.GOOS + "-" + runtime.GOARCH, "stepgate-1.2.3.vsix", "stepgate-1.2.3.tgz"} {
		content, err := os.ReadFile(filepath.Join(dist, name))
		if err != nil {
			t.Fatal(err)
		}
		want(t, string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name))
	}
	run(t, dist, nil, "npm", "install", "--global", "--offline", "--ignore-scripts", "--cache", t.TempDir(), "--prefix", prefix, "./stepgate-1.2.3.tgz")
	stepgate := filepath.Join(prefix, "bin", "stepgate")
	want(t, run(t, prefix, nil, stepgate, "--version"), "1.2.3")
	wantWorking(t, stepgate)
}

func TestCloneByURL(t *testing.T) {
	if _, err := os.Stat(filepath.Join(debugtest.Root(), ".git")); err != nil {
		debugtest.Skip(t, "this is not a git checkout: %v", err)
	}
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, nil, "git", "clone", "--quiet", "--depth=1", "file://"+debugtest.Root(), ".")
	// These settings let the build reuse what the release build has compiled.
	run(t, clone, []string{"GOBIN=" + bin, "CGO_ENABLED=0", "GOFLAGS=-trimpath"}, "make", "install")
	wantWorking(t, filepath.Join(bin, "stepgate"))
}
