package weave

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/recording/format"
)

// isPlain reports whether an expression can be evaluated once more without running any code.
func (w *weaver) isPlain(n *tree.Node) bool {
	switch n.Kind {
	case tree.This:
		return true
	case tree.Literal:
		return n.Word != "super" && n.Word != "import" && n.Word[0] != '/' && !strings.ContainsAny(n.Word, "\r\n\u2028\u2029")
	case tree.Name:
		return w.binding(n) != jssyntax.None || n.Word == "exports" || n.Word == "module"
	}
	return false
}

// mayAssign reports whether an expression could give a variable another value.
func mayAssign(n *tree.Node) bool {
	return n.Has(func(part *tree.Node) bool {
		return slices.Contains([]tree.Kind{tree.Assign, tree.Update, tree.Call, tree.New, tree.Tagged, tree.Await, tree.Yield}, part.Kind)
	})
}

// isOptional reports whether a chain can stop short before its end.
func isOptional(n *tree.Node) bool {
	for ; n.Kind == tree.Member || n.Kind == tree.Call; n = n.Parts[0] {
		if n.Optional {
			return true
		}
	}
	return false
}

// isNameless reports whether an assignment would give an expression's value a name.
func isNameless(n *tree.Node) bool {
	return n.Bare().Kind == tree.Function || n.Bare().Kind == tree.Class
}

// kept rewrites an expression, and returns code that gives its value again after later has run.
func (w *weaver) kept(n *tree.Node, later ...*tree.Node) (again string, _ flow) {
	// Node finds a CommonJS module's exports by the text "exports.name =".
	constant := n.Kind != tree.Name || n.Word == "exports" || n.Word == "module"
	if w.isPlain(n) && (constant || !slices.ContainsFunc(later, mayAssign)) {
		return w.Text[n.Start:n.End], w.quoted(n)
	}
	if isNameless(n) || n.Kind == tree.Literal {
		return "void 0", w.quoted(n)
	}
	again = w.temp()
	w.insert(n.Start, "("+again+"=(")
	from := w.value(n)
	w.insert(n.End, "))")
	return again, from
}

// holderAndKey rewrites the parts of a member, and returns the arguments that report its object and its key.
func (w *weaver) holderAndKey(member *tree.Node, site *format.Site, later ...*tree.Node) (more string) {
	object, key := member.Parts[0], member.Parts[1]
	site.Key = member.Word
	if isOptional(object) {
		// Parentheses would end the chain.
		from := w.quotedMember(member)
		site.From, site.Copy = from.operands, from.copied
		return ""
	}
	again, from := w.kept(object, append(later, key)...)
	more, site.From = ","+again, from.as(format.Receiver)
	if key != nil && member.Optional {
		// The key may not have been evaluated, and a variable not be set.
		site.From = append(site.From, w.value(key).as(format.Key)...)
	} else if key != nil {
		again, from = w.kept(key, later...)
		more, site.From = more+","+again, append(site.From, from.as(format.Key)...)
	}
	return more
}

func (w *weaver) read(n *tree.Node) flow {
	return w.around(n, "p", func() (format.Site, string) {
		site := format.Site{Kind: format.Read}
		more := w.holderAndKey(n, &site)
		return site, more
	})
}

// quotedMember leaves a member to be looked up in what the recording knows of its object.
func (w *weaver) quotedMember(n *tree.Node) flow {
	from := w.quoted(n.Parts[0])
	if key := n.Parts[1]; key != nil {
		return flow{operands: slices.Concat(from.operands, w.quoted(key).operands)}
	}
	if !from.copied || len(from.operands) != 1 {
		return flow{operands: from.operands}
	}
	operand := from.operands[0]
	operand.Path, operand.Name = append(slices.Clip(operand.Path), n.Word), w.name(n)
	return one(operand)
}

// assign rewrites an assignment, ++ or --.
func (w *weaver) assign(n *tree.Node) flow {
	target := n.Parts[0].Bare()
	if target.Kind == tree.Member {
		return w.write(n, target, format.Write)
	}
	w.noteReassigned(target)
	if target.Kind != tree.Name || w.binding(target) == jssyntax.None || n.Kind == tree.Assign && isNameless(n.Last()) {
		return w.assignThenReport(n, target)
	}
	method, more := "v", ""
	if n.Kind == tree.Update && !n.Prefix {
		method, more = "u", ","+target.Word
	}
	return w.around(n, method, func() (format.Site, string) {
		site := format.Site{Kind: format.Assign, Variable: w.variable(w.binding(target)), Name: w.name(target)}
		if n.Word != "=" {
			site.From = w.quoted(target).operands
		}
		if n.Kind == tree.Assign {
			from := w.value(n.Last())
			site.From, site.Copy = append(site.From, from.operands...), from.copied && copies(n.Word)
		}
		return site, more
	})
}

func copies(operator string) bool {
	return operator == "=" || operator == "||=" || operator == "&&=" || operator == "??="
}

// assignThenReport serves a pattern, and a function, whose name in stacks a call around it would change.
func (w *weaver) assignThenReport(n, target *tree.Node) flow {
	temps, opening := w.frame.temps, w.insert(n.Start, "")
	defer func() { w.frame.temps = temps }()
	var writes []func(flow) string
	w.pattern(target, func(member *tree.Node) {
		site := format.Site{Kind: format.Write, Name: w.name(member)}
		more := w.holderAndKey(member, &site, n)
		writes = append(writes, func(from flow) string {
			site.From = append(site.From, from.operands...)
			return w.written(member, site, more)
		})
	})
	var from flow
	if n.Kind == tree.Assign && target.Kind == tree.Name {
		from = w.value(n.Last())
	} else if n.Kind == tree.Assign {
		from = w.quoted(n.Last())
	}
	all := w.assignments(target, format.Assign, from)
	for _, write := range writes {
		all = append(all, write(from))
	}
	switch reports := strings.Join(all, ","); {
	case reports == "":
	case target.Kind == tree.Name:
		w.edits[opening].Text = "("
		w.insert(n.End, ","+reports+")")
	default:
		w.edits[opening].Text = "["
		w.insert(n.End, ","+reports+"][0]")
	}
	return from
}

// write rewrites an expression that changes a member.
func (w *weaver) write(n, member *tree.Node, kind format.SiteKind) flow {
	if n.Kind == tree.Assign && isNameless(n.Last()) {
		w.writeFunction(n, member)
		return flow{}
	}
	method := "w"
	if n.Kind == tree.Update && !n.Prefix {
		method = map[string]string{"++": "i", "--": "d"}[n.Word]
	}
	return w.around(n, method, func() (format.Site, string) {
		site := format.Site{Kind: kind, Name: w.name(member), Updates: kind == format.Write && n.Word != "="}
		if n.Kind != tree.Assign {
			more := w.holderAndKey(member, &site)
			return site, more
		}
		more := w.holderAndKey(member, &site, n.Last())
		from := w.value(n.Last())
		site.From, site.Copy = append(site.From, from.operands...), from.copied && copies(n.Word)
		return site, more
	})
}

// writeFunction leaves the member's text as it is, since the engine names the function after it.
func (w *weaver) writeFunction(n, member *tree.Node) {
	holder, known := w.peek(member.Parts[0])
	key := member.Parts[1]
	if !known || key != nil && !w.isPlain(key) {
		w.nested(n)
		return
	}
	if key != nil {
		holder += "," + w.Text[key.Start:key.End]
	}
	w.insert(n.Start, "[")
	w.nested(n)
	w.insert(n.End, ","+w.written(member, format.Site{Kind: format.Write, Name: w.name(member), Key: member.Word}, ","+holder)+"][0]")
}

// written returns code that reports a member once it has been assigned. more is as from holderAndKey.
func (w *weaver) written(member *tree.Node, site format.Site, more string) string {
	index := w.site(anchor(member), site)
	switch {
	case member.Parts[1] != nil:
		return w.report("j", index) + more + ")"
	case member.Word[0] != '#':
		return w.report("j", index) + more + `,"` + member.Word + `")`
	case more == ",this" && !w.isPrivateAccessor(member.Word):
		return w.report("w", index) + ",this." + member.Word + ",this)"
	}
	return "0"
}
