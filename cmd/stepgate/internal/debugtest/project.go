package debugtest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stepgate/internal/realpath"
)

// Project is a temporary folder in which programs are run and debugged. The
// packages of testdata are in a node_modules above it, as in a workspace.
// Its fields may be changed; they apply to the processes started afterwards.
type Project struct {
	// Dir is the working folder, free of symbolic links.
	Dir string
	// Temp is the TMPDIR of every process.
	Temp string
	// Node comes first on every process's PATH.
	Node Node
	// Env holds NAME=value entries that add to the test's environment.
	Env []string

	t testing.TB
}

// NewProject returns an empty project.
func NewProject(t testing.TB) *Project {
	t.Helper()
	packages := filepath.Join(Root(), "testdata", "node_modules")
	if _, err := os.Stat(packages); err != nil {
		Skip(t, "the test toolchains are not installed: run `make test` or scripts/install-packages.sh")
	}
	// Paths from t.TempDir are too long for the Unix sockets that Chromium and tsx make.
	base, err := os.MkdirTemp("", "sg")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(base) })
	base, err = realpath.Of(base)
	must(t, err)

	p := &Project{Dir: filepath.Join(base, "project"), Temp: filepath.Join(base, "tmp"), Node: Nodes(t)[0], t: t}
	must(t, os.Mkdir(p.Dir, 0o755))
	must(t, os.Mkdir(p.Temp, 0o755))
	must(t, os.Symlink(packages, filepath.Join(base, "node_modules")))
	return p
}

// For returns the same project for use in a subtest.
func (p Project) For(t testing.TB) *Project {
	p.t = t
	return &p
}

// Path returns the absolute path of a file. One that is absolute stays as it is.
func (p *Project) Path(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(p.Dir, file)
}

// FileURL returns the file: URL of a file whose name needs no escapes.
func (p *Project) FileURL(file string) string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(p.Path(file)), "/")
}

// Read returns a file's text.
func (p *Project) Read(file string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.Path(file))
	must(p.t, err)
	return string(data)
}

// Write makes or replaces a file, and the folders above it.
func (p *Project) Write(file, text string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.Path(file)), 0o755))
	must(p.t, os.WriteFile(p.Path(file), []byte(text), 0o644))
}

// Replace edits the first occurrence of a text in a file, which must hold it.
func (p *Project) Replace(file, old, replacement string) {
	p.t.Helper()
	text := p.Read(file)
	if !strings.Contains(text, old) {
		p.t.Fatalf("%s does not hold %q", file, old)
	}
	p.Write(file, strings.Replace(text, old, replacement, 1))
}

// Line returns the number, from 1, of the only line of a file that holds "@marker".
func (p *Project) Line(file, marker string) int {
	p.t.Helper()
	text := p.Read(file)
	found := regexp.MustCompile("@"+regexp.QuoteMeta(marker)+`([^\w-]|$)`).FindAllStringIndex(text, -1)
	if len(found) != 1 {
		p.t.Fatalf("%s holds the marker @%s %d times, want once", file, marker, len(found))
	}
	return strings.Count(text[:found[0][0]], "\n") + 1
}

// Place returns a marked line as "file:line".
func (p *Project) Place(file, marker string) string {
	p.t.Helper()
	return fmt.Sprintf("%s:%d", file, p.Line(file, marker))
}

// At returns a marked line as the arguments "file" and "line".
func (p *Project) At(file, marker string) Args {
	p.t.Helper()
	return Args{"file": file, "line": p.Line(file, marker)}
}

// Serve serves a folder's files on loopback, and returns their URL without a final slash.
func (p *Project) Serve(folder string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(p.Path(folder))))
	p.t.Cleanup(server.Close)
	return server.URL
}

// FreePort returns a loopback port on which nothing listens, for a program that cannot take port 0.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
