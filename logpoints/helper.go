// Package logpoints reads values out of running JavaScript without pausing it.
//
// A [Template] names expressions. [Condition] turns them into a V8 breakpoint
// condition, which hands their values to the helper that [Helper] installs. The
// helper sends a payload through a CDP binding, and [Decode] reads it. The
// package does no I/O.
package logpoints

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
)

//go:embed helper/*.js helper/frameworks/*.js
var helperFiles embed.FS

// helperSource returns the helper's declarations, and the names of the functions that know a framework each.
var helperSource = sync.OnceValues(func() (declarations, frameworks string) {
	// None of these calls can fail on an embedded folder and a constant pattern.
	core, _ := fs.Glob(helperFiles, "helper/*.js")
	frameworkFiles, _ := fs.Glob(helperFiles, "helper/frameworks/*.js")
	var all strings.Builder
	for _, name := range append(core, frameworkFiles...) {
		source, _ := helperFiles.ReadFile(name)
		all.WriteString(compact(string(source)))
	}
	for _, name := range frameworkFiles {
		frameworks += strings.TrimSuffix(path.Base(name), ".js") + "Shapes,"
	}
	return all.String(), frameworks
})

// Helper returns the script that installs the helper in one execution context,
// as the non-enumerable global of that name. The binding must have been added
// first; the script captures and deletes it.
//
// Evaluate it with includeCommandLineAPI, through which it reaches Node's test
// for proxies. Its result says whether it found one: without, reading a proxy
// runs its traps if the program has frozen Error.
//
// Each extension is the source of one function, without template literals that
// span lines. It is called with the helper's kit (see helper/install.js), and
// returns further members for the helper.
func Helper(global, binding string, extensions ...string) string {
	functions := make([]string, len(extensions))
	for i, source := range extensions {
		functions[i] = compact(source)
	}
	declarations, frameworks := helperSource()
	return fmt.Sprintf(`(function(){"use strict";%sreturn(a,b,c,d,e)=>installHelper(a,b,c,d,e,[%s])})()(this,%s,%s,typeof require=="function"?require:null,[%s])`,
		declarations, frameworks, literal(global), literal(binding), strings.Join(functions, ","))
}

// compact drops indentation and the comments that start a line. They are half
// of the text, which the runtime must decode and hash before the first stop.
func compact(source string) string {
	var kept strings.Builder
	inComment := false
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if inComment || strings.HasPrefix(line, "/*") {
			var closed bool
			_, line, closed = strings.Cut(line, "*/")
			inComment = !closed
		}
		if line != "" && !strings.HasPrefix(line, "//") {
			kept.WriteString(line)
			kept.WriteByte('\n')
		}
	}
	return asciiOnly.Replace(kept.String())
}

// asciiOnly escapes the helper's other characters, all of which stand in
// strings. One of them would make V8 hold the whole script at two bytes a character.
var asciiOnly = strings.NewReplacer("…", `\u2026`, "ƒ", `\u0192`)

// literal writes text as a JavaScript string.
func literal(text string) string {
	quoted, _ := json.Marshal(text) //nolint:errchkjson // A string always encodes.
	return string(quoted)
}
