package frameworks

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// pattern compiles a regular expression when it is first used.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// attributes matches the rest of a start tag, whose values may hold a >.
const attributes = `(?:"[^"]*"|'[^']*'|[^"'>])*>`

var (
	rawElement = pattern(`(?s)<!--.*?-->|<style\b.*?</style|<script\b` + attributes + `(.*?)</script`)
	markupPart = pattern(`(?s)<!--.*?-->|<style\b.*?</style|<script\b.*?</script|\{\{.*?\}\}|</([\w:.-]+)\s*>|<([A-Za-z][\w:.-]*)` + attributes +
		`|@let\s+[\w$]+\s*=(?:"[^"]*"|'[^']*'|[^"';])*;|@([a-z]+(?: +if)?)\s*(\((?:"[^"]*"|'[^']*'|[^"'])*?\))?\s*\{|[{}]`)
	attributePart = pattern(`([^\s"'<>/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?`)
	voidElements  = strings.Fields("area base br col embed hr img input link meta source track wbr")
)

// scriptsOf blanks all of a markup text but the content of its script elements, and says where those are.
func scriptsOf(text string) (code string, scripts [][2]int32) {
	blanked, scripts := bytes.Repeat([]byte{'\n'}, len(text)), [][2]int32{}
	for _, match := range rawElement().FindAllStringSubmatchIndex(text, -1) {
		// A script element may also hold data.
		if from, to := match[2], match[3]; from >= 0 && !strings.Contains(text[match[0]:from], "json") {
			copy(blanked[from:], text[from:to])
			scripts = append(scripts, [2]int32{int32(from), int32(to)})
		}
	}
	return string(blanked), scripts
}

// node is an element of a template, an interpolation, or a block such as "@if (…) {…}".
type node struct {
	// name is the tag, "{{", or the block's keyword with its @.
	name       string
	start, end int32
	attributes []attribute
	// code is a block's parameters or an interpolation's expression.
	code attribute
}

// attribute has the offset of its value.
type attribute struct {
	name, value string
	at          int32
}

// nodesOf reads a template, in the order of the text. Without blocks, braces are text.
func nodesOf(text string, blocks bool) (nodes []node) {
	var open []int
	closeTo := func(match func(name string) bool, end int) {
		for i, index := range slices.Backward(open) {
			if match(nodes[index].name) {
				for _, inner := range open[i:] {
					nodes[inner].end = int32(end)
				}
				open = open[:i]
				return
			}
		}
	}
	for _, match := range markupPart().FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(match[2*n], 0):max(match[2*n+1], 0)] }
		n, opens := node{start: int32(match[0]), end: int32(match[1])}, false
		switch part := group(0); {
		case group(1) != "":
			closeTo(func(name string) bool { return name == group(1) }, match[1])
		case group(2) != "":
			n.name, n.attributes = group(2), attributesOf(text[:match[1]], match[5])
			opens = !strings.HasSuffix(part, "/>") && !slices.Contains(voidElements, n.name)
		case strings.HasPrefix(part, "{{"):
			n.name, n.code = "{{", attribute{value: part[2 : len(part)-2], at: n.start + 2}
		case !blocks || part[0] == '<':
		case part == "}":
			closeTo(func(name string) bool { return name[0] == '@' }, match[1])
		case strings.HasSuffix(part, ";"):
			n.name, n.code.value = "@let", strings.TrimSpace(part[len("@let"):])
		default:
			n.name, n.code.value, opens = "@"+group(3), strings.TrimSuffix(strings.TrimPrefix(group(4), "("), ")"), true
		}
		if opens {
			open, n.end = append(open, len(nodes)), int32(len(text))
		}
		if n.name != "" {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func attributesOf(text string, from int) (found []attribute) {
	for _, match := range attributePart().FindAllStringSubmatchIndex(text[from:], -1) {
		a := attribute{name: text[from+match[2] : from+match[3]]}
		if start := max(match[4], match[6], match[8]); start >= 0 {
			a.value, a.at = text[from+start:from+max(match[5], match[7], match[9])], int32(from+start)
		}
		found = append(found, a)
	}
	return found
}

// walk calls visit for each byte of a piece of code outside its strings and comments, with the number of
// brackets around it, until visit returns false. It returns the number that were left open.
func walk(code string, visit func(offset, depth int) bool) (depth int) {
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '"' || c == '\'' || c == '`':
			for i++; i < len(code) && code[i] != c; i++ {
				if code[i] == '\\' {
					i++
				}
			}
			continue
		case hasAnyPrefix(code[i:], "//", "/*"):
			next, _ := jssyntax.SkipSpace(code, i)
			i = max(next-1, i)
			continue
		case c == ')' || c == ']' || c == '}':
			depth--
		}
		if !visit(i, depth) {
			break
		}
		if c := code[i]; c == '(' || c == '[' || c == '{' {
			depth++
		}
	}
	return depth
}

// flatten blanks what is in brackets, strings and comments, and returns the number of brackets left open.
func flatten(code string) (string, int) {
	flat := bytes.Repeat([]byte{' '}, len(code))
	open := walk(code, func(offset, depth int) bool {
		if depth == 0 {
			flat[offset] = code[offset]
		}
		return true
	})
	return string(flat), open
}

// closing returns the offset of the bracket that closes the one at an offset, or none.
func closing(text string, opener int32) int32 {
	found := int32(none)
	walk(text[opener:], func(offset, depth int) bool {
		if offset > 0 && depth == 0 {
			found = opener + int32(offset)
		}
		return found == none
	})
	return found
}

// declaration is a variable that a template declares.
type declaration struct {
	name string
	// at is where its name stands, and from and to bound where it can be named.
	at, from, to int32
	// inner is set for a variable of a function within an expression.
	inner bool
	// definition is set for the name of a piece of template.
	definition bool
	// position is its place in a list of patterns, or none if it is destructured.
	position int
	// by is the framework's word for what declares it.
	by string
}

// declaredByPatterns reads a list such as "{id, name}, index" that stands at an offset.
func declaredByPatterns(list string, at int32, by string) (found []declaration) {
	o, ok := jssyntax.Parse("("+list+"\n)=>{}", jssyntax.Authored)
	if !ok || len(o.Functions) == 0 {
		return nil
	}
	f := &o.Functions[0]
	for _, binding := range o.Declared(f.Scope) {
		found = append(found, declaration{name: o.Name(binding), at: at - 1 + o.Bindings[binding].Start, position: positionOf(o, f, binding), by: by})
	}
	return found
}

// declaredByFunctions reads the variables of the functions in an expression that stands at an offset.
func declaredByFunctions(expression string, at int32) (found []declaration) {
	if !strings.Contains(expression, "=>") && !strings.Contains(expression, "function") {
		return nil
	}
	o, ok := jssyntax.Parse("("+expression+"\n)", jssyntax.Authored)
	if !ok {
		return nil
	}
	for i, b := range o.Bindings {
		scope := o.Scopes[b.Scope]
		found = append(found, declaration{name: o.Name(int32(i)), at: at - 1 + b.Start, from: at + scope.Start, to: at - 1 + scope.End, inner: true})
	}
	return found
}
