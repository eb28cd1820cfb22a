package deno

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	processes "github.com/shirou/gopsutil/v4/process"

	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/protocol"
)

// A held Deno waits only once its modules are compiled, which is too late to change them. But it waits before
// a preload too. So a launch that rewrites texts gets one that does nothing, and needs no permission.

// preloadCode also runs in the Node processes of the tree.
const preloadCode = "delete require.cache[__filename];\n"

// addPreload does so for a launch that needs it, and reports whether it has.
func addPreload(l guest.Launch) (bool, error) {
	if !needsPreload(l) {
		return false, nil
	}
	path := filepath.Join(l.Dir, "deno.cjs")
	// A child that runs as another user must be able to read it.
	if err := errors.Join(os.WriteFile(path, []byte(preloadCode), 0o600), os.Chmod(path, 0o644)); err != nil {
		return false, protocol.Errorf(protocol.CodeLaunchFailed, "cannot write temporary files: %v. Set TMPDIR to a folder that can be written.", err)
	}
	options := os.Getenv("NODE_OPTIONS")
	if given, changed := l.Spec.Env["NODE_OPTIONS"]; changed {
		if options = ""; given != nil {
			options = *given
		}
	}
	l.Spec.Env["NODE_OPTIONS"] = new(strings.TrimSpace(`--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `" ` + options))
	return true, nil
}

func needsPreload(l guest.Launch) bool {
	mentioned := func(pattern string, files ...string) bool {
		return slices.ContainsFunc(files, func(name string) bool {
			text, err := os.ReadFile(filepath.Join(l.Spec.Dir, name))
			return err == nil && regexp.MustCompile(pattern).Match(text)
		})
	}
	direct := strings.EqualFold(strings.TrimSuffix(filepath.Base(l.Spec.Executable), filepath.Ext(l.Spec.Executable)), "deno")
	args, configs := append([]string{l.Spec.Executable}, l.Spec.Args...), []string{"deno.json", "deno.jsonc", "package.json"}
	// After a preload, `deno run --check` checks no types. And `deno compile` would put it into what it builds.
	const disturbed = `deno\s+(?:compile|(?:run|serve)\b[^"]*--check)`
	task := ""
	if at := slices.Index(args, "task"); l.Options.Pass != nil && at >= 0 && at+1 < len(args) {
		// A recording has no other way, so it is not given up for the sake of another task.
		task = `"` + regexp.QuoteMeta(args[at+1]) + `"\s*:\s*(?:\{[^}]*)?"[^"]*`
	}
	switch {
	case direct && (subcommand(args) == "compile" || checksTypes(args) || subcommand(args) == "task" && mentioned(task+disturbed, configs...)):
		return false
	case l.Options.Pass != nil:
		return direct || mentioned(``, "deno.json", "deno.jsonc") || mentioned(`[\s"&;|]deno (?:run|test|task|serve)\b`, "package.json")
	}
	return direct && l.Options.CompileProbes
}

// checksTypes reports whether Deno does so only as it loads the program. `deno test` does it before.
func checksTypes(args []string) bool {
	return hasFlag(args, "--check") && subcommand(args) != "test"
}

// planWatch decides, before a launched program is adopted, whether its texts are watched. A pass is told why not.
func (p *program) planWatch(ctx context.Context, pid int, script string, held, preloads bool) {
	args, _ := (&processes.Process{Pid: int32(pid)}).CmdlineSliceWithContext(ctx)
	why := obstacle(args, held, preloads)
	p.watched, p.runsTests = why == "", subcommand(args) == "test"
	p.waitsAgain = held && (preloads || hasFlag(args, "--preload", "--import", "--require"))
	if pass := p.options.Pass; pass != nil && pass.Refused != nil && !p.watched {
		pass.Refused(script, errors.New(why))
	}
}

// obstacle returns why the texts of the Deno with that command line must stay as they are, or "".
func obstacle(args []string, held, preloads bool) string {
	switch {
	case !held:
		return "Deno does not wait for a debugger under the program's own --inspect. Leave that out"
	case subcommand(args) == "serve":
		return "`deno serve` runs no preload, so its modules have loaded before stepgate can see them. Call Deno.serve under `deno run`, or use trace"
	case !preloads && checksTypes(args):
		return "Deno would skip --check after the preload that stepgate needs. Leave that flag out"
	case !preloads:
		return "Deno had loaded it before stepgate could see it. Launch deno itself, or launch from the folder that has deno.json"
	case hasFlag(args, "--coverage"):
		return "the program measures its own coverage"
	case hasFlag(args, "--watch-hmr", "--unstable-hmr"):
		return "Deno replaces its text under --watch-hmr. Use --watch"
	case hasFlag(args, "--frozen") && subcommand(args) != "test":
		return "Deno would ignore a failure of --frozen once its texts are watched. Leave that flag out"
	}
	return ""
}

// subcommand returns the first word after the executable that is no flag. That may be a file.
func subcommand(args []string) string {
	for i, arg := range args {
		if i > 0 && !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

func hasFlag(args []string, flags ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}
