package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/protocol"
	"stepgate/internal/batch"
	"stepgate/internal/realpath"
)

// environment is a list of NAME=value entries.
type environment []string

func hasName(entry, name string) bool {
	own, _, _ := strings.Cut(entry, "=")
	return own == name || runtime.GOOS == "windows" && strings.EqualFold(own, name)
}

func (e environment) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if hasName(entry, name) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

func (e environment) without(name string) environment {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return hasName(entry, name) })
}

func (e environment) with(name, value string) environment {
	return append(e.without(name), name+"="+value)
}

// changed applies changes, in which nil removes a variable.
func (e environment) changed(changes map[string]*string) environment {
	for name, value := range changes {
		if value == nil {
			e = e.without(name)
		} else {
			e = e.with(name, *value)
		}
	}
	return e
}

// markVariable lists the launches that a process belongs to, outermost first.
const markVariable = "STEPGATE_LAUNCH"

// marked makes a process and its descendants recognisable as part of the launch that owns dir.
func (e environment) marked(dir string) environment {
	return e.with(markVariable, strings.TrimSpace(e.get(markVariable)+" "+filepath.Base(dir)))
}

var outerBootloader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`--require[ =](?:"[^"]*|[^"\s]*)` + scratchPattern + `[/\\]+` + regexp.QuoteMeta(bootloaderFile) + `"? ?(?:` + regexp.QuoteMeta(denoHold) + ` ?)?`)
})

// preloadOption returns the words of NODE_OPTIONS that load the bootloader in dir.
func preloadOption(dir string) string {
	return `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, bootloaderFile)) + `"`
}

// preloading puts an option, which may be empty, ahead of the user's NODE_OPTIONS.
// The bootloader of a stepgate which launched us is taken out: a process can be
// held by one debugger only.
func (e environment) preloading(option string) environment {
	given := e.get("NODE_OPTIONS")
	options := outerBootloader().ReplaceAllString(given, "")
	if option != "" {
		options = strings.TrimSpace(option + " " + options)
	}
	if options == given {
		return e
	}
	return e.with("NODE_OPTIONS", options)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// workingDir returns dir as an absolute path, or ours if it is empty.
func workingDir(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if info, statErr := os.Stat(absolute); err != nil || statErr != nil || !info.IsDir() {
		return "", protocol.Errorf(protocol.CodeNotFound, "the working folder %q does not exist or is not a folder. Check cwd.", dir)
	}
	if runtime.GOOS == "windows" {
		// Elsewhere a program is told its real folder. Here it would keep c: or PROGRA~1, and load modules under two names.
		return realpath.OrSame(absolute), nil
	}
	return absolute, nil
}

// nodeCommand prepares a program's first process, for the launch that owns scratchDir.
func nodeCommand(executable string, args []string, dir string, env environment, scratchDir string, post func(letter)) (*exec.Cmd, error) {
	path, err := findExecutable(executable, dir, env.get("PATH"))
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir = dir
	preload := ""
	command := strings.Join(append([]string{filepath.Base(path)}, args...), " ")
	name := otherRuntimeIn(command)
	if name != "" {
		post(letter{Runtime: name})
	}
	switch {
	case !isFile(filepath.Join(scratchDir, bootloaderFile)):
	case deniesInspector(command, env.get("NODE_OPTIONS")):
		post(letter{Restricted: command})
	case name == "deno" || isDenoProject(dir):
		post(letter{Runtime: "deno"})
		preload = denoOption(scratchDir)
	default:
		preload = preloadOption(scratchDir)
	}
	cmd.Env = env.with("PWD", dir).marked(scratchDir).preloading(preload)
	if err := batch.Prepare(cmd); err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "cannot start %s: %v.", path, err)
	}
	return cmd, nil
}

// findExecutable looks a command up as an npm script would: a project's own
// version of a tool goes before one on PATH.
func findExecutable(name, dir, searchPath string) (string, error) {
	if name == "" {
		name = "node"
	}
	if filepath.Base(name) != name {
		path, err := exec.LookPath(under(dir, name))
		switch {
		case err == nil:
			return path, nil
		case isFile(under(dir, name)):
			return "", protocol.Errorf(protocol.CodeLaunchFailed, "%s is not executable. Make it so, or launch it as a script.", under(dir, name))
		}
		return "", protocol.Errorf(protocol.CodeNotFound, "there is no program at %s. Check the command and cwd.", under(dir, name))
	}
	var folders []string
	for at, below := dir, ""; at != below; at, below = filepath.Dir(at), at {
		folders = append(folders, filepath.Join(at, "node_modules", ".bin"))
	}
	for _, folder := range append(folders, filepath.SplitList(searchPath)...) {
		if path, err := exec.LookPath(filepath.Join(under(dir, folder), name)); err == nil {
			return path, nil
		}
	}
	next := "Install it, or give its full path."
	switch {
	case name == "node":
		next = "Install Node.js 20 or later, or give its full path."
	case strings.Contains(name, " "):
		next = "Give the program's name alone, and the rest in args."
	}
	return "", protocol.Errorf(protocol.CodeNotFound, "%q is not on PATH, nor in node_modules/.bin of %s or a folder above it. %s", name, dir, next)
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func startError(cmd *exec.Cmd, err error) error {
	return protocol.Errorf(protocol.CodeLaunchFailed, "cannot start %s: %v. Check that it runs from a terminal with these arguments.", cmd.Path, err)
}
