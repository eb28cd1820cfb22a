package access

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"stepgate/adapter/internal/confine"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
	"stepgate/internal/realpath"
)

// PermitPath refuses an absolute path outside the client's workspace, whether or not anything
// is there. It does not repeat the path, which may be another process's folder.
func (g Grant) PermitPath(path string) error {
	if g.Root().Holds(path) {
		return nil
	}
	return protocol.Errorf(protocol.CodeDenied, "that path is outside the workspace; give one inside %s", g.Root())
}

// PermitURL refuses a file: URL outside the workspace, in any spelling that a browser accepts.
func (g Grant) PermitURL(address string) error {
	address = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(address)
	for g.Root() != "" {
		scheme, rest, _ := strings.Cut(strings.TrimFunc(address, func(c rune) bool { return c <= ' ' }), ":")
		switch strings.ToLower(scheme) {
		case "view-source":
			address = rest
		case "file":
			return g.PermitPath(filepath.Clean(LocalPath("file:" + rest)))
		default:
			return nil
		}
	}
	return nil
}

// PermitBrowser refuses a profile outside the workspace, and an executable there that is not an installed browser.
func (g Grant) PermitBrowser(dir string, spec *launch.ChromeSpec) error {
	if g.Root() == "" {
		return g.anchorBrowser(spec)
	}
	if spec.UserDataDir != "" {
		spec.UserDataDir = Absolute(dir, spec.UserDataDir)
		if err := g.PermitPath(spec.UserDataDir); err != nil {
			return err
		}
	}
	name := filepath.Base(spec.Executable)
	usual, _ := launch.FindChrome("")
	onPath, _ := exec.LookPath(name)
	if slices.Contains([]string{"", name, usual, onPath}, spec.Executable) {
		return nil
	}
	spec.Executable = Absolute(dir, spec.Executable)
	return g.PermitPath(spec.Executable)
}

// PermitProgram refuses a program outside the workspace, also as an argument of
// its runtime. A command on PATH is the user's own choice.
func (g Grant) PermitProgram(dir, program string, args []string) error {
	for _, arg := range args {
		if _, value, found := strings.Cut(arg, "="); found && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if path := Absolute(dir, LocalPath(arg)); g.Root() != "" && isSource(path) {
			if err := g.PermitPath(path); err != nil {
				return err
			}
		}
	}
	if program == "" || filepath.Base(program) == program {
		return nil
	}
	return g.PermitPath(Absolute(dir, program))
}

// PermitProcess refuses a process that works outside the client's workspace.
func (g Grant) PermitProcess(pid int) error {
	if g.Root() == "" || g.Root().Holds(launch.ProcessDir(pid)) {
		return nil
	}
	return protocol.Errorf(protocol.CodeDenied, "process %d does not run in the workspace %s; list_processes shows those that do", pid, g.Root())
}

// MayReadUnloaded reports whether the client may be shown a file that the program has not loaded.
func (g Grant) MayReadUnloaded(path string) bool {
	return g.MayRunCode() || isSource(path) && g.project().Holds(path)
}

// Reach is the files that a session reads. A source map can name any file, and
// a client that may navigate can bring its own map.
type Reach struct {
	// limited is set where a client that may not run code can see the session.
	limited            bool
	workspace, project confine.Root
}

// Reach returns what a session that this client opens may read.
func (g Grant) Reach() Reach {
	if g.Root() == "" && g.MayRunCode() {
		return Reach{}
	}
	return Reach{limited: true, workspace: g.Root(), project: g.project()}
}

// MayRead returns the test for a file that the session wants to read, or nil if it may read any.
// attached reports whether the program is a process that the client neither launched nor can navigate.
func (r Reach) MayRead(attached func() bool) func(path string) bool {
	if !r.limited {
		return nil
	}
	return func(path string) bool {
		root := r.project
		if attached() {
			// What such a process loads is not the client's choice.
			root = r.workspace
		}
		return isSource(path) && root.Holds(path)
	}
}

var sourceEndings = []string{
	".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".map", ".vue", ".svelte", ".astro", ".mdx", ".marko",
	".coffee", ".civet", ".res", ".elm", ".gjs", ".gts", ".html", ".htm",
}

// isSource tells code from the files that hold a project's secrets, such as .env and *.json.
func isSource(path string) bool {
	path = realpath.OrSame(path)
	if ending := filepath.Ext(path); ending != "" {
		return slices.Contains(sourceEndings, strings.ToLower(ending))
	}
	// A script such as bin/www has no ending.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, err = file.ReadAt(start, 0)
	return err == nil && string(start) == "#!"
}
