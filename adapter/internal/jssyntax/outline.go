// Package jssyntax outlines JavaScript and TypeScript: its scopes, variables,
// their uses, and its functions, each with its place in the text.
//
// It builds no tree and checks little grammar. One reader serves both what an
// engine runs and what an author wrote, JSX and types included, and it passes
// over syntax that it does not know.
package jssyntax

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
	"unsafe"
)

// None is the index of a scope, binding, use or function that does not exist.
const None = -1

// Outline describes one text. Offsets are in bytes. It never changes.
type Outline struct {
	Text      string
	Scopes    []Scope    // by Start; the first is the whole text
	Bindings  []Binding  // by scope, then by name
	Uses      []Use      // by Start
	Functions []Function // by Start
	// Guarded holds the start and end of each try block that has a catch.
	Guarded [][2]int32
	// Finallies holds the start of each try block that has a finally.
	Finallies []int32
	// Imports is keyed by the Start of the binding that an import declares.
	Imports map[int32]Import
	// ExportList holds the variables that are exported in braces, or as the default class.
	ExportList []string
	Loops      []Loop // by Start
	Enums      []Enum
	Classes    []Class // by Start
	// Initializers holds the initializers of class fields, and static blocks.
	Initializers []Range
	// This holds the offset of each this, in order.
	This []int32
}

// Range is a stretch of text, without its End.
type Range struct{ Start, End int32 }

// Enum is a TypeScript enum.
type Enum struct {
	NameAt  int32
	Scope   int32 // that of its members
	Members []EnumMember
}

// EnumMember is one constant of an Enum.
type EnumMember struct {
	Name  string
	Value Range // empty without an initializer
}

// Loop is a for, while or do statement.
type Loop struct {
	Start int32 // its first label, or else its keyword
	Body  int32
	Scope int32
}

// Scope is a stretch of text that can declare variables. That of a function
// starts at its parameters, as in V8.
type Scope struct {
	Start, End int32
	Parent     int32
	Function   int32 // the function whose parameters it holds, or None
	first, end int32 // its range in Bindings
}

// Role says how a binding was declared.
type Role uint8

// The roles of a binding.
const (
	Variable   Role = iota
	Parameter       // of a function or a catch clause
	Definition      // a function, class, enum or namespace
	Imported
)

// Binding is a variable.
type Binding struct {
	Start, End int32 // its name in its first declaration
	Scope      int32
	FirstUse   int32
	Ready      int32 // before this offset, reading a let or const throws
	Role       Role
	Exported   bool // declared by an export statement
}

// Use is one appearance of a variable's name, declarations included.
type Use struct {
	Start     int32
	Binding   int32 // None for a name that the text does not declare
	Next      int32 // the binding's next use, or None
	Declares  bool
	Bare      bool // it declares a variable and gives it no value
	Shorthand bool // it is also a property's name, as in {total}
}

// Function is a function, method or arrow that has a body.
type Function struct {
	Name  string // its own, or the one that it is assigned to
	Owner string // the class or object that it belongs to
	// NameAt is where Name stands, or None. Head is its first token, Start
	// its parameters, Body its brace or expression.
	NameAt, Head, Start, Body, End int32
	Scope                          int32
	Async, Generator, Arrow        bool
	Concise                        bool // the body is an expression
}

// Import says what an imported binding stands for.
type Import struct {
	Name      string // the export's name, or Namespace
	Statement int32  // the offset of the import statement
}

// Namespace is the Name of an Import of a whole module.
const Namespace = "*"

// Parse outlines text. It fails where Tokenize does, and on nesting deeper
// than any engine accepts.
func Parse(text string, dialect Dialect) (*Outline, bool) {
	tokens, ok := Tokenize(text, dialect)
	if !ok {
		return nil, false
	}
	return outline(text, tokens, dialect)
}

func outline(text string, tokens []Token, dialect Dialect) (*Outline, bool) {
	p := newParser(text, tokens, dialect)
	p.statements()
	if p.tooDeep {
		return nil, false
	}
	p.out.bind(p.declarations)
	return p.out, true
}

// Size estimates the bytes held, the text included.
func (o *Outline) Size() int {
	const perImport = 48
	return len(o.Text) + sizeOf(o.Scopes) + sizeOf(o.Bindings) + sizeOf(o.Uses) + sizeOf(o.Functions) + sizeOf(o.Loops) +
		sizeOf(o.Classes) + sizeOf(o.Initializers) + sizeOf(o.This) + perImport*len(o.Imports)
}

func sizeOf[T any](items []T) int {
	var item T
	return cap(items) * int(unsafe.Sizeof(item))
}

// Name returns a binding's name.
func (o *Outline) Name(binding int32) string {
	b := &o.Bindings[binding]
	return o.Text[b.Start:b.End]
}

// WordAt returns the identifier that starts at offset.
func (o *Outline) WordAt(offset int32) string {
	return o.Text[offset:WordEnd(o.Text, int(offset))]
}

// UseAt returns the use that starts at offset.
func (o *Outline) UseAt(offset int32) (Use, bool) {
	i := sort.Search(len(o.Uses), func(i int) bool { return o.Uses[i].Start >= offset })
	if i == len(o.Uses) || o.Uses[i].Start != offset {
		return Use{}, false
	}
	return o.Uses[i], true
}

// UsesBetween returns the uses that start at or after from and before to.
func (o *Outline) UsesBetween(from, to int32) []Use {
	rest := o.Uses[sort.Search(len(o.Uses), func(i int) bool { return o.Uses[i].Start >= from }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Start >= to })]
}

// ScopeAt returns the innermost scope of a pause at offset. The first
// character of a scope counts as outside: V8 pauses there before it creates an
// arrow. The offset after a concise body counts as inside: V8 pauses there to
// return.
func (o *Outline) ScopeAt(offset int32) int32 {
	scope := int32(max(0, sort.Search(len(o.Scopes), func(i int) bool { return o.Scopes[i].Start >= offset })-1))
	for scope > 0 {
		s := &o.Scopes[scope]
		if offset < s.End || offset == s.End && s.Function != None && o.Functions[s.Function].Concise {
			break
		}
		scope = s.Parent
	}
	return scope
}

// Encloses reports whether inner is outer or lies within it.
func (o *Outline) Encloses(outer, inner int32) bool {
	for inner > outer {
		inner = o.Scopes[inner].Parent
	}
	return inner == outer
}

// FunctionScope returns the scope of the function that holds scope, or that of
// the whole text.
func (o *Outline) FunctionScope(scope int32) int32 {
	for scope > 0 && o.Scopes[scope].Function == None {
		scope = o.Scopes[scope].Parent
	}
	return scope
}

// Own returns the binding of that name in scope itself, or None.
func (o *Outline) Own(scope int32, name string) int32 {
	s := &o.Scopes[scope]
	i, found := sort.Find(int(s.end-s.first), func(i int) int { return strings.Compare(name, o.Name(s.first+int32(i))) })
	if !found {
		return None
	}
	return s.first + int32(i)
}

// Lookup returns the binding that name means in scope, or None.
func (o *Outline) Lookup(scope int32, name string) int32 {
	for ; scope != None; scope = o.Scopes[scope].Parent {
		if binding := o.Own(scope, name); binding != None {
			return binding
		}
	}
	return None
}

// Declared returns the bindings of scope itself, in the order of the text.
func (o *Outline) Declared(scope int32) []int32 {
	s := &o.Scopes[scope]
	bindings := make([]int32, 0, s.end-s.first)
	for binding := s.first; binding < s.end; binding++ {
		bindings = append(bindings, binding)
	}
	slices.SortFunc(bindings, func(a, b int32) int { return cmp.Compare(o.Bindings[a].Start, o.Bindings[b].Start) })
	return bindings
}

// UsesOf yields a binding's uses in the order of the text.
func (o *Outline) UsesOf(binding int32) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		for use := o.Bindings[binding].FirstUse; use != None && yield(o.Uses[use]); {
			use = o.Uses[use].Next
		}
	}
}
