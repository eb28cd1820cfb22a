package launch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/protocol"
)

// denoHold, in NODE_OPTIONS, holds each Deno with its inspector on a free port. No preload could, since
// that has only the program's permissions. Deno reads the first two words, and Node takes the rest as undoing them.
const denoHold = "--inspect-brk=127.0.0.1:0 --inspect-publish-uid=http " +
	"--no-inspect-brk --no-inspect --inspect-port=9229 --inspect-publish-uid stderr,http"

// denoOption takes the place of preloadOption for a command that may run Deno, which passes over a --require with "=".
func denoOption(dir string) string {
	return strings.Replace(preloadOption(dir), " ", "=", 1) + " " + denoHold
}

// isDenoProject is for commands that do not name Deno, such as a shell script.
func isDenoProject(dir string) bool {
	return isFile(filepath.Join(dir, "deno.json")) || isFile(filepath.Join(dir, "deno.jsonc"))
}

const unheldDeno = "Deno ran without a debugger, since the command that started it does not name it. " +
	"Launch deno itself, or launch from the folder that has deno.json"

var denoName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^deno(?:\.exe)?(?: \(deleted\))?$`) })

// RunsDeno reports whether a process's executable is Deno.
func RunsDeno(ctx context.Context, pid int) bool {
	executable, _ := processOf(pid).ExeWithContext(ctx)
	return denoName().MatchString(filepath.Base(executable))
}

var inspectFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^--inspect(?:-brk|-wait)?(?:=|$)`) })

// DenoFlag returns the flag that had a Deno process open its inspector as it started, or "".
func DenoFlag(ctx context.Context, pid int) string {
	args, _ := processOf(pid).CmdlineSliceWithContext(ctx)
	if len(args) > 1 && args[1] == "task" {
		return ""
	}
	// Its own arguments go before NODE_OPTIONS.
	flags := slices.Concat(args, strings.Fields(environmentOf(ctx, pid).get("NODE_OPTIONS")))
	if at := slices.IndexFunc(flags, inspectFlag().MatchString); at >= 0 {
		return flags[at]
	}
	return ""
}

// denoInspectors returns the socket that may be a Deno process's inspector. One that a flag
// asks for opens before the program can open any, and a signal opens it on the default port.
func denoInspectors(ctx context.Context, pid int) ([]listener, error) {
	port := configuredPort([]string{DenoFlag(ctx, pid)})
	all, err := listeners(ctx, pid)
	all = slices.DeleteFunc(all, func(l listener) bool { return port != 0 && l.port != port })
	slices.SortFunc(all, func(a, b listener) int { return cmp.Compare(a.fd, b.fd) })
	return all[:min(len(all), 1)], err
}

// DenoPort returns where a Deno process listens for the debugger that a flag asks for. Its Port is 0 until it does.
func DenoPort(ctx context.Context, pid int) (Endpoint, error) {
	if DenoFlag(ctx, pid) != "" {
		all, err := denoInspectors(ctx, pid)
		for _, socket := range all {
			return Endpoint{Host: socket.host, Port: socket.port}, nil
		}
		return Endpoint{}, err
	}
	return Endpoint{}, nil
}

func describeDeno(ctx context.Context, pid int) protocol.Process {
	p := describePorts(ctx, pid, "deno")
	likely, err := denoInspectors(ctx, pid)
	if err != nil {
		p.PortsError = err.Error()
	}
	for _, socket := range likely {
		p.InspectorPort, p.Ports = socket.port, slices.DeleteFunc(p.Ports, func(port int) bool { return port == socket.port })
	}
	return p
}

// DenoCache returns the folder in which a Deno process keeps what it has transpiled.
func DenoCache(ctx context.Context, pid int) string {
	env := environmentOf(ctx, pid)
	if dir := env.get("DENO_DIR"); dir != "" {
		return under(ProcessDir(pid), dir)
	}
	usual, _ := os.UserCacheDir()
	return filepath.Join(cmp.Or(env.get("XDG_CACHE_HOME"), usual), "deno")
}

// checkDenoCanOpen refuses to send a signal that cannot open the inspector.
func checkDenoCanOpen(ctx context.Context, pid int) error {
	if os.PathSeparator == '\\' {
		return protocol.Errorf(protocol.CodeAttachFailed, "on Windows, Deno cannot be asked to open its inspector. %s", withoutSignal)
	}
	if holder, held, err := portHolder(ctx, defaultInspectorPort); err != nil {
		return unseen(pid, err)
	} else if held {
		return protocol.Errorf(protocol.CodeAttachFailed, "Deno can open its inspector only on port %d, which %s holds, so process %d was left alone. Free that port, or restart the program with --inspect=127.0.0.1:0.",
			defaultInspectorPort, nameHolder(ctx, holder), pid)
	}
	return nil
}

// isDenoBanner picks out what Deno prints as a debugger comes and goes.
func isDenoBanner(line string) bool {
	return strings.HasPrefix(line, "Debugger session ") || strings.HasPrefix(line, "Waiting")
}
