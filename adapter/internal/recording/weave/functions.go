package weave

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/recording/format"
)

// program gives the top level a frame of its own.
func (w *weaver) program(n *tree.Node) {
	f := &frame{name: prefix + "0", tempPrefix: prefix + "0t", loose: true, place: place{line: 1}}
	if w.Goal == instrument.Classic {
		// A declaration would be global, and could not be run twice.
		f.name = fmt.Sprintf("%s.m%d", w.Global, w.First)
		f.tempPrefix = f.name + "t"
	}
	w.frame, w.framed[0] = f, 0
	w.out.Functions = append(w.out.Functions, format.Function{Line: 1, Outer: format.None})
	w.out.Sites = append(w.out.Sites, format.Site{Kind: format.Enter, Line: 1})
	body, start := afterDirectives(n)
	if len(body) == 0 {
		return
	}
	opening := w.insert(max(start, body[0].Start), "")
	w.statements(body)
	enter := fmt.Sprintf("%s=%s.M(%d,globalThis)", f.name, w.Global, w.First)
	if w.edits[opening].Text = ";" + enter + ";"; w.Goal != instrument.Classic {
		// A module's functions can be called before this has run, when a let would throw.
		w.edits[opening].Text = ";var " + enter + f.tempList() + ";"
	}
	// This leaves the result of a classic script as it is.
	w.insert(n.Last().End, ";{let "+prefix+"="+f.name+".x()}")
}

// afterDirectives returns a block's statements without those such as "use strict", and the offset after these.
func afterDirectives(block *tree.Node) (body []*tree.Node, start int32) {
	for body = block.Parts; len(body) > 0 && body[0].Kind == tree.Expression; body = body[1:] {
		if value := body[0].Parts[0]; value.Kind != tree.Literal || !strings.ContainsAny(value.Word[:1], `"'`) {
			break
		}
		start = body[0].End
	}
	return body, start
}

// nested rewrites only the functions within a node, whose own code has no frame to report to.
func (w *weaver) nested(n *tree.Node) {
	if n == nil {
		return
	}
	if n.Kind == tree.Function {
		w.function(n)
		return
	}
	parts := n.Parts
	switch n.Kind {
	case tree.Assign, tree.Update, tree.ForEach:
		for _, target := range targetsOf(parts[0], nil) {
			w.unfollowed[w.binding(target.name)] = true
		}
	case tree.Declarator:
		w.pattern(parts[0], w.nested)
		parts = parts[1:]
	}
	for _, part := range parts {
		w.nested(part)
	}
}

// pattern is nested for the defaults and the computed keys of a pattern. member is given each member that it assigns.
func (w *weaver) pattern(n *tree.Node, member func(*tree.Node)) {
	if n == nil {
		return
	}
	switch n.Kind {
	case tree.Member:
		member(n)
	case tree.Assign, tree.Declarator:
		w.pattern(n.Parts[0], member)
		w.nested(n.Parts[1])
	case tree.Property:
		w.nested(n.Parts[0])
		w.pattern(n.Parts[1], member)
	default:
		for _, part := range n.Parts {
			w.pattern(part, member)
		}
	}
}

// function rewrites a function of a wanted file. Of any other, it rewrites the wanted ones within.
func (w *weaver) function(n *tree.Node) {
	params, body := n.Parts[:len(n.Parts)-1], n.Last()
	for _, param := range params {
		w.pattern(param, w.nested)
	}
	described, wanted := w.describeFunction(n)
	scope, safe := w.scopes[body.Start]
	if !wanted || !safe {
		w.nested(body)
		return
	}
	outer := w.frame
	f := &frame{function: int32(len(w.out.Functions)), depth: outer.depth + 1, loose: outer.loose && described.Part, place: place{described.File, described.Line}}
	f.name = prefix + strconv.Itoa(f.depth)
	f.tempPrefix, f.statement = f.name+"t", int32(len(w.out.Sites))
	w.frame, w.out.Functions = f, append(w.out.Functions, described)
	defer func() { w.frame = outer }()
	w.framed[scope] = f.function
	w.out.Sites = append(w.out.Sites, format.Site{Kind: format.Enter, Function: f.function, File: described.File, Line: described.Line, At: body.Start, Statement: f.statement})

	maker, this := outer.name, "this"
	if outer.depth == 0 && w.Goal == instrument.Module {
		maker = "(" + maker + "||" + w.Global + ")"
	}
	if n.Arrow || n.Derived {
		this = "void 0"
	}
	enter := fmt.Sprintf("let %s=%s.e(%d,%s%s)", f.name, maker, w.First+f.statement, this, w.parameters(params))
	leave := fmt.Sprintf("}catch(%[2]se){%[1]s.t(%[2]se);throw %[2]se}finally{%[1]s.x()}", f.name, prefix)
	var opening int
	var before, after string
	if body.Kind == tree.Block {
		statements, start := afterDirectives(body)
		opening, before = w.insert(max(start, body.Start+1), ""), ";"
		if w.statements(statements); n.Constructor {
			leave = ";" + w.report("v", w.site(body.End-1, format.Site{Kind: format.Return, Copy: true, From: []format.Operand{{Kind: format.OfThis, Name: "this"}}})) + ",this)" + leave
		}
		w.insert(body.End-1, leave)
	} else {
		opening, before = w.insert(body.Start, ""), "{"
		after = w.step(body, format.Step) + "return "
		w.reported(body, "v", format.Site{Kind: format.Return})
		w.insert(body.End, leave+"}")
	}
	w.edits[opening].Text = before + enter + f.tempList() + ";" + w.capturedCopies(body.Start) + "try{" + after
}

// describeFunction reports false for a function that holds no statement of a wanted file.
func (w *weaver) describeFunction(n *tree.Node) (format.Function, bool) {
	f := format.Function{Outer: w.frame.function, Async: n.Async, Arrow: n.Arrow}
	if author, ok := w.places.author(n); ok {
		at, wanted := w.places.place(w.places.source(author.Source), author.Original)
		f.Name, f.File, f.Line, f.EndLine = author.Qualified, at.file, at.line, at.line
		return f, wanted
	}
	statements := []*tree.Node{n.Last()}
	for len(statements) == 1 && statements[0].Kind == tree.Block {
		statements = statements[0].Parts
	}
	for _, statement := range statements {
		if at, wanted := w.places.statement(statement); wanted && w.places.anyWanted(statement) && !w.places.isCompilers(statement) {
			f.Part, f.File, f.Line, f.EndLine = true, at.file, at.line, at.line
			return f, true
		}
	}
	return f, false
}

// parameters describes the names that a function's parameters declare, and returns them, each after a comma.
func (w *weaver) parameters(params []*tree.Node) (list string) {
	function := &w.out.Functions[w.frame.function]
	for i, param := range params {
		for _, target := range targetsOf(param, nil) {
			if binding := w.binding(target.name); binding != jssyntax.None {
				index := w.variable(binding)
				w.out.Variables[index].Argument, w.out.Variables[index].Path = i+1, target.path
				function.Params, list = append(function.Params, index), list+","+target.name.Word
			}
		}
	}
	return list
}

// capturedCopies reports the loop variables that this closure sees, which are not those of the loop's latest turn.
func (w *weaver) capturedCopies(at int32) (code string) {
	for _, binding := range slices.Clone(w.frame.captured) {
		site := w.site(at, format.Site{Kind: format.Captured, Variable: w.variable(binding)})
		code += "try{" + w.report("v", site) + "," + w.outline.Name(binding) + ")}catch{}"
	}
	return code
}

// target is a name in a pattern. path leads to its value from the pattern's, and ends in "" where that is not known.
type target struct {
	name *tree.Node
	path []string
}

func targetsOf(pattern *tree.Node, path []string) (targets []target) {
	if pattern == nil {
		return nil
	}
	switch pattern = pattern.Bare(); pattern.Kind {
	case tree.Name:
		return []target{{pattern, path}}
	case tree.Assign:
		return targetsOf(pattern.Parts[0], path)
	case tree.Spread:
		return targetsOf(pattern.Parts[0], append(slices.Clip(path), ""))
	case tree.Array, tree.Object:
		for i, part := range pattern.Parts {
			switch {
			case part == nil || part.Kind == tree.Spread:
				targets = append(targets, targetsOf(part, path)...)
			case part.Kind == tree.Property:
				targets = append(targets, targetsOf(part.Parts[1], append(slices.Clip(path), part.Word))...)
			default:
				targets = append(targets, targetsOf(part, append(slices.Clip(path), strconv.Itoa(i)))...)
			}
		}
	}
	return targets
}
