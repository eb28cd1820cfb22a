package debugtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// runtimeBinaries says where the makers' npm packages keep each executable. Their install
// scripts, which would copy it to node_modules/.bin, are not run.
var runtimeBinaries = map[string]string{"bun": "@oven/bun-*/bin/bun*", "deno": "@deno/*/deno*"}

// RuntimeBinary returns the executable of "bun" or "deno".
func RuntimeBinary(t testing.TB, name string) string {
	t.Helper()
	candidates, _ := filepath.Glob(filepath.Join(Root(), "testdata", "node_modules", runtimeBinaries[name]))
	// Older versions of npm also install the build for the other C library, which does not start.
	at := slices.IndexFunc(candidates, func(path string) bool { return len(candidates) == 1 || exec.Command(path, "--version").Run() == nil })
	if at < 0 {
		Skip(t, "%s is not installed for this platform: run scripts/install-packages.sh", name)
	}
	return candidates[at]
}

// Install puts "bun" or "deno" into the project's node_modules/.bin, and returns its path there.
func (p *Project) Install(name string) string {
	p.t.Helper()
	binary := RuntimeBinary(p.t, name)
	link := p.Path(filepath.Join("node_modules", ".bin", filepath.Base(binary)))
	must(p.t, os.MkdirAll(filepath.Dir(link), 0o755))
	must(p.t, os.Symlink(binary, link))
	p.Env = append(p.Env, "DO_NOT_TRACK=1", "BUN_RUNTIME_TRANSPILER_CACHE_PATH=0", "DENO_NO_UPDATE_CHECK=1", "DENO_DIR="+filepath.Join(filepath.Dir(p.Temp), "deno"))
	return link
}
