package frameworks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

var (
	angularViews = strings.Fields("@if @else @for @empty @case @default @defer @placeholder @loading @error ng-template ng-content")
	angularItem  = pattern(`^\s*([\w$]+)\s+of\b`)
	angularAlias = pattern(`(?:\blet\s|,)\s*([\w$]+)\s*=\s*(\$\w+)`)
	angularAs    = pattern(`(?s)^\s*(.*?)\s*\bas\s+([\w$]+)\s*$`)
	angularLet   = pattern(`\blet\s+([\w$]+)(?:\s*=\s*([\w$]+))?`)
	// angularLoop has the code for each variable that @for declares by itself, given the context.
	angularLoop = [][2]string{
		{"$index", "%[1]s.$index"}, {"$count", "%[1]s.$count"}, {"$first", "(%[1]s.$index===0)"},
		{"$last", "(%[1]s.$index===%[1]s.$count-1)"}, {"$even", "(%[1]s.$index%%2===0)"}, {"$odd", "(%[1]s.$index%%2===1)"},
	}
)

// isStructural reports whether an attribute, such as *ngFor, puts its element in a view.
func isStructural(a attribute) bool { return strings.HasPrefix(a.name, "*") }

func (n node) isView() bool {
	return slices.Contains(angularViews, strings.Fields(n.name)[0]) || slices.ContainsFunc(n.attributes, isStructural)
}

// addViews adds the variables of the depth views around an offset of the template. It reports false if there are not that many.
// There may be one more, since the code that shows a view maps to it.
func (p angularPlace) addViews(nodes []node, offset int32, depth int) bool {
	views := []node{{end: 1 << 30}}
	for _, n := range nodes {
		if n.isView() && n.start <= offset && offset < n.end {
			views = append(views, n)
		}
	}
	if depth == none || depth >= len(views) {
		return false
	}
	for level := depth; level >= 0; level-- {
		p.addStored(nodes, views[level])
		if level > 0 {
			p.addContext(views[level], p.context(depth-level, depth))
		}
	}
	return true
}

// addContext adds the variables that a view's own tag or block declares.
func (p angularPlace) addContext(n node, context Variable) {
	add := func(name, format string, local bool) {
		v := context.member(name, "")
		if v.read != "" {
			v = v.through(fmt.Sprintf(format, context.read))
		}
		if p.creating && format != "%[1]s" && !strings.HasSuffix(format, ".$implicit") {
			v = v.lost("Angular has not set it yet, since it is still creating this part of the template")
		}
		if v.local = local; !local {
			v.holder = none
		}
		p.variables = append(p.variables, v)
	}
	key := func(key string) string { return "%[1]s" + suffix(cmp.Or(key, "$implicit")) }
	if item := angularItem().FindStringSubmatch(n.code.value); n.name == "@for" && item != nil {
		add(item[1], key(""), true)
		for _, implicit := range angularLoop {
			for _, alias := range angularAlias().FindAllStringSubmatch(n.code.value, -1) {
				if alias[2] == implicit[0] {
					add(alias[1], implicit[1], true)
				}
			}
			add(implicit[0], implicit[1], false)
		}
	} else if as := angularAs().FindStringSubmatch(n.code.value); as != nil {
		add(as[2], "%[1]s", true)
	}
	for _, a := range n.attributes {
		if name, ok := strings.CutPrefix(a.name, "let-"); ok {
			add(name, key(a.value), true)
		}
		if !isStructural(a) {
			continue
		}
		for _, let := range angularLet().FindAllStringSubmatch(a.value, -1) {
			add(let[1], key(let[2]), true)
		}
		for i, clause := range strings.Split(a.value, ";") {
			switch as := angularAs().FindStringSubmatch(clause); {
			case as == nil:
			case i > 0:
				add(as[2], key(lastWord(as[1])), true)
			case strings.HasPrefix(as[1], "let "):
				add(as[2], key(a.name[1:]+"Of"), true)
			default:
				add(as[2], key(a.name[1:]), true)
			}
		}
	}
}

// addStored adds a view's references and its @let variables. The compiler fetches one only where it is used, as name_r1.
func (p angularPlace) addStored(nodes []node, view node) {
	var stored []string
	var skipTo int32
	for _, n := range nodes {
		if n.start < max(view.start, skipTo) || n.start >= view.end {
			continue
		}
		isOwn := n.start == view.start && view.name != ""
		if n.name == "@let" {
			stored = append(stored, wordAt(n.code.value, 0))
		}
		// A reference on an element with a structural attribute is inside its view, and one on ng-template outside.
		if isOwn == slices.ContainsFunc(n.attributes, isStructural) {
			for _, a := range n.attributes {
				if name, ok := strings.CutPrefix(a.name, "#"); ok {
					stored = append(stored, name)
				}
			}
		}
		if n.isView() && !isOwn {
			skipTo = n.end
		}
	}
	for _, name := range stored {
		v := Variable{Name: name, holder: none}.lost("Angular fetches it only for the bindings that use it, and a minifier hides even that. Stop on a line that uses it, or evaluate what it stands for")
		for scope := p.scope; scope >= p.function.Scope; scope = p.s.code.Scopes[scope].Parent {
			for _, binding := range p.s.code.Declared(scope) {
				number, ok := strings.CutPrefix(p.s.code.Name(binding), name+"_r")
				if ok && strings.Trim(number, "0123456789") == "" && p.s.code.Bindings[binding].Ready <= p.offset {
					v = p.heldBy(name, binding)
				}
			}
		}
		p.add(v)
	}
}

// refusePipes keeps "items | async" from being taken for a bitwise or, which templates do not have.
func refusePipes(expression string, tokens []jssyntax.Token) string {
	if slices.ContainsFunc(tokens, func(t jssyntax.Token) bool { return t.Kind == jssyntax.Operator && t.In(expression) == "|" }) {
		return "a pipe has state of its own, and is not run for a debugger. Evaluate what goes into it"
	}
	return ""
}
