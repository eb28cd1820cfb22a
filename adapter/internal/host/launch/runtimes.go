package launch

import (
	"context"
	"path/filepath"
	"regexp"
	"sync"
)

// otherRuntimePattern matches a command line that runs a JavaScript runtime other than Node, itself or
// through a shell, and gives its name. The bootloader uses it too, as a JavaScript pattern.
const otherRuntimePattern = `^(?:(?:\S*[/\\])?(?:(?:ba|da|z)?sh|cmd)(?:\.exe)? (?:.*?(?:[;&|(]|[-/]c ))\s*["']?)?` +
	`(?:(?:exec|env|\w+=\S*) +)*(?:\S*[/\\])?(bun|deno|workerd)x?(?:\.exe|\.cmd)?["']?(?:\s*$| +(?:[^-\s]|-[^-vV]|--[^v]))`

var otherRuntimeCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(otherRuntimePattern) })

// runtimeTitles has the names that otherRuntimePattern gives, as their makers write them.
var runtimeTitles = map[string]string{"bun": "Bun", "deno": "Deno", "workerd": "workerd"}

// RunsWorkerd reports whether a process's executable is workerd.
func RunsWorkerd(ctx context.Context, pid int) bool {
	executable, _ := processOf(pid).ExeWithContext(ctx)
	return otherRuntimeIn(filepath.Base(executable)) == "workerd"
}

// otherRuntimeIn returns the runtime that a command line runs, or "".
func otherRuntimeIn(command string) string {
	if match := otherRuntimeCommand().FindStringSubmatch(command); match != nil {
		return match[1]
	}
	return ""
}

func (l *lobby) sawRuntime(name string) {
	l.otherRuntime.CompareAndSwap(nil, &name)
	if name == "deno" {
		l.expectsDeno.Store(true)
	}
	if all := l.sighted.Load(); all != nil && (*all)[runtimeTitles[name]] != nil {
		(*all)[runtimeTitles[name]](l.tree.members)
	}
}

// otherRuntime returns the first such runtime that the program was seen to start, or "".
// Only the process table shows one that a shell script has started, and only while it runs.
func (p *Program) otherRuntime() string {
	if p.lobby.otherRuntime.Load() == nil && p.lobby.open.Err() == nil {
		for _, pid := range p.tree.members() {
			executable, _ := processOf(pid).Exe()
			if name := otherRuntimeIn(filepath.Base(executable)); name != "" {
				p.lobby.receive(letter{Runtime: name})
			}
		}
	}
	if name := p.lobby.otherRuntime.Load(); name != nil {
		return runtimeTitles[*name]
	}
	return ""
}
