package launch

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// restrictedPattern matches a command line on which Node, and not a script, gets the flag
// that turns the permission model on. The bootloader uses it too, as a JavaScript pattern.
const restrictedPattern = `\bnode(?:js|\.exe)?["']?` +
	`(?: +(?:(?:-r|-C|--require|--import|--loader|--conditions|--env-file|--allow-fs-read|--allow-fs-write) +\S+|["']?-\S+))*` +
	` +["']?--(?:experimental-)?permission(?:["'\s]|$)`

var restrictedCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(restrictedPattern) })

// deniesInspector reports whether Node will refuse to open an inspector. Such a command
// gets no bootloader, since some versions would die of a preload that they may not read.
func deniesInspector(command, nodeOptions string) bool {
	flags := command + "\nnode " + nodeOptions
	return strings.Contains(flags, "permission") && !strings.Contains(flags, "--allow-inspector") && restrictedCommand().MatchString(flags)
}

func explainRestricted(command string) string {
	if runes := []rune(command); len(runes) > maxCommandRunes {
		command = string(runes[:maxCommandRunes]) + "…"
	}
	return fmt.Sprintf("%q ran without a debugger, because Node's permission model denies the inspector. "+
		"Add --allow-inspector, which needs Node 24.12 or later, or leave the permission flags out", command)
}
