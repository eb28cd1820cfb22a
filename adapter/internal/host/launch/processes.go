package launch

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	psnet "github.com/shirou/gopsutil/v4/net"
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
	dir, _ := processOf(pid).Cwd()
	return dir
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
	p := protocol.Process{PID: pid, Command: commandOf(ctx, pid), Cwd: ProcessDir(pid), Ports: []int{}}
	configured := configuredPort(nodeFlags(ctx, p.PID))
	_, byLoop := offMainLoop(p.PID)
	for _, socket := range likelyInspectors(ctx, p.PID) {
		// inspector.open() can take any port, and binds to loopback as few servers in workers do.
		if socket.port == configured || byLoop && socket.loopback && p.InspectorPort == 0 {
			p.InspectorPort = socket.port
		}
	}
	for _, socket := range listeners(ctx, p.PID) {
		if socket.port != p.InspectorPort {
			p.Ports = append(p.Ports, socket.port)
		}
	}
	slices.Sort(p.Ports)
	p.Ports = slices.Compact(p.Ports)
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

// listener is a listening TCP socket.
type listener struct {
	// host is an address at which it can be reached.
	host     string
	port, fd int
	// loopback says that it is bound to nothing else.
	loopback bool
}

func sockets(ctx context.Context, pid int) []psnet.ConnectionStat {
	all, _ := psnet.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", processOf(pid).Pid)
	return all
}

func listeners(ctx context.Context, pid int) []listener {
	var found []listener
	for _, socket := range sockets(ctx, pid) {
		if socket.Status == "LISTEN" {
			found = append(found, listener{
				host: reachableHost(socket.Laddr.IP), port: int(socket.Laddr.Port), fd: int(socket.Fd),
				loopback: net.ParseIP(socket.Laddr.IP).IsLoopback(),
			})
		}
	}
	return found
}

func listensOn(ctx context.Context, pid, port int) bool {
	return slices.ContainsFunc(listeners(ctx, pid), func(l listener) bool { return l.port == port })
}

// Connections counts who is connected to a port of a process. known is false
// if the process is not seen to listen there, as when it is in a container.
func Connections(ctx context.Context, pid, port int) (count int, known bool) {
	for _, socket := range sockets(ctx, pid) {
		if int(socket.Laddr.Port) != port {
			continue
		}
		known = known || socket.Status == "LISTEN"
		if socket.Status == "ESTABLISHED" {
			count++
		}
	}
	return count, known
}

// hasConnection reports whether somebody is connected to a process's port.
func hasConnection(ctx context.Context, pid, port int) bool {
	count, _ := Connections(ctx, pid, port)
	return count > 0
}

// portHolder finds who listens on a port. pid is zero if that process is hidden from us.
func portHolder(ctx context.Context, port int) (pid int, held bool) {
	all, _ := psnet.ConnectionsWithoutUidsWithContext(ctx, "tcp")
	for _, socket := range all {
		if socket.Status == "LISTEN" && int(socket.Laddr.Port) == port {
			return int(socket.Pid), true
		}
	}
	return 0, false
}

func sharesNetwork(pid int) bool {
	ours, theirs := networkOf(os.Getpid()), networkOf(pid)
	return ours == "" || theirs == "" || ours == theirs
}
