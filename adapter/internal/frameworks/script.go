// Package frameworks says what the author's names mean in a compiled component.
//
// Package names handles compilers that rename and move variables. A framework's
// compiler also changes how one is read: count becomes get(count), and a prop a
// member of another variable. As far as possible that is read from the map and
// the generated code. What only a framework's own shapes can tell is in the one
// file that has its name, and nothing outside this package names a framework.
//
// Every Position is in the generated script, as the engine counts.
package frameworks

import (
	"path"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/names"
	"stepgate/sourcemaps"
)

const none = jssyntax.None

// A framework knows what one compiler makes of a component.
type framework interface {
	// mayBeIn rules out most scripts, without outlining them.
	mayBeIn(text string, m *sourcemaps.Map) bool
	// compiled returns the sources that went through the compiler.
	compiled(s *Script) []int
	// describe fills in what the author can name at p. It reports false where the compiler changed nothing.
	describe(p *Place) bool
	// evaluating narrows the spans of one of f's lines to those that run when the line's own code does.
	evaluating(s *Script, f *file, spans []sourcemaps.Span) []sourcemaps.Span
	// function corrects what names has found out about a function. It reports false for one that the author did not write.
	function(s *Script, f *file, found names.Function) (names.Function, bool)
}

// asMapped is the part of a framework whose lines and functions are as the map says.
type asMapped struct{}

func (asMapped) evaluating(_ *Script, _ *file, spans []sourcemaps.Span) []sourcemaps.Span {
	return spans
}

func (asMapped) function(_ *Script, _ *file, found names.Function) (names.Function, bool) {
	return found, true
}

// Script is a script that holds components. It is safe for concurrent use.
type Script struct {
	index      *names.Index
	code       *jssyntax.Outline
	m          *sourcemaps.Map
	frameworks map[int]framework // by source

	mu        sync.Mutex // guards what follows, which is filled on demand
	files     map[int]*file
	declared  map[origin][]int32 // generated bindings, by where their declarations map
	functions []names.Function
}

// origin is a place in a source.
type origin struct {
	source int
	at     names.Position
}

// file is one source of a component.
type file struct {
	index int
	text  string
	lines *sourcemaps.Text
	// script outlines the file's code, which in markup is that of its script elements.
	script *jssyntax.Outline
	// scripts holds the start and end of each such element's content, and is nil for a file of code alone.
	scripts [][2]int32

	// These are filled on demand, by the file's framework.
	declarations []declaration
	nodes        []node
	scanned      bool
}

// known lists the frameworks. Of two that claim a source, the later one has it.
var known = []framework{react{}, angular{}, vue{}, svelte{}, astro{}, nextjs{}}

// MayBeIn reports whether a script is worth an index for Open. m may be nil.
func MayBeIn(text string, m *sourcemaps.Map) bool {
	return m != nil && slices.ContainsFunc(known, func(f framework) bool { return f.mayBeIn(text, m) })
}

// MayBeComponent rules out a file of plain code by its name and text: one with no element in it, and no import of a framework.
func MayBeComponent(name, text string) bool {
	name, _, _ = strings.Cut(name, "?")
	return !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, path.Ext(name)) ||
		slices.ContainsFunc([]string{"</", "/>", `"react"`, `'react'`}, func(mark string) bool { return strings.Contains(text, mark) })
}

// Open returns nil for a script that holds no component.
func Open(index *names.Index) *Script {
	if index == nil || index.Map() == nil {
		return nil
	}
	s := &Script{index: index, code: index.Outline(), m: index.Map(), frameworks: map[int]framework{}, files: map[int]*file{}}
	for _, f := range known {
		if !f.mayBeIn(s.code.Text, s.m) {
			continue
		}
		for _, source := range f.compiled(s) {
			s.frameworks[source] = f
		}
	}
	if len(s.frameworks) == 0 {
		return nil
	}
	return s
}

// Size estimates the bytes held, with those of the index. s may be nil.
func (s *Script) Size() int {
	if s == nil {
		return 0
	}
	const perDeclared, perFunction = 72, 192
	s.mu.Lock()
	defer s.mu.Unlock()
	size := s.index.Size() + perDeclared*len(s.declared) + perFunction*len(s.functions)
	for _, f := range s.files {
		if f != nil {
			size += len(f.text) + f.script.Size()
		}
	}
	return size
}

// Functions is that of the index, without what a framework's compiler has confused.
func (s *Script) Functions() []names.Function {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.functions != nil {
		return s.functions
	}
	s.functions = []names.Function{}
	for _, found := range s.index.Functions() {
		keep := true
		if f := s.file(found.Source); f != nil {
			found, keep = s.frameworks[f.index].function(s, f, found)
		}
		if keep {
			s.functions = append(s.functions, found)
		}
	}
	return s.functions
}

// Evaluating narrows the spans of one original line to where a breakpoint on it
// belongs: not the code that makes a template's empty elements, but that which fills them.
func (s *Script) Evaluating(source int, spans []sourcemaps.Span) []sourcemaps.Span {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.file(source); f != nil && len(spans) > 0 {
		return s.frameworks[source].evaluating(s, f, spans)
	}
	return spans
}

// unlessAll drops the spans that are idle, unless none would be left.
func unlessAll(spans []sourcemaps.Span, idle func(sourcemaps.Span) bool) []sourcemaps.Span {
	if kept := slices.DeleteFunc(slices.Clone(spans), idle); len(kept) > 0 {
		return kept
	}
	return spans
}

// file returns nil for a source that is no component's, or whose text is not known.
func (s *Script) file(source int) *file {
	f, read := s.files[source]
	if read || s.frameworks[source] == nil {
		return f
	}
	if text, ok := s.index.SourceText(source); ok {
		f = &file{index: source, text: text, lines: sourcemaps.NewText(text)}
		code := text
		if isNamed(s.m, source, ".svelte", ".vue", ".html") {
			code, f.scripts = scriptsOf(text)
		}
		if f.script, ok = jssyntax.Parse(code, jssyntax.Authored); !ok {
			f = nil
		}
	}
	s.files[source] = f
	return f
}

// inScript reports whether an offset is in the file's code, as against its template.
func (f *file) inScript(offset int32) bool {
	return f.scripts == nil || slices.ContainsFunc(f.scripts, func(r [2]int32) bool { return r[0] <= offset && offset <= r[1] })
}

func (f *file) offset(at names.Position) int32 { return int32(f.lines.Offset(at)) }

// isNamed reports whether a source's name has one of the endings.
func isNamed(m *sourcemaps.Map, source int, endings ...string) bool {
	name, _, _ := strings.Cut(m.Sources()[source].Ref, "?")
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func sourcesNamed(m *sourcemaps.Map, endings ...string) (sources []int) {
	for source := range m.Sources() {
		if isNamed(m, source, endings...) {
			sources = append(sources, source)
		}
	}
	return sources
}
