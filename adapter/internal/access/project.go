package access

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"

	"stepgate/adapter/internal/confine"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
	"stepgate/internal/realpath"
)

// HoldsHome reports whether a folder is the user's home folder, or one above it.
func HoldsHome(dir string) bool {
	home, err := os.UserHomeDir()
	if err != nil {
		// Some clients pass on no variable but PATH.
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	home = realpath.OrSame(home)
	// Comparing files, and not names, sees through links and letter case.
	info, err := os.Stat(dir)
	for at, below := home, ""; err == nil && filepath.IsAbs(at) && at != below; at, below = filepath.Dir(at), at {
		if other, err := os.Stat(at); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return filepath.Dir(dir) == dir
}

func errNoProject(next string) error {
	return protocol.Errorf(protocol.CodeMissingArg, "stepgate was started in the home folder or above it, and was told of no project; %s. The user can also name one with --project", next)
}

func (g Grant) lacksProject() bool { return g.Root() == "" && g.Project != nil && g.Project() == "" }

// SourceDir is WorkingDir for a request that starts no program in that folder. It is "" if there is no cwd and no project.
func (g Grant) SourceDir(cwd string) (string, error) {
	if cwd == "" && g.lacksProject() {
		return "", nil
	}
	return g.WorkingDir(cwd)
}

// ScriptDir is WorkingDir for a launch, in which an absolute script stands in for a
// project that is not known: the folder is then that of its package, or its own.
func (g Grant) ScriptDir(cwd, script string) (string, error) {
	if cwd != "" || !filepath.IsAbs(script) || !g.lacksProject() {
		return g.WorkingDir(cwd)
	}
	for dir := filepath.Dir(script); !HoldsHome(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
			return dir, nil
		}
	}
	return g.WorkingDir(filepath.Dir(script))
}

// anchor makes a path absolute that belongs to no session.
func (g Grant) anchor(path string) (string, error) {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case g.lacksProject():
		return "", errNoProject("give an absolute path")
	}
	dir, err := g.WorkingDir("")
	return filepath.Join(dir, path), err
}

// anchorBrowser starts a browser's relative paths at the project, which need not be our working folder.
func (g Grant) anchorBrowser(spec *launch.ChromeSpec) (err error) {
	if spec.UserDataDir != "" {
		spec.UserDataDir, err = g.anchor(spec.UserDataDir)
	}
	if err == nil && spec.Executable != "" && filepath.Base(spec.Executable) != spec.Executable {
		spec.Executable, err = g.anchor(spec.Executable)
	}
	return err
}

// project returns the folder in which a client that may not run code can read source files.
// It cannot be the session's cwd, which that client chooses.
func (g Grant) project() confine.Root {
	if g.Root() != "" {
		return g.Root()
	}
	var dir string
	if g.Project != nil {
		dir = g.Project()
	} else if own, err := os.Getwd(); err == nil && !HoldsHome(own) {
		dir = own
	}
	if dir != "" {
		dir, _ = realpath.Of(dir) // A folder that has gone holds nothing.
	}
	return confine.Root(cmp.Or(dir, os.DevNull))
}
