// Package script holds the part of probes that runs in a debuggee. It is an
// extension of the helper, since Chrome lets nothing be installed while it holds a script.
package script

import _ "embed" // For the scripts.

var (
	//go:embed probes.js
	probesSource string
	//go:embed watches.js
	watchesSource string
	//go:embed standins.js
	standInsSource string
	//go:embed guards.js
	guardsSource string
	//go:embed layouts.js
	layoutsSource string
)

// Extension returns the source that gives the helper its member probes, a function that makes them at first need.
func Extension() string {
	return "function(kit){'use strict';\n" + probesSource + watchesSource + standInsSource + guardsSource + layoutsSource + "\nreturn extendWithProbes(kit)}"
}
