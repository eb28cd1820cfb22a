package weave

import (
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/recording/format"
)

// mutators are the methods that change an array, a Map or a Set.
var mutators = []string{"push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin", "set", "add", "delete", "clear"}

// maxTouched bounds the arguments that are looked at again after a call.
const maxTouched = 3

func (w *weaver) call(n *tree.Node) flow {
	if kind := w.testKind(n); kind != "" {
		w.declareTest(n, kind)
		return flow{}
	}
	var hands []int32
	for _, argument := range n.Parts[1:] {
		if argument.Kind == tree.Name {
			hands = append(hands, w.binding(argument))
		}
	}
	method := "c"
	if isMutator(n) {
		method = "m"
	}
	from := w.around(n, method, func() (format.Site, string) { return w.callParts(n, !isOptional(n)) })
	w.handed[from.operands[0].Index] = hands
	return from
}

func isMutator(call *tree.Node) bool {
	callee := call.Parts[0]
	return call.Kind == tree.Call && callee.Kind == tree.Member && slices.Contains(mutators, callee.Word)
}

// callParts rewrites a call's callee and arguments. With touch, more gives the objects that it may have changed.
func (w *weaver) callParts(n *tree.Node, touch bool) (site format.Site, more string) {
	callee, name := n.Parts[0], w.name(n.Parts[0])
	site = format.Site{Kind: format.Call, Key: name[strings.LastIndexByte(name, '.')+1:], Mutates: isMutator(n)}
	site.Effect = strings.HasPrefix(name, "console.") || name == "fetch"
	receiver, peeked := "void 0", false
	switch {
	case callee.Kind == tree.Member && n.Kind == tree.Call:
		var from flow
		if receiver, peeked = w.peek(callee.Parts[0]); !peeked && site.Mutates && touch {
			receiver, from = w.kept(callee.Parts[0])
		} else {
			from = w.quoted(callee.Parts[0])
		}
		if site.From = from.as(format.Receiver); callee.Parts[1] != nil {
			w.quoted(callee.Parts[1])
		}
	case n.Kind == tree.New:
		// A call in its callee would take the arguments.
		w.nested(callee)
	default:
		w.quoted(callee)
	}
	// The arguments may change what the receiver's text means, as in rows[i].push(i++).
	early := peeked && touch && site.Mutates && slices.ContainsFunc(n.Parts[1:], mayAssign) && n.Parts[1].Kind != tree.Spread
	if early {
		temp := w.temp()
		w.insert(n.Parts[1].Start, "("+temp+"="+receiver+",")
		receiver = temp
	}
	touched := []string{receiver}
	for i, argument := range n.Parts[1:] {
		site.From = append(site.From, w.argument(argument, site, n.Kind == tree.Tagged).as(strconv.Itoa(i))...)
		if early && i == 0 {
			w.insert(argument.End, ")")
		}
		if again, ok := w.peek(argument); ok && argument.Kind != tree.Literal && len(touched) <= maxTouched && !site.Effect && !site.Mutates {
			touched = append(touched, again)
		}
	}
	if !touch || site.Effect || len(touched) == 1 && receiver == "void 0" {
		return site, ""
	}
	return site, "," + strings.Join(touched, ",")
}

// argument rewrites one. What is printed, sent, asserted or given to a promise is kept as it is at that moment.
func (w *weaver) argument(n *tree.Node, call format.Site, tagged bool) flow {
	switch {
	case n.Kind == tree.Spread:
		return flow{operands: w.quoted(n.Parts[0]).operands}
	case tagged:
		return w.quoted(n)
	case n.Kind == tree.Name && (call.Effect || call.Key == "resolve" || w.inTest()), n.Kind == tree.Literal && (call.Effect || call.Mutates):
		return w.reported(n, "v", format.Site{Kind: format.Computed})
	}
	return w.single(n)
}

// peek returns code that gives the value of a variable or of a member of one, without running a getter.
func (w *weaver) peek(n *tree.Node) (code string, ok bool) {
	if w.isPlain(n) {
		return w.Text[n.Start:n.End], true
	}
	if n.Kind != tree.Member || n.Optional {
		return "void 0", false
	}
	object, ok := w.peek(n.Parts[0])
	switch key := n.Parts[1]; {
	case !ok, key != nil && !w.isPlain(key):
		return "void 0", false
	case key != nil:
		return w.frame.name + ".k(" + object + "," + w.Text[key.Start:key.End] + ")", true
	case n.Word[0] == '#' && object == "this" && !w.isPrivateAccessor(n.Word):
		return "this." + n.Word, true
	case n.Word[0] == '#':
		return "void 0", false
	}
	return w.frame.name + ".k(" + object + `,"` + n.Word + `")`, true
}

func (w *weaver) isPrivateAccessor(name string) bool {
	return slices.ContainsFunc(w.outline.Functions, func(f jssyntax.Function) bool {
		return f.Name == name && (strings.Contains(w.Text[f.Head:f.Start], "get") || strings.Contains(w.Text[f.Head:f.Start], "set"))
	})
}
