package names

import (
	"slices"
	"sort"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// Function is a function of the author's, where it stands in the script.
type Function struct {
	// Name is the author's: the function's own, or the one that it is assigned
	// to. It is empty for a callback.
	Name string
	// Qualified is Class.method or object.method, and otherwise Name.
	Qualified string
	// Start is at the parameters, where V8 has a function start; Body at the
	// brace or an arrow's expression; End after the last character.
	Start, Body, End Position
	Source           int      // -1 without a map
	Original         Position // of its name or else its start, in Source
	Params           []string // the author's names, destructured ones flattened
	// These describe the generated function.
	Async, Generator, Arrow bool
}

// IsCalled reports whether a user means this function by name. A private method's # may be left out.
func (f Function) IsCalled(name string) bool {
	return slices.ContainsFunc([]string{f.Name, f.Qualified}, func(own string) bool {
		return own == name || strings.Replace(own, "#", "", 1) == name
	})
}

// Functions returns the script's functions in order, without those that a
// compiler added. Callers must not change the result.
func (x *Index) Functions() []Function {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.functions != nil {
		return x.functions
	}
	x.functions = []Function{}
	type key struct {
		source   int
		original Position
	}
	ends := map[key]int32{}
	for i := range x.code.Functions {
		generated := &x.code.Functions[i]
		f, ok := x.describe(generated)
		// A compiler that lowers async nests a second function in the first.
		if k := (key{f.Source, f.Original}); ok && generated.Start >= ends[k] {
			ends[k] = generated.End
			x.functions = append(x.functions, f)
		}
	}
	return x.functions
}

func (x *Index) describe(generated *jssyntax.Function) (Function, bool) {
	f := Function{
		Start: x.lines.position(generated.Start), Body: x.lines.position(generated.Body), End: x.lines.position(generated.End),
		Async: generated.Async, Generator: generated.Generator, Arrow: generated.Arrow, Source: none,
	}
	if x.m == nil {
		f.Original = x.lines.position(nameOrHead(generated))
		f.name(generated.Name, generated.Owner, parameters(x.code, generated, x.code.Name))
		return f, true
	}
	if s, author := x.authorFunction(generated); author != nil {
		f.Source, f.Original = s.index, s.lines.position(nameOrHead(author))
		f.name(author.Name, author.Owner, parameters(s.outline, author, s.outline.Name))
		return f, true
	}
	mapping, ok := x.m.Original(x.lines.position(nameOrHead(generated)))
	if !ok || x.source(mapping.Source).outline != nil {
		return f, false
	}
	f.Source, f.Original = mapping.Source, mapping.Original
	f.name(x.mappedName(generated), x.mappedOwner(generated), parameters(x.code, generated, x.authorName))
	return f, true
}

func (f *Function) name(name, owner string, params []string) {
	f.Name, f.Params = strings.Clone(name), params
	if f.Qualified = f.Name; owner != "" && name != "" {
		f.Qualified = owner + "." + name
	}
}

func nameOrHead(f *jssyntax.Function) int32 {
	if f.NameAt != none {
		return f.NameAt
	}
	return f.Head
}

func parameters(outline *jssyntax.Outline, f *jssyntax.Function, nameOf func(int32) string) []string {
	var names []string
	for _, binding := range outline.Declared(f.Scope) {
		if outline.Bindings[binding].Role == jssyntax.Parameter {
			names = append(names, strings.Clone(nameOf(binding)))
		}
	}
	return names
}

// mappedName names a function through the map's names alone.
func (x *Index) mappedName(f *jssyntax.Function) string {
	if f.NameAt != none {
		if mappings := x.mappingsAt(f.NameAt); len(mappings) > 0 && mappings[0].Name != "" {
			return mappings[0].Name
		}
	}
	return f.Name
}

func (x *Index) mappedOwner(f *jssyntax.Function) string {
	if binding := x.code.Lookup(x.code.Scopes[f.Scope].Parent, f.Owner); binding != none {
		return x.authorName(binding)
	}
	return f.Owner
}

// authorFunction returns the function that a generated one was compiled from.
func (x *Index) authorFunction(generated *jssyntax.Function) (*source, *jssyntax.Function) {
	for _, offset := range []int32{generated.Start, generated.Head, nameOrHead(generated), generated.Start + 1, generated.Body} {
		for _, mapping := range x.mappingsAt(offset) {
			s := x.source(mapping.Source)
			if s.outline == nil {
				continue
			}
			if author := functionHeadedAt(s.outline, s.lines.offset(mapping.Original)); author != nil && x.sharesBody(generated, s, author) {
				return s, author
			}
		}
	}
	// A map of whole lines leaves the name to go by.
	mapping, ok := x.m.Original(x.lines.position(generated.Start))
	if !ok || generated.Name == "" || x.source(mapping.Source).outline == nil {
		return nil, nil
	}
	s := x.source(mapping.Source)
	from, to := s.lines.offset(Position{Line: mapping.Original.Line}), s.lines.offset(Position{Line: mapping.Original.Line + 1})
	for i := firstFunctionFrom(s.outline, from); mapping.Generated.Column == 0 && i < len(s.outline.Functions) && s.outline.Functions[i].Start < to; i++ {
		if author := &s.outline.Functions[i]; author.Name == generated.Name {
			return s, author
		}
	}
	return nil, nil
}

func firstFunctionFrom(outline *jssyntax.Outline, offset int32) int {
	return sort.Search(len(outline.Functions), func(i int) bool { return outline.Functions[i].Start >= offset })
}

// functionHeadedAt returns the function whose name or signature is at offset.
func functionHeadedAt(outline *jssyntax.Outline, offset int32) *jssyntax.Function {
	if i := firstFunctionFrom(outline, offset); i < len(outline.Functions) {
		if next := &outline.Functions[i]; next.Head <= offset || next.NameAt == offset {
			return next
		}
	}
	if f := functionOf(outline, outline.ScopeAt(offset)); f != nil && offset <= f.Body {
		return f
	}
	return nil
}

func functionOf(outline *jssyntax.Outline, scope int32) *jssyntax.Function {
	if i := outline.Scopes[outline.FunctionScope(scope)].Function; i != none {
		return &outline.Functions[i]
	}
	return nil
}

// sharesBody tells a compiled function from the getter that exports it, whose
// name maps to the same place.
func (x *Index) sharesBody(generated *jssyntax.Function, s *source, author *jssyntax.Function) bool {
	for mapping := range x.m.Mappings(x.lines.position(generated.Start), x.lines.position(generated.End)) {
		if offset := s.lines.offset(mapping.Original); mapping.Source == s.index && offset > author.Start && offset <= author.End {
			return true
		}
	}
	return generated.End-generated.Body == int32(len("{}"))
}

// FunctionName returns the author's name for the function that contains at, or
// whose parameters start there. generatedName is V8's name for it, which comes
// back when nothing better is known.
func (x *Index) FunctionName(at Position, generatedName string) string {
	if x.m == nil {
		return generatedName
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.placeAt(at)
	generated := functionOf(x.code, p.scope)
	var author *jssyntax.Function
	if starting := x.functionStartingAt(p.offset, generatedName); starting != nil {
		generated = starting
	} else if p.authorScope != none && p.inScope {
		// Code that was inlined is named after the function that it came from.
		author = functionOf(p.source.outline, p.authorScope)
	}
	if author == nil && generated != nil {
		_, author = x.authorFunction(generated)
	}
	name := ""
	switch {
	case author != nil:
		name = frameName(author)
	case generated != nil && p.authorScope == none:
		if name = x.mappedName(generated); name == constructor {
			name = x.mappedOwner(generated)
		}
	}
	if name == "" && author != nil && generated != nil && wasLowered(author, generated) {
		return "" // V8's name is that of a function which the compiler made.
	}
	if name == "" || slices.Contains([]string{name, "get " + name, "set " + name}, generatedName) {
		return generatedName
	}
	return strings.Clone(name)
}

const constructor = "constructor"

// frameName follows V8, which names a constructor after its class.
func frameName(f *jssyntax.Function) string {
	if f.Name == constructor {
		return f.Owner
	}
	return f.Name
}

// functionStartingAt serves profiles, which place a function at its start. An
// outer function also pauses at an arrow's start, so there the name must fit.
func (x *Index) functionStartingAt(offset int32, generatedName string) *jssyntax.Function {
	if i := firstFunctionFrom(x.code, offset); i < len(x.code.Functions) {
		if f := &x.code.Functions[i]; f.Start == offset && (!f.Arrow || f.Name != "" && f.Name == generatedName) {
			return f
		}
	}
	return nil
}
