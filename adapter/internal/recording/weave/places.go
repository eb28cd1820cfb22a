package weave

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/recording/format"
	"stepgate/sourcemaps"
)

// place is a line of one of the script's files, from 1.
type place struct{ file, line int32 }

// places relates the generated text to the author's files.
type places struct {
	in    Input
	files []format.File
	// sources is keyed by a source of the map, and holds nil for one that is not wanted.
	sources   map[int]*source
	functions map[names.Position]names.Function // by Body
}

type source struct {
	file int32
	text *sourcemaps.Text
}

func newPlaces(in Input) *places {
	p := &places{in: in, sources: map[int]*source{}, functions: map[names.Position]names.Function{}}
	for _, f := range in.Names.Functions() {
		p.functions[f.Body] = f
	}
	return p
}

func (p *places) source(index int) *source {
	s, known := p.sources[index]
	if !known {
		if file, wanted := p.in.File(index); wanted {
			s = &source{int32(len(p.files)), sourcemaps.NewText(file.Text)}
			p.files = append(p.files, file)
		}
		p.sources[index] = s
	}
	return s
}

// original returns nil for an offset that comes from no wanted file.
func (p *places) original(offset int32) (*source, names.Position) {
	at, m := p.in.Names.PositionOf(offset), p.in.Names.Map()
	if m == nil {
		return p.source(-1), at
	}
	if mapping, ok := m.Original(at); ok && mapping.Source >= 0 {
		return p.source(mapping.Source), mapping.Original
	}
	return nil, at
}

func (p *places) at(offset int32) (_ place, wanted bool) { return p.place(p.original(offset)) }

func (p *places) place(s *source, at names.Position) (_ place, wanted bool) {
	if s == nil {
		return place{}, false
	}
	if p.in.Names.Map() == nil {
		at.Line += p.in.Start.Line
	}
	if p.files[s.file].Text != "" {
		at = s.text.ToEditor(at)
	}
	return place{s.file, int32(at.Line) + 1}, true
}

// statement returns the place of a statement. Some compilers leave its first tokens without a mapping.
func (p *places) statement(n *tree.Node) (_ place, wanted bool) {
	m := p.in.Names.Map()
	start := p.in.Names.PositionOf(n.Start)
	if m == nil {
		return p.at(n.Start)
	}
	end := p.in.Names.PositionOf(n.End)
	if end.Line > start.Line {
		end = names.Position{Line: start.Line + 1}
	}
	for mapping := range m.Mappings(start, end) {
		if mapping.Source >= 0 {
			return p.place(p.source(mapping.Source), mapping.Original)
		}
	}
	return p.at(n.Start)
}

// anyWanted reports whether any code of a node comes from a wanted file.
func (p *places) anyWanted(n *tree.Node) bool {
	if m := p.in.Names.Map(); m != nil {
		for mapping := range m.Mappings(p.in.Names.PositionOf(n.Start), p.in.Names.PositionOf(n.End)) {
			if mapping.Source >= 0 && p.source(mapping.Source) != nil {
				return true
			}
		}
		return false
	}
	return p.source(-1) != nil
}

// author returns the author's function that a generated one is.
func (p *places) author(function *tree.Node) (f names.Function, ok bool) {
	f, ok = p.functions[p.in.Names.PositionOf(function.Last().Start)]
	return f, ok
}

// isCompilers reports whether a statement is a compiler's own, although it may have a mapping.
func (p *places) isCompilers(statement *tree.Node) bool {
	return p.in.Names.InScaffolding(p.in.Names.PositionOf(statement.Start))
}

// wordAt returns the author's identifier at a generated offset, or "".
func (p *places) wordAt(offset int32) string {
	s, at := p.original(offset)
	if s == nil {
		return ""
	}
	rest := strings.TrimPrefix(p.files[s.file].Text, "\ufeff")[s.text.Offset(at):]
	return rest[:jssyntax.WordEnd(rest, 0)]
}

// binding returns the binding of a name, or None for a global.
func (w *weaver) binding(name *tree.Node) int32 {
	if use, ok := w.outline.UseAt(name.Start); ok {
		return use.Binding
	}
	return jssyntax.None
}

// variable returns the index of a binding's description.
func (w *weaver) variable(binding int32) int32 {
	index, known := w.variables[binding]
	if !known {
		index = int32(len(w.out.Variables))
		w.variables[binding], w.out.Variables = index, append(w.out.Variables, w.describe(binding))
	}
	if v := w.out.Variables[index]; v.Repeated && v.Function != w.frame.function && !slices.Contains(w.frame.captured, binding) {
		w.frame.captured = append(w.frame.captured, binding)
	}
	return index
}

func (w *weaver) describe(binding int32) format.Variable {
	b := w.outline.Bindings[binding]
	scope, owner := w.outline.Scopes[b.Scope], w.outline.FunctionScope(b.Scope)
	name, authors := w.Names.AuthorName(w.Names.PositionOf(b.Start))
	if !authors {
		name = w.outline.Name(binding)
	}
	// The variable of a function that has no frame counts as the top level's.
	v := format.Variable{Name: name, Hidden: !authors, Function: w.framed[owner], From: scope.Start, To: scope.End}
	for s := b.Scope; s != owner && !v.Repeated; s = w.outline.Scopes[s].Parent {
		v.Repeated = w.repeats(s)
	}
	return v
}

// repeats reports whether a scope is a loop's head or its body.
func (w *weaver) repeats(scope int32) bool {
	if w.loopStarts == nil {
		w.loopStarts = map[int32]bool{}
		for _, loop := range w.outline.Loops {
			w.loopStarts[loop.Body] = true
			if head := w.outline.Scopes[loop.Scope]; head.Start >= loop.Start && head.Function == jssyntax.None && loop.Scope > 0 {
				w.loopStarts[head.Start] = true
			}
		}
	}
	return w.loopStarts[w.outline.Scopes[scope].Start]
}

// maxName bounds the short form of an expression, in bytes.
const maxName = 60

// name returns a short form of an expression, in the author's names.
func (w *weaver) name(n *tree.Node) string {
	if name := w.spell(n, 0); len(name) <= maxName {
		return name
	}
	return "…"
}

func (w *weaver) spell(n *tree.Node, depth int) string {
	if depth > 6 {
		return "…"
	}
	part := func(i int) string { return w.spell(n.Parts[i], depth+1) }
	switch n.Kind {
	case tree.Name:
		if binding := w.binding(n); binding != jssyntax.None {
			return w.out.Variables[w.variable(binding)].Name
		}
		return n.Word
	case tree.This:
		return "this"
	case tree.Literal:
		return n.Word
	case tree.Group:
		return part(0)
	case tree.Sequence:
		return w.spell(n.Last(), depth+1)
	case tree.Member:
		if n.Parts[1] != nil {
			return part(0) + "[" + part(1) + "]"
		}
		// An import becomes a member of a compiler's variable.
		if object := n.Parts[0]; object.Kind == tree.Name && w.isHidden(object) {
			if word := w.places.wordAt(n.Start); n.Word == "default" && word != "" {
				return word
			}
			return n.Word
		}
		return part(0) + "." + n.Word
	case tree.Call:
		return part(0) + "()"
	case tree.New:
		return "new " + part(0) + "()"
	case tree.Await:
		return "await " + part(0)
	case tree.Unary:
		if len(n.Word) > 1 {
			return n.Word + " " + part(0)
		}
		return n.Word + part(0)
	case tree.Binary, tree.Logical:
		if n.Parts[0].Kind != tree.Group && n.Parts[1].Kind != tree.Group {
			return part(0) + " " + n.Word + " " + part(1)
		}
	}
	return "…"
}

func (w *weaver) isHidden(name *tree.Node) bool {
	binding := w.binding(name)
	return binding != jssyntax.None && w.out.Variables[w.variable(binding)].Hidden
}
