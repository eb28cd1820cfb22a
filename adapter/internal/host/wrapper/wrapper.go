// Package wrapper finds the Node programs that a process such as npm, tsx watch or nodemon runs. It sends nothing to any of them.
package wrapper

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"stepgate/adapter/internal/host/launch"
)

// wrappers are the commands, some with their first argument, that leave a project's code to a child.
var wrappers = []string{
	"npm", "npx", "pnpm", "pnpx", "yarn", "corepack", "turbo", "npm-run-all", "run-s", "run-p", "concurrently", "cross-env", "dotenv", "dotenv-cli",
	"tsx", "nodemon", "ts-node-dev", "tsnd", "next dev", "nest start", "sh -c", "bash -c", "dash -c", "zsh -c", "cmd /c", "cmd /d",
}

// flagsWithValue are those of Node's flags that wrappers pass as two arguments.
var flagsWithValue = []string{"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "--conditions", "-C"}

// wraps judges a command line. A program may have replaced that with its title, as npm does.
func wraps(args []string, isNode bool) bool {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" })
	if len(args) == 1 && !strings.ContainsAny(strings.Fields(args[0] + " .")[0], `/\`) {
		args = strings.Fields(args[0])
	}
	if len(args) == 0 {
		return false
	}
	name, rest := commandName(args[0]), args[1:]
	if isNode && strings.HasPrefix(name, "node") && name != "nodemon" {
		for ; len(rest) > 0 && strings.HasPrefix(rest[0], "-"); rest = rest[1:] {
			if flag, _, _ := strings.Cut(rest[0], "="); slices.Contains([]string{"--watch", "--watch-path", "--run"}, flag) {
				return true
			} else if slices.Contains(flagsWithValue, rest[0]) && len(rest) > 1 {
				rest = rest[1:]
			}
		}
		if len(rest) == 0 {
			return false
		}
		name, rest = commandName(rest[0]), rest[1:]
	}
	return slices.Contains(wrappers, name) || len(rest) > 0 && slices.Contains(wrappers, name+" "+rest[0])
}

// IsScript reports whether a file is a wrapper's main script.
func IsScript(file string) bool { return slices.Contains(wrappers, commandName(file)) }

// commandName returns the command or the package that a file is. A project's own script keeps its ending, and so is no command.
func commandName(file string) string {
	// npm's batch files name a package's script as node_modules\.bin\..\tsx\dist\cli.mjs.
	file = path.Clean(strings.ReplaceAll(file, `\`, "/"))
	if at := strings.LastIndex(file, "node_modules/"); at >= 0 {
		if name, _, _ := strings.Cut(file[at+len("node_modules/"):], "/"); name != ".bin" && !strings.HasPrefix(name, "@") {
			return name
		}
	}
	if strings.Contains(file, "/.yarn/releases/") {
		return "yarn"
	}
	return strings.TrimSuffix(path.Base(file), ".exe")
}

// Tree follows the processes below one. It is not safe for concurrent use.
type Tree struct {
	root int32
	// parents saves asking again about each process of the machine.
	parents map[int32]int32
}

// Of returns the tree below a process, or nil if that is no wrapper.
func Of(ctx context.Context, pid int) *Tree {
	root := int32(pid)
	if int(root) != pid || pid < 1 {
		return nil
	}
	if _, wrapping := look(ctx, root); !wrapping {
		return nil
	}
	return &Tree{root: root, parents: map[int32]int32{}}
}

func look(ctx context.Context, pid int32) (isNode, wrapping bool) {
	args, _ := (&process.Process{Pid: pid}).CmdlineSliceWithContext(ctx)
	isNode = len(args) > 0 && launch.IsNode(ctx, int(pid))
	return isNode, wraps(args, isNode)
}

// Programs returns the Node processes below the root that are no wrappers, lowest id first. Their own children are
// left out: between its fork and its exec, any child of theirs looks like them, and a signal would end it.
func (t *Tree) Programs(ctx context.Context) []int {
	return t.find(ctx, func(pid int32) bool {
		isNode, wrapping := look(ctx, pid)
		return isNode && !wrapping
	})
}

// Others is Programs for the processes of Bun and Deno.
func (t *Tree) Others(ctx context.Context) []int {
	return t.find(ctx, func(pid int32) bool { return launch.RunsBun(ctx, int(pid)) || launch.RunsDeno(ctx, int(pid)) })
}

func (t *Tree) find(ctx context.Context, isProgram func(pid int32) bool) (programs []int) {
	pids, _ := process.PidsWithContext(ctx)
	slices.Sort(pids)
	maps.DeleteFunc(t.parents, func(pid, _ int32) bool { _, lives := slices.BinarySearch(pids, pid); return !lives })
	children := map[int32][]int32{}
	for _, pid := range pids {
		if _, known := t.parents[pid]; !known {
			t.parents[pid], _ = (&process.Process{Pid: pid}).PpidWithContext(ctx)
		}
		children[t.parents[pid]] = append(children[t.parents[pid]], pid)
	}
	for queue := []int32{t.root}; len(queue) > 0; queue = queue[1:] {
		below := children[queue[0]]
		// An id that was used again could close a circle.
		delete(children, queue[0])
		for _, pid := range below {
			// Windows goes on naming a parent that has ended, whose id may now be that of a younger process.
			if launch.StartOf(int(pid)) < launch.StartOf(int(queue[0])) {
				continue
			}
			if isProgram(pid) {
				programs = append(programs, int(pid))
			} else {
				queue = append(queue, pid)
			}
		}
	}
	slices.Sort(programs)
	return programs
}
