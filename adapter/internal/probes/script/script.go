// Package script holds the part of probes that runs in a debuggee. It is an
// extension of the helper, since Chrome lets nothing be installed while it holds a script.
package script

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.js
var files embed.FS

// Extension returns the source that gives the helper its member probes, a function that makes them at first need.
func Extension() string {
	var source strings.Builder
	names, _ := fs.Glob(files, "*.js") // The pattern is valid, and embedded files can be read.
	for _, name := range names {
		text, _ := files.ReadFile(name)
		source.Write(text)
	}
	return "function(kit){'use strict';\n" + source.String() + "\nreturn extendWithProbes(kit)}"
}
