package workerd

import (
	"context"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// wranglerScripts are the ends of the paths by which Node runs wrangler. The last does the work, and the others start it.
var wranglerScripts = []string{"/.bin/wrangler", "/bin/wrangler", "/wrangler/bin/wrangler.js", wranglerScript}

const wranglerScript = "/wrangler/wrangler-dist/cli.js"

func argumentsOf(ctx context.Context, pid int) []string {
	args, _ := (&process.Process{Pid: int32(pid)}).CmdlineSliceWithContext(ctx)
	return args
}

func parentOf(ctx context.Context, pid int) int {
	parent, _ := (&process.Process{Pid: int32(pid)}).PpidWithContext(ctx)
	return int(parent)
}

// RunsWrangler reports whether a process is one of wrangler's two in Node.
func RunsWrangler(ctx context.Context, pid int) bool {
	args := argumentsOf(ctx, pid)
	script := slices.IndexFunc(args[min(1, len(args)):], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) + 1
	return script > 0 && launch.IsNode(ctx, pid) &&
		slices.ContainsFunc(wranglerScripts, func(end string) bool { return strings.HasSuffix("/"+filepath.ToSlash(args[script]), end) })
}

// proxyPort returns the port on which a workerd with those arguments serves wrangler's inspector, or 0.
// wrangler dev runs two: one has the Workers and an inspector that is wrangler's alone, and one passes requests and debuggers on to it.
func proxyPort(args []string, ports []int) int {
	others := slices.Clone(ports)
	for _, arg := range args {
		if strings.HasPrefix(arg, "--inspector-addr") {
			return 0
		}
		if address, ok := strings.CutPrefix(arg, "--socket-addr=entry="); ok {
			_, entry, _ := net.SplitHostPort(address)
			others = slices.DeleteFunc(others, func(port int) bool { return strconv.Itoa(port) == entry })
		}
	}
	if len(others) != 1 || len(ports) != 2 {
		return 0
	}
	return others[0]
}

// MarkInspectors tells wrangler's inspector port from the others in a list of processes.
func MarkInspectors(ctx context.Context, all []protocol.Process) {
	for i, p := range all {
		if p.Runtime != Runtime.Name || !RunsWrangler(ctx, parentOf(ctx, p.PID)) {
			continue
		}
		port := proxyPort(argumentsOf(ctx, p.PID), p.Ports)
		all[i].InspectorPort, all[i].Ports = port, slices.DeleteFunc(p.Ports, func(other int) bool { return other == port })
	}
}

// InspectorPort returns that of the wrangler dev which a process of wrangler's or a workerd belongs to, or 0. It sends nothing to any.
func InspectorPort(ctx context.Context, pid int) int {
	if launch.RunsWorkerd(ctx, pid) {
		pid = parentOf(ctx, pid)
	}
	all, _ := launch.Processes(ctx)
	MarkInspectors(ctx, all)
	for _, p := range all {
		if p.Runtime != Runtime.Name || p.InspectorPort == 0 {
			continue
		}
		if wrangler := parentOf(ctx, p.PID); wrangler == pid || parentOf(ctx, wrangler) == pid && RunsWrangler(ctx, pid) {
			return p.InspectorPort
		}
	}
	return 0
}

// ErrNoInspector is the failure of an attach to a workerd for which there is no InspectorPort.
var ErrNoInspector = protocol.Errorf(protocol.CodeUnsupportedTarget,
	"workerd cannot be attached to by PID unless wrangler dev serves its inspector, and no such port was found. Attach to its inspector by port")
