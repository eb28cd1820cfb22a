// Package batch starts programs that may be Windows batch files, as npm, npx and
// all of node_modules/.bin are there. Windows hands such a file's command line to
// cmd.exe, for which os/exec does not quote: an argument "a|b" would run b.
package batch

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
)

// maxLine is the longest command line that cmd.exe takes, in UTF-16 code units.
const maxLine = 8191

// Is reports whether Windows runs a file through cmd.exe. It ignores dots and spaces at the end of a name.
func Is(path string) bool {
	name := strings.ToLower(strings.TrimRight(path, ". "))
	return strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
}

// CommandLine returns the line on which cmd.exe runs a batch file, such that a
// program to which the file passes %* gets exactly these arguments. A line with a "%" needs percentVariable.
func CommandLine(path string, args []string) (string, error) {
	words := []string{quote(path)}
	for i, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", fmt.Errorf("argument %d holds a line break, which a batch file cannot be given; put that text in a file, or run the program's script with node", i+1)
		}
		if !isPlain(arg) {
			arg = quote(arg)
		}
		words = append(words, arg)
	}
	// /d skips the registry's AutoRun, /e:on allows the syntax that batch files count on, /v:off makes "!" plain, and /s takes off the outer quotes only.
	line := `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	if len(utf16.Encode([]rune(line))) > maxLine {
		return "", errors.New("the arguments are longer than the 8,191 characters that a batch file can be given; shorten them, or run the program's script with node")
	}
	return line, nil
}

// isPlain is true of a word that needs no quotes. A file that tests its %1 would see them.
func isPlain(arg string) bool {
	return arg != "" && strings.Trim(arg, `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./\:@+`) == ""
}

// percentVariable holds a percent sign. No quotes stop cmd.exe from expanding %NAME%, but it does not look again at what a name gave.
const percentVariable = "STEPGATE_PERCENT"

// quote satisfies two readers. To cmd.exe, a doubled quote leaves everything inside quotes, where
// it takes no character for syntax. To the program it is one quote, before which backslashes count half.
func quote(word string) string {
	quoted, backslashes := []byte{'"'}, 0
	for _, c := range []byte(word) {
		switch c {
		case '"':
			quoted = append(quoted, strings.Repeat(`\`, backslashes)+`""`...)
		case '%':
			quoted = append(quoted, "%"+percentVariable+"%"...)
		default:
			quoted = append(quoted, c)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	return string(quoted) + strings.Repeat(`\`, backslashes) + `"`
}
