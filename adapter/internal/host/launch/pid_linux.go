package launch

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// startupLoops counts the event loops that Node creates before anything else:
// those of tracing and of V8's delayed tasks, and the main one.
const startupLoops = 3

var (
	caughtSignals  = regexp.MustCompile(`(?m)^SigCgt:\s*([0-9a-f]+)`)
	pendingSignals = regexp.MustCompile(`(?m)^ShdPnd:\s*([0-9a-f]+)`)
	eventCount     = regexp.MustCompile(`(?m)^eventfd-count:\s*([0-9a-f]+)`)
	watchedFD      = regexp.MustCompile(`(?m)^tfd:\s*(\d+)`)
)

func catchesSignal(pid int, signal syscall.Signal) bool { return inMask(pid, caughtSignals, signal) }

func inMask(pid int, field *regexp.Regexp, signal syscall.Signal) bool {
	match := field.FindSubmatch(readProc(pid, "status"))
	if match == nil {
		return false
	}
	mask, _ := strconv.ParseUint(string(match[1]), 16, 64)
	return mask&(1<<(signal-1)) != 0
}

// wakeUpIsPending reports whether a Node process may have yet to act on SIGUSR1. Node's own
// handler wakes the event loop through an eventfd, whose count stays up while the loop is blocked.
func wakeUpIsPending(pid int) (pending, known bool) {
	if inMask(pid, pendingSignals, syscall.SIGUSR1) {
		return true, true
	}
	for _, fd := range numberedEntries(procPath(pid, "fd")) {
		if kindOf(pid, fd) != "anon_inode:[eventfd]" {
			continue
		}
		if match := eventCount.FindSubmatch(readProc(pid, "fdinfo/"+strconv.Itoa(fd))); match != nil {
			pending, known = pending || string(match[1]) != "0", true
		}
	}
	return pending, known
}

// networkOf names a process's network namespace, or is empty if that is not known.
func networkOf(pid int) string {
	name, _ := os.Readlink(procPath(pid, "ns/net"))
	return name
}

// offMainLoop returns the sockets that a Node process watches from event
// loops created after its main one. The inspector has such a loop, so its socket
// is told from the program's servers, those in workers aside, without touching
// any. ok is false where the kernel does not show what a loop watches.
func offMainLoop(pid int) (fds []int, ok bool) {
	open := numberedEntries(procPath(pid, "fd"))
	slices.Sort(open)
	loops := 0
	for _, fd := range open {
		if kindOf(pid, fd) != "anon_inode:[eventpoll]" {
			continue
		}
		loops++
		for _, match := range watchedFD.FindAllSubmatch(readProc(pid, "fdinfo/"+strconv.Itoa(fd)), -1) {
			ok = true
			if watched, err := strconv.Atoi(string(match[1])); err == nil && loops > startupLoops && strings.HasPrefix(kindOf(pid, watched), "socket:") {
				fds = append(fds, watched)
			}
		}
	}
	return fds, ok
}

// kindOf returns what the kernel calls a process's descriptor, such as "socket:[1234]".
func kindOf(pid, fd int) string {
	kind, _ := os.Readlink(procPath(pid, "fd/"+strconv.Itoa(fd)))
	return kind
}
