package names

import (
	"errors"
	"fmt"

	"stepgate/adapter/internal/jssyntax"
)

// Reason says why a name of the author's cannot be read.
type Reason int

const (
	// Removed is for a name that the build has no variable for, as far as its map tells.
	Removed Reason = iota + 1
	// Hidden is for a variable whose generated name an inner one has too. It still shows in its own scope.
	Hidden
	// Outdated is for a variable of which the build dropped or moved an assignment.
	Outdated
	// NotSet is for a let or const before its declaration has run.
	NotSet
	// OutOfScope is for a name that the author declares elsewhere.
	OutOfScope
	// UnusedImport is for an import that the build left out.
	UnusedImport
	// NotPassed is for this or arguments in a function that the build made, and did not give them to.
	NotPassed
	// NotKept is for this or arguments where V8 did not keep them.
	NotKept
)

// UnavailableError says that a name of the author's cannot be read at a place in the generated code.
type UnavailableError struct {
	Name   string
	Reason Reason
	// Minified is set when a minifier has evidently been at work on the author's file.
	Minified bool
}

func (e *UnavailableError) Error() string {
	format := ""
	switch {
	case e.Reason == NotSet:
		format = "Cannot access '%s' before initialization"
	case e.Reason == OutOfScope:
		format = "%s is not defined here: the source declares it in another scope"
	case e.Reason == UnusedImport:
		format = "%s is imported, but the build left no way to reach it from here, as happens to a type, a const enum and an import that no code uses. Evaluate it in the file that exports it"
	case e.Reason == NotPassed:
		format = "%s cannot be read here: the build moved this code into a function of its own, and passes it on only where the source uses it. Build for a newer target"
	case e.Reason == NotKept:
		format = "%s cannot be read here: V8 does not keep it for an arrow, an async function or a generator that does not use it. Read it in the frame of an enclosing function or of the caller"
	case e.Reason == Outdated:
		format = "%s was optimized away here: the minifier dropped or moved an assignment to it. Evaluate what it was computed from, or build without minifying"
	case e.Reason == Hidden && e.Minified:
		format = "%s was optimized away here: the build gave its name to an inner variable. Read it from an outer scope or frame, or build without minifying"
	case e.Reason == Hidden:
		format = "%s cannot be read here: in the generated code an inner variable has the same name. Read it from an outer scope or frame"
	case e.Minified:
		format = "%s was optimized away: the build left no such variable here. Evaluate what it was computed from, or build without minifying"
	default:
		format = "%s cannot be read here: the source map ties nothing in the generated code to it, so the compiler either replaced it or did not map it. get_script_source shows the generated code, whose names can be evaluated too"
	}
	return fmt.Sprintf(format, e.Name)
}

func (x *Index) unavailable(p place, name string, reason Reason) error {
	return &UnavailableError{Name: name, Reason: reason, Minified: p.source != nil && x.minified(p.source)}
}

// reasonOf returns 0 for nil.
func reasonOf(err error) Reason {
	if unavailable, ok := errors.AsType[*UnavailableError](err); ok {
		return unavailable.Reason
	}
	return 0
}

// minified reports whether most of a source's longer names were shortened. Code that
// merely lost its spaces, as under tsx, has all its variables.
func (x *Index) minified(s *source) bool {
	if s.shortened == nil {
		s.shortened = new(x.countShortened(s) > 0)
	}
	return *s.shortened
}

// countShortened returns by how many the shortened names outnumber the others, in a sample.
// Names at the top level that are kept do not count, since a minifier may have to keep them.
func (x *Index) countShortened(s *source) (lead int) {
	const sample = 200
	count := func(name string, generated int32) {
		use, ok := x.code.UseAt(x.pastKey(generated))
		switch {
		case !ok || use.Binding == none || len(name) <= shortName:
		case x.code.Name(use.Binding) == name && x.code.Bindings[use.Binding].Scope > 0:
			lead--
		case len(x.code.Name(use.Binding)) <= shortName && x.code.Name(use.Binding)[0] != '_':
			lead++
		}
	}
	if s.outline == nil {
		x.namedIn(s, "")
		for name, offsets := range s.named {
			count(name, offsets[0])
		}
		return lead
	}
	for i := 0; i < len(s.outline.Bindings); i += 1 + len(s.outline.Bindings)/sample {
		if binding := s.outline.Bindings[i]; binding.Role != jssyntax.Imported {
			for _, pair := range x.offsetPairsOf(s, binding.Start) {
				count(s.outline.Name(int32(i)), pair.generated)
			}
		}
	}
	return lead
}
