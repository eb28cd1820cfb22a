package launch

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/process"

	"stepgate/adapter/protocol"
)

const (
	// defaultInspectorPort is where Node opens its inspector unless told otherwise.
	defaultInspectorPort = 9229
	// maxCommandRunes keeps one long command line, such as an inline script, from filling a list.
	maxCommandRunes = 500
)

// nodeName matches the name of Node's executable, also with a version or after
// an upgrade has replaced it. A process's own name says nothing: programs change it.
var nodeName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^node(?:js)?(?:[-_]?v?[\d.]+)?(?:\.exe)?(?: \(deleted\))?$`)
})

func processOf(pid int) *process.Process {
	return &process.Process{Pid: int32(pid)}
}

// ProcessDir returns a process's working folder, or "" if that cannot be read.
func ProcessDir(pid int) string {
	dir, err := processOf(pid).Cwd()
	if err != nil || dir == "" {
		return ""
	}
	// Windows ends it with a separator.
	return filepath.Clean(dir)
}

// Processes lists this user's JavaScript processes, by PID. It sends nothing to any of them.
func Processes(ctx context.Context) ([]protocol.Process, error) {
	pids, err := process.PidsWithContext(ctx)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeRuntime, "cannot read the list of processes: %v. Attach by port instead.", err)
	}
	slices.Sort(pids)
	list := []protocol.Process{}
	for _, pid := range pids {
		switch {
		case IsNode(ctx, int(pid)) && isOwn(ctx, int(pid)) && !isOurLauncher(ctx, int(pid)):
			list = append(list, describe(ctx, int(pid)))
		case RunsBun(ctx, int(pid)) && isOwn(ctx, int(pid)):
			list = append(list, describePorts(ctx, int(pid), "bun"))
		case RunsWorkerd(ctx, int(pid)) && isOwn(ctx, int(pid)):
			list = append(list, describePorts(ctx, int(pid), "workerd"))
		case RunsDeno(ctx, int(pid)) && isOwn(ctx, int(pid)):
			list = append(list, describeDeno(ctx, int(pid)))
		}
	}
	return list, nil
}

// IsAlive reports whether a process exists and has not ended.
func IsAlive(pid int) bool { return isAlive(pid) }

// StartOf orders processes by their start, in a unit of the system's. It is 0 for one that has ended or is hidden from us.
func StartOf(pid int) uint64 { return startOf(pid) }

// IsNode reports whether a process runs Node's executable.
func IsNode(ctx context.Context, pid int) bool {
	executable, _ := processOf(pid).ExeWithContext(ctx)
	return nodeName().MatchString(filepath.Base(executable))
}

// isOurLauncher reports whether a Node process is the npm package's, which only waits for a stepgate.
func isOurLauncher(ctx context.Context, pid int) bool {
	args, _ := processOf(pid).CmdlineSliceWithContext(ctx)
	return len(args) > 1 && strings.TrimSuffix(filepath.Base(args[1]), ".cjs") == "stepgate"
}

func describe(ctx context.Context, pid int) protocol.Process {
	p := describePorts(ctx, pid, "")
	configured := configuredPort(nodeFlags(ctx, pid))
	_, byLoop := offMainLoop(pid)
	likely, err := likelyInspectors(ctx, pid)
	if err != nil {
		p.PortsError = err.Error()
	}
	for _, socket := range likely {
		// inspector.open() can take any port, and binds to loopback as few servers in workers do.
		if socket.port == configured || byLoop && socket.loopback && p.InspectorPort == 0 {
			p.InspectorPort = socket.port
		}
	}
	p.Ports = slices.DeleteFunc(p.Ports, func(port int) bool { return port == p.InspectorPort })
	return p
}

func commandOf(ctx context.Context, pid int) string {
	command, _ := processOf(pid).CmdlineWithContext(ctx)
	if runes := []rune(command); len(runes) > maxCommandRunes {
		return string(runes[:maxCommandRunes]) + "…"
	}
	return strings.TrimSpace(command)
}

// nodeFlags returns the words of a process's NODE_OPTIONS and then its arguments.
func nodeFlags(ctx context.Context, pid int) []string {
	args, _ := processOf(pid).CmdlineSliceWithContext(ctx)
	return append(strings.Fields(environmentOf(ctx, pid).get("NODE_OPTIONS")), args...)
}

var portFlag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^--(?:inspect(?:-brk|-wait|-port)?|debug-port)=(?:\S*:)?(\d+)$`)
})

// configuredPort returns the inspector port that a process's flags ask for. Zero means a free one.
func configuredPort(flags []string) int {
	port := defaultInspectorPort
	for i, flag := range flags {
		if (flag == "--inspect-port" || flag == "--debug-port") && i+1 < len(flags) {
			flag += "=" + flags[i+1]
		}
		if match := portFlag().FindStringSubmatch(flag); match != nil {
			port, _ = strconv.Atoi(match[1])
		}
	}
	return port
}

func sharesNetwork(pid int) bool {
	ours, theirs := networkOf(os.Getpid()), networkOf(pid)
	return ours == "" || theirs == "" || ours == theirs
}
