package weave

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax/tree"
)

// The words with which every common runner declares tests and groups of them, and those that may follow.
var (
	testWords  = []string{"test", "it", "specify", "fit"}
	groupWords = []string{"describe", "suite", "context", "fdescribe"}
	modifiers  = []string{"only", "skip", "each", "for", "concurrent", "sequential", "serial", "parallel", "skipIf", "runIf", "failing", "fails"}
)

func (w *weaver) inTest() bool {
	files := w.places.files
	return len(files) > 0 && files[w.frame.place.file].Test
}

// testKind returns the runtime's method for a call that declares a test or a group, and else "".
func (w *weaver) testKind(n *tree.Node) string {
	if n.Kind != tree.Call || len(n.Parts) < 3 || !w.inTest() || isOptional(n) {
		return ""
	}
	words := strings.Split(strings.ReplaceAll(w.name(n.Parts[0]), "()", ""), ".")
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(modifiers, word) })
	// Bun imports test and describe by itself, so in test.each they count as a compiler's variables, and have no word yet.
	for root := n; len(words) == 0 && (root.Kind == tree.Call || root.Kind == tree.Member); {
		if root = root.Parts[0]; root.Kind == tree.Name {
			words = []string{root.Word}
		}
	}
	switch {
	case len(words) == 0 || len(words) > 2:
	case slices.Contains(groupWords, words[len(words)-1]):
		return "G"
	case slices.Contains(testWords, words[len(words)-1]):
		return "T"
	}
	return ""
}

// declareTest hands the arguments of such a call to the runtime, which follows the function among them.
func (w *weaver) declareTest(n *tree.Node, method string) {
	w.insert(n.Start, w.frame.name+".D(")
	w.quoted(n.Parts[0])
	w.insert(n.Parts[1].Start, "..."+w.frame.name+"."+method+"(globalThis,")
	for _, argument := range n.Parts[1:] {
		if argument.Kind == tree.Spread {
			w.quoted(argument.Parts[0])
		} else {
			w.value(argument)
		}
	}
	w.insert(n.Last().End, ")")
	w.insert(n.End, ")")
}
