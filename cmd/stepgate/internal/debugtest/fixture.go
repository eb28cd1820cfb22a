package debugtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Fixture returns a private copy of the folder testdata/name. If its
// package.json has a "build" script, the copy holds what that script makes.
// Builds are kept in .tools until the fixture or the lock file changes.
func Fixture(t testing.TB, name string) *Project {
	t.Helper()
	source := filepath.Join(Root(), "testdata", name)
	if hasBuildScript(source) {
		source = built(t, source)
	}
	project := NewProject(t)
	must(t, os.CopyFS(project.Dir, os.DirFS(source)))
	return project
}

func hasBuildScript(folder string) bool {
	var manifest struct{ Scripts struct{ Build string } }
	data, err := os.ReadFile(filepath.Join(folder, "package.json"))
	return err == nil && json.Unmarshal(data, &manifest) == nil && manifest.Scripts.Build != ""
}

// buildPatience is for a fixture that runs a dozen compilers, on a machine that runs other tests too.
const buildPatience = 10 * time.Minute

func built(t testing.TB, source string) string {
	t.Helper()
	cache := filepath.Join(Root(), ".tools", "fixtures", filepath.Base(source)+"-"+fingerprint(t, source))
	unlock, err := lockFolder(cache)
	must(t, err)
	defer unlock()

	result := filepath.Join(cache, "built")
	if _, err := os.Stat(result); err == nil {
		return result
	}
	project := NewProject(t)
	must(t, os.CopyFS(project.Dir, os.DirFS(source)))
	build := project.Start("npm", "run", "build")
	select {
	case <-build.exited:
	case <-time.After(buildPatience):
	}
	build.WantExit(0)

	partial := filepath.Join(cache, "partial")
	must(t, os.RemoveAll(partial))
	must(t, os.CopyFS(partial, os.DirFS(project.Dir)))
	must(t, os.Rename(partial, result))
	return result
}

// fingerprint hashes a fixture and the versions of the tools that build it.
func fingerprint(t testing.TB, source string) string {
	t.Helper()
	hash := sha256.New()
	for _, tree := range []string{source, filepath.Join(Root(), "testdata", "package-lock.json")} {
		must(t, filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			fmt.Fprintln(hash, path, len(data))
			hash.Write(data)
			return err
		}))
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
