// Package launch starts, finds and ends Node programs and browsers.
//
// Every Node process of a launched program loads the bootloader in boot, which opens
// its inspector, announces it and waits to be let go. What was launched is a
// tree: Stop ends all of it, and so does a watchdog if this process is killed.
//
// Failures are *protocol.Error values that name the cause and the next step.
package launch

import "os"

// The first argument of this executable when it runs as one of its own helpers.
const (
	watchdogFlag = "--stepgate-watchdog"
	terminalFlag = "--stepgate-terminal"
)

// RunHelperProcess must come first in main and in TestMain. It returns at once,
// unless this process was started as a watchdog or as the wrapper of a command
// in an editor's terminal. Then it does that job and exits.
func RunHelperProcess() {
	switch args := os.Args; {
	case len(args) == 3 && args[1] == watchdogFlag:
		runWatchdog(args[2])
		os.Exit(0)
	case len(args) >= 4 && args[1] == terminalFlag:
		os.Exit(runWrapper(args[2], args[3], args[4:]))
	}
}
