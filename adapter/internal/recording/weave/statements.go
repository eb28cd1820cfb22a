package weave

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/recording/format"
)

func (w *weaver) statements(list []*tree.Node) {
	for _, n := range list {
		w.statement(n)
	}
}

// step starts a statement, and returns the code that reports it. A compiler's own is no pass through its line.
func (w *weaver) step(n *tree.Node, kind format.SiteKind) string {
	f := w.frame
	at, wanted := w.places.statement(n)
	if !wanted || w.out.Functions[f.function].Part && w.places.isCompilers(n) {
		at, kind = f.place, format.Again
	}
	f.statement = int32(len(w.out.Sites))
	site := w.site(n.Start, format.Site{Kind: kind})
	f.place, w.out.Sites[site].File, w.out.Sites[site].Line = at, at.file, at.line
	return w.report("s", site) + ");"
}

// statement rewrites one where there is room for several.
func (w *weaver) statement(n *tree.Node) {
	inner := n
	for inner.Kind == tree.Labeled || inner.Kind == tree.Export {
		inner = inner.Parts[0]
	}
	if inner.Kind != tree.Block && w.frame.loose {
		if _, wanted := w.places.statement(n); !wanted {
			w.nested(n)
			return
		}
	}
	switch inner.Kind {
	case tree.Inert:
	case tree.Definition:
		w.nested(inner)
	case tree.Block, tree.Try:
		w.compound(inner)
	case tree.If, tree.For, tree.ForEach, tree.While, tree.DoWhile, tree.Switch:
		w.insert(n.Start, w.step(n, format.Step))
		w.compound(inner)
	default:
		w.insert(n.Start, w.step(n, format.Step))
		if w.simple(inner); w.Text[n.End-1] != ';' {
			// What was added may have changed where the language would put one.
			w.insert(n.End, ";")
		}
	}
}

// sole rewrites a statement where there is room for one, after the code first.
func (w *weaver) sole(n *tree.Node, first string) {
	if n.Kind == tree.Block && first == "" || n.Kind == tree.Definition {
		w.statement(n)
		return
	}
	w.insert(n.Start, "{"+first)
	w.statement(n)
	w.insert(n.End, "}")
}

func (w *weaver) simple(n *tree.Node) {
	switch n.Kind {
	case tree.Variables:
		w.declare(n)
	case tree.Expression:
		w.value(n.Parts[0])
	case tree.Return:
		if n.Parts[0] != nil {
			w.reported(n.Parts[0], "v", format.Site{Kind: format.Return})
		}
	case tree.Throw:
		w.reported(n.Parts[0], "v", format.Site{Kind: format.Throw})
	}
}

func (w *weaver) compound(n *tree.Node) {
	switch parts := n.Parts; n.Kind {
	case tree.Block:
		w.statements(parts)
	case tree.If:
		w.branch(parts[0], format.Truthy)
		if w.sole(parts[1], ""); parts[2] != nil {
			w.sole(parts[2], "")
		}
	case tree.For:
		if parts[0] != nil && parts[0].Kind == tree.Variables {
			w.declare(parts[0])
		} else if parts[0] != nil {
			w.value(parts[0])
		}
		w.again(parts[1], func() { w.branch(parts[1], format.Truthy) })
		w.again(parts[2], func() { w.value(parts[2]) })
		w.sole(parts[3], "")
	case tree.ForEach:
		w.forEach(n)
	case tree.While:
		w.again(parts[0], func() { w.branch(parts[0], format.Truthy) })
		w.sole(parts[1], "")
	case tree.DoWhile:
		w.sole(parts[0], "")
		w.again(parts[1], func() { w.branch(parts[1], format.Truthy) })
	case tree.Switch:
		w.branch(parts[0], format.Cases)
		for _, arm := range parts[1:] {
			w.nested(arm.Parts[0])
			w.statements(arm.Parts[1:])
		}
	case tree.Try:
		w.statements(parts[0].Parts)
		if w.pattern(parts[1], w.nested); parts[2] != nil {
			w.insert(parts[2].Start+1, asStatements(w.assignments(parts[1], format.Caught, flow{})))
			w.statements(parts[2].Parts)
		}
		if parts[3] != nil {
			w.statements(parts[3].Parts)
		}
	}
}

// again rewrites a loop's test or update. One that calls says so first, or its calls would seem to come from the body.
func (w *weaver) again(n *tree.Node, rewrite func()) {
	if n == nil {
		return
	}
	if n.Has(func(part *tree.Node) bool { return part.Kind == tree.Call || part.Kind == tree.New }) {
		w.insert(n.Start, strings.TrimSuffix(w.step(n, format.Again), ";")+",")
	}
	rewrite()
}

func (w *weaver) forEach(n *tree.Node) {
	pattern := n.Parts[0]
	if w.pattern(pattern, w.nested); pattern.Kind == tree.Variables {
		pattern = pattern.Parts[0].Parts[0]
	} else {
		w.noteReassigned(pattern)
	}
	source := w.quoted(n.Parts[1])
	source.copied = false
	w.sole(n.Parts[2], asStatements(w.assignments(pattern, format.Item, source)))
}

// declare reports each variable from a declarator of its own, which declares nothing and so fits everywhere.
func (w *weaver) declare(n *tree.Node) {
	for _, declarator := range n.Parts {
		pattern, value := declarator.Parts[0], declarator.Parts[1]
		w.pattern(pattern, w.nested)
		var from flow
		switch {
		case value == nil:
		case pattern.Kind == tree.Name:
			from = w.value(value)
		default:
			from = w.quoted(value)
		}
		if n.Word == "var" {
			w.noteReassigned(pattern)
		}
		if reports := w.assignments(pattern, format.Assign, from); len(reports) > 0 && n.Word != "using" {
			w.insert(declarator.End, ",{}=("+strings.Join(reports, ",")+",0)")
		}
	}
}

// assignments returns an expression that reports each variable of a pattern, once that has been assigned.
func (w *weaver) assignments(pattern *tree.Node, kind format.SiteKind, from flow) (reports []string) {
	for _, target := range targetsOf(pattern, nil) {
		binding := w.binding(target.name)
		if binding == jssyntax.None {
			continue
		}
		site := format.Site{Kind: kind, Variable: w.variable(binding), Name: w.name(target.name), Copy: from.copied && !slices.Contains(target.path, "")}
		for _, operand := range from.operands {
			if site.Copy {
				operand.Path = slices.Concat(operand.Path, target.path)
				operand.Name = strings.Join(append([]string{operand.Name}, target.path...), ".")
			}
			site.From = append(site.From, operand)
		}
		reports = append(reports, w.report("v", w.site(target.name.Start, site))+","+target.name.Word+")")
	}
	return reports
}

func (w *weaver) noteReassigned(pattern *tree.Node) {
	for _, target := range targetsOf(pattern, nil) {
		if binding := w.binding(target.name); binding != jssyntax.None {
			w.out.Variables[w.variable(binding)].Reassigned = true
		}
	}
}

func asStatements(expressions []string) string {
	if len(expressions) == 0 {
		return ""
	}
	return strings.Join(expressions, ";") + ";"
}
