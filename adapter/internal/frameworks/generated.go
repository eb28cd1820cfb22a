package frameworks

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// mappings yields those that start from one generated offset up to another, with that start.
func (s *Script) mappings(from, to int32) iter.Seq2[int32, sourcemaps.Mapping] {
	return func(yield func(int32, sourcemaps.Mapping) bool) {
		for mapping := range s.m.Mappings(s.index.PositionOf(from), s.index.PositionOf(to)) {
			if mapping.Source != none && !yield(s.index.Offset(mapping.Generated), mapping) {
				return
			}
		}
	}
}

// originOf returns where the word at a generated offset maps. Of "key: word", a compiler may map only the key.
func (s *Script) originOf(offset int32) (origin, bool) {
	mapping, ok := s.m.Original(s.index.PositionOf(offset))
	if !ok {
		return origin{}, false
	}
	start := s.index.Offset(mapping.Generated)
	keyEnd := int32(jssyntax.WordEnd(s.code.Text, int(start)))
	exact := start == offset || keyEnd < offset && strings.TrimSpace(s.code.Text[keyEnd:offset]) == ":"
	return origin{mapping.Source, mapping.Original}, exact
}

// originIn is originOf as an offset in one file, or none.
func (s *Script) originIn(f *file, offset int32) int32 {
	if o, ok := s.originOf(offset); ok && o.source == f.index {
		return f.offset(o.at)
	}
	return none
}

// declaredAt returns the generated bindings whose declarations map to an offset of f, outermost first.
func (s *Script) declaredAt(f *file, offset int32) []int32 {
	if s.declared == nil {
		s.declared = map[origin][]int32{}
		for _, use := range s.code.Uses {
			if !use.Declares || use.Binding == none {
				continue
			}
			if o, ok := s.originOf(use.Start); ok && s.frameworks[o.source] != nil {
				s.declared[o] = append(s.declared[o], use.Binding)
			}
		}
	}
	return s.declared[origin{f.index, f.lines.At(int(offset))}]
}

// functionsAround returns the generated functions that hold a scope, innermost first.
func (s *Script) functionsAround(scope int32) (functions []*jssyntax.Function) {
	for ; scope > 0; scope = s.code.Scopes[scope].Parent {
		if i := s.code.Scopes[scope].Function; i != none {
			functions = append(functions, &s.code.Functions[i])
		}
	}
	return functions
}

// functionAt returns the innermost function that holds an offset, or nil.
func functionAt(o *jssyntax.Outline, offset int32) *jssyntax.Function {
	if i := o.Scopes[o.FunctionScope(o.ScopeAt(offset))].Function; i != none {
		return &o.Functions[i]
	}
	return nil
}

// functionFrom returns the first function whose parameters start at an offset or after it, or nil.
func functionFrom(o *jssyntax.Outline, offset int32) *jssyntax.Function {
	if i := sort.Search(len(o.Functions), func(i int) bool { return o.Functions[i].Start >= offset }); i < len(o.Functions) {
		return &o.Functions[i]
	}
	return nil
}

// parameter returns the binding of a function's nth parameter, from 0. It is none if that is a pattern, or missing.
func parameter(o *jssyntax.Outline, f *jssyntax.Function, n int) int32 {
	for _, binding := range o.Declared(f.Scope) {
		if o.Bindings[binding].Role == jssyntax.Parameter && positionOf(o, f, binding) == n {
			return binding
		}
	}
	return none
}

// positionOf is the inverse of parameter.
func positionOf(o *jssyntax.Outline, f *jssyntax.Function, binding int32) int {
	_, list, _ := strings.Cut(o.Text[f.Start:o.Bindings[binding].Start], "(")
	flat, depth := flatten(list)
	if flat = withoutTypeArguments(flat); depth > 0 || strings.ContainsAny(flat, "<>") {
		return none
	}
	if wordAt(strings.TrimSpace(flat), 0) == "this" { // It only has a type.
		return strings.Count(flat, ",") - 1
	}
	return strings.Count(flat, ",")
}

// hasDefault reports whether a parameter that is no pattern has a default value.
func hasDefault(o *jssyntax.Outline, f *jssyntax.Function, binding int32) bool {
	flat, _ := flatten(o.Text[o.Bindings[binding].End:f.Body])
	own, _, _ := strings.Cut(withoutTypeArguments(flat), ",")
	return strings.Contains(own, "=")
}

var typeArguments = pattern(`<[^<>]*>`)

// withoutTypeArguments drops arrows too, from flattened code.
func withoutTypeArguments(flat string) string {
	for flat = strings.ReplaceAll(flat, "=>", ""); typeArguments().MatchString(flat); {
		flat = typeArguments().ReplaceAllString(flat, "")
	}
	return flat
}

// reads yields the offsets of a generated binding's uses, apart from its declarations.
func (s *Script) reads(binding int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for use := range s.code.UsesOf(binding) {
			if !use.Declares && !yield(use.Start) {
				return
			}
		}
	}
}

// captured reports whether an inner function uses a generated binding. V8 keeps no other for inner functions.
func (s *Script) captured(binding int32) bool {
	home := s.code.FunctionScope(s.code.Bindings[binding].Scope)
	for at := range s.reads(binding) {
		if s.code.FunctionScope(s.code.ScopeAt(at)) != home {
			return true
		}
	}
	return false
}

// afterWord returns the text from the next token after the word at an offset.
func afterWord(text string, offset int32) string {
	next, _ := jssyntax.SkipSpace(text, jssyntax.WordEnd(text, int(offset)))
	return text[next:]
}

// before returns the text up to an offset, without the white space at its end.
func before(text string, offset int32) string { return strings.TrimRight(text[:offset], " \t\r\n") }

// lastWord returns the identifier that ends a text.
func lastWord(text string) string {
	start := len(text)
	for start > 0 && (text[start-1] >= 0x80 || jssyntax.WordEnd(text[start-1:start], 0) == 1) {
		start--
	}
	return text[start:]
}

func wordAt(text string, offset int32) string {
	return text[offset:jssyntax.WordEnd(text, int(offset))]
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// declarator returns what follows a binding's name in its declaration. That of a var is taken to end with its line.
func declarator(o *jssyntax.Outline, binding int32) string {
	b := o.Bindings[binding]
	if b.Ready >= b.End {
		return o.Text[b.End:b.Ready]
	}
	const maxLength = 200 // A minified line does not end.
	line, _, _ := strings.Cut(o.Text[b.End:min(int(b.End)+maxLength, len(o.Text))], "\n")
	return line
}

// member is how an object's pattern declares a variable.
type member struct {
	key                     string
	whole, rest, hasDefault bool // whole: there is no pattern
}

func memberOf(o *jssyntax.Outline, binding int32) member {
	start := o.Bindings[binding].Start
	lead := before(o.Text, start)
	m := member{
		key: o.Name(binding), rest: strings.HasSuffix(lead, "..."), whole: isDeclaring(lastWord(lead)),
		hasDefault: strings.HasPrefix(afterWord(o.Text, start), "="),
	}
	if lead, renamed := strings.CutSuffix(lead, ":"); renamed {
		lead = strings.TrimSpace(lead)
		if m.key = lastWord(lead); m.key == "" && lead != "" {
			quote, inside := lead[len(lead)-1], lead[:len(lead)-1]
			m.key = inside[strings.LastIndexByte(inside, quote)+1:]
		}
	}
	return m
}

func isDeclaring(word string) bool { return word == "let" || word == "const" || word == "var" }
