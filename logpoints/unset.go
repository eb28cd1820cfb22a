package logpoints

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

const (
	// Unavailable is the text of a variable whose declaration has not run yet.
	Unavailable = "<unavailable>"
	// UnsetSuffix ends the message of an error that an expression throws to say
	// that it is such a variable. [Decode] makes a value of that, and no error.
	UnsetSuffix = " is " + Unavailable + ": its declaration has not run yet"
)

// CheckedName returns code to stand for the name of an ES module's import or export. If its
// declaration has not run, the code throws a ReferenceError with the message failure. The bare
// name would make Node's V8 hand out its internal mark for an unset variable, and any use of
// that mark crashes the process. called says that the name is a callee; otherwise the code
// can also be assigned to.
func CheckedName(name, failure string, called bool) string {
	// The mark survives being copied. V8 looks for it in the copy, which another case might reach unset.
	// Chrome's V8 throws at the first read, but says that the name is not defined.
	read := fmt.Sprintf("try{switch(0){case 0:let %[1]s$=%[1]s;default:return %[1]s$}}catch{throw new ReferenceError(%[2]s)}", name, literal(failure))
	// Both forms start with a keyword, because a bracket would continue a line before it that has no semicolon.
	if called {
		// As a member, the function would be given a this.
		return "new class{constructor(){" + read + "}}()"
	}
	return fmt.Sprintf("new class{get %[1]s(){%[2]s}set %[1]s(%[1]s$){this.%[1]s,%[1]s=%[1]s$}}().%[1]s", name, read)
}

var checkedNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`new class\{[^(]+\(\)\{try\{switch\(0\)\{case 0:let .*?\}\}\(\)`)
})

// withoutChecks puts a plain name in the place of each CheckedName, which is known to compile.
func withoutChecks(source string) string {
	if !strings.Contains(source, "new class{") {
		return source
	}
	return checkedNamePattern().ReplaceAllLiteralString(source, "checked")
}
