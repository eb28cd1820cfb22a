package weave

import (
	"slices"
	"strconv"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/recording/format"
)

// flow says where the value of an expression comes from.
type flow struct {
	operands []format.Operand
	// copied is set if the value is one of the operands, unchanged.
	copied bool
}

func one(operand format.Operand) flow { return flow{[]format.Operand{operand}, true} }

func (w *weaver) ofSite(site int32) flow {
	return one(format.Operand{Index: site, Name: w.out.Sites[site].Name})
}

// as returns the operands in a role.
func (f flow) as(role string) []format.Operand {
	operands := slices.Clone(f.operands)
	for i := range operands {
		operands[i].Role = role
	}
	return operands
}

// around wraps a node in a report. inside rewrites the node, and returns the site and any further arguments.
func (w *weaver) around(n *tree.Node, method string, inside func() (site format.Site, more string)) flow {
	temps, opening := w.frame.temps, w.insert(n.Start, "")
	site, more := inside()
	if site.Name == "" {
		site.Name = w.name(n)
	}
	index := w.site(anchor(n), site)
	if w.edits[opening].Text = w.report(method, index) + ","; n.Kind == tree.Sequence {
		w.edits[opening].Text, more = w.edits[opening].Text+"(", ")"+more
	}
	w.insert(n.End, more+")")
	w.frame.temps = temps
	return w.ofSite(index)
}

// anchor returns the offset whose line an expression counts for. In a chain over several lines, that is its last name's.
func anchor(n *tree.Node) int32 {
	if n.Kind == tree.Call {
		n = n.Parts[0]
	}
	if n.Kind == tree.Member && n.Parts[1] == nil {
		return n.End - int32(len(n.Word))
	}
	return n.Start
}

// reported rewrites an expression, and reports its value from a site.
func (w *weaver) reported(n *tree.Node, method string, site format.Site) flow {
	return w.around(n, method, func() (format.Site, string) {
		from := w.value(n)
		site.From, site.Copy = from.operands, from.copied
		return site, ""
	})
}

// reportsItself reports whether value gives an expression a site of its own.
func (w *weaver) reportsItself(n *tree.Node) bool {
	switch n = n.Bare(); n.Kind {
	case tree.Member, tree.New, tree.Tagged, tree.Await, tree.Array, tree.Object:
		return true
	case tree.Call:
		return w.testKind(n) == ""
	}
	return false
}

// branch rewrites an expression that decides where the program goes.
func (w *weaver) branch(n *tree.Node, test format.Test) flow {
	if !w.reportsItself(n) {
		return w.reported(n, "v", format.Site{Kind: format.Computed, Branch: test})
	}
	from := w.value(n)
	w.out.Sites[from.operands[0].Index].Branch = test
	return from
}

// single rewrites an expression so that it is at most one operand, as an argument must be to be told from the others.
func (w *weaver) single(n *tree.Node) flow {
	switch n.Bare().Kind {
	case tree.Binary, tree.Logical, tree.Conditional, tree.Template, tree.Update, tree.Assign, tree.Sequence:
	case tree.Unary:
		if n.Bare().Parts[0].Kind == tree.Literal {
			return w.value(n)
		}
	default:
		return w.value(n)
	}
	return w.reported(n, "v", format.Site{Kind: format.Computed})
}

// value rewrites an expression whose value is used.
func (w *weaver) value(n *tree.Node) flow {
	switch n.Kind {
	case tree.Name:
		if binding := w.binding(n); binding != jssyntax.None && w.outline.Bindings[binding].Role == jssyntax.Imported {
			// No assignment in this script tells an import's value.
			return w.around(n, "v", func() (format.Site, string) { return format.Site{Kind: format.Read, Key: w.name(n)}, "" })
		}
	case tree.Group:
		return w.value(n.Parts[0])
	case tree.Member:
		return w.read(n)
	case tree.Call, tree.New, tree.Tagged:
		return w.call(n)
	case tree.Array, tree.Object:
		return w.around(n, "v", func() (format.Site, string) { return format.Site{Kind: format.Made, From: w.members(n)}, "" })
	case tree.Assign, tree.Update:
		return w.assign(n)
	case tree.Logical:
		test := format.Truthy
		if n.Word == "??" {
			test = format.Nullish
		}
		return either(w.branch(n.Parts[0], test), w.value(n.Parts[1]))
	case tree.Conditional:
		w.branch(n.Parts[0], format.Truthy)
		return either(w.value(n.Parts[1]), w.value(n.Parts[2]))
	case tree.Sequence:
		var last flow
		for _, part := range n.Parts {
			last = w.value(part)
		}
		return last
	}
	return w.quoted(n)
}

func either(a, b flow) flow {
	return flow{slices.Concat(a.operands, b.operands), a.copied && b.copied}
}

// quoted rewrites an expression that the engine may quote in an error, such as "a.b is not a function".
// It adds code only where the quote has "..." or "(intermediate value)".
func (w *weaver) quoted(n *tree.Node) flow {
	switch n.Kind {
	case tree.Name:
		if binding := w.binding(n); binding != jssyntax.None {
			return one(format.Operand{Kind: format.OfVariable, Index: w.variable(binding), Name: w.name(n)})
		}
		return one(format.Operand{Kind: format.OfConstant, Name: n.Word})
	case tree.This:
		return one(format.Operand{Kind: format.OfThis, Name: "this"})
	case tree.Literal:
		return one(format.Operand{Kind: format.OfConstant, Name: w.name(n)})
	case tree.Group:
		return w.quoted(n.Parts[0])
	case tree.Member:
		return w.quotedMember(n)
	case tree.Call, tree.New, tree.Tagged:
		site, _ := w.callParts(n, false)
		site.Silent, site.Name = true, w.name(n)
		return w.ofSite(w.site(anchor(n), site))
	case tree.Function, tree.Class:
		w.nested(n)
		return flow{}
	case tree.Await, tree.Yield:
		return w.suspend(n)
	case tree.Unary:
		return w.unary(n)
	case tree.Binary, tree.Template:
		var from flow
		for _, part := range n.Parts {
			from.operands = append(from.operands, w.value(part).operands...)
		}
		return from
	case tree.Sequence:
		// Only the last can be a callee that must keep its receiver.
		for _, part := range n.Parts[:len(n.Parts)-1] {
			w.value(part)
		}
		return w.quoted(n.Last())
	}
	return w.value(n)
}

func (w *weaver) unary(n *tree.Node) flow {
	switch operand := n.Parts[0].Bare(); {
	case n.Word == "delete" && operand.Kind == tree.Member:
		return w.write(n, operand, format.Delete)
	case n.Word == "delete", n.Word == "typeof" && operand.Kind == tree.Name:
		return flow{operands: w.quoted(operand).operands}
	case operand.Kind == tree.Literal:
		return one(format.Operand{Kind: format.OfConstant, Name: w.name(n)})
	}
	return flow{operands: w.value(n.Parts[0]).operands}
}

// suspend tells the frame when it stops running, so that what runs meanwhile does not seem to be called by it.
func (w *weaver) suspend(n *tree.Node) flow {
	return w.around(n, "v", func() (format.Site, string) {
		site, operand := format.Site{Kind: format.Awaited}, n.Parts[0]
		switch {
		case operand == nil:
			w.insert(n.End, " "+w.frame.name+".z()")
		case n.Word == "*":
			site.From = w.quoted(operand).operands
		default:
			w.insert(operand.Start, w.frame.name+".z(")
			if n.Kind == tree.Await {
				site.From = w.value(operand).operands
			} else {
				site.From = w.reported(operand, "v", format.Site{Kind: format.Yielded}).operands
			}
			w.insert(operand.End, ")")
		}
		return site, ""
	})
}

// members rewrites the inside of an array or an object literal.
func (w *weaver) members(n *tree.Node) (from []format.Operand) {
	// Each row of a table has a line of its own to be made at, unless the table is long.
	const mostRows = 200
	spread := len(n.Parts) <= mostRows && w.Names.PositionOf(n.Start).Line != w.Names.PositionOf(n.End).Line
	for i, part := range n.Parts {
		role := strconv.Itoa(i)
		if part != nil && part.Kind == tree.Property {
			if role = part.Word; part.Parts[0] != nil {
				w.value(part.Parts[0])
			}
			if part.Shorthand {
				from = append(from, w.quoted(part.Parts[1]).as(role)...)
				continue
			}
			part = part.Parts[1]
		}
		switch {
		case part == nil || isData(part) && (part.Kind == tree.Literal || !spread):
		case part.Kind == tree.Spread:
			from = append(from, w.quoted(part.Parts[0]).as(format.Spread)...)
		default:
			from = append(from, w.single(part).as(role)...)
		}
	}
	return from
}

// isData reports whether a literal holds only literals, all of which the snapshot of its outermost shows.
func isData(n *tree.Node) bool {
	return !n.Has(func(part *tree.Node) bool {
		return part.Kind != tree.Literal && part.Kind != tree.Array && part.Kind != tree.Object && part.Kind != tree.Property
	})
}
