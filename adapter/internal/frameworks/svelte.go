package frameworks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// svelte is Svelte 5, with runes or without. It keeps a variable as it is, in a signal, behind
// a function, or not at all: a prop is then a member of the component's second parameter.
type svelte struct{ asMapped }

// Whether a variable is a signal depends on all its uses, and a minifier hides which calls are the
// runtime's. So the value is asked: the author's code never holds a signal.
const (
	isSignal = `typeof %[1]s?.equals=="function"&&%[1]s.reactions!==void 0`
	// isCurrent holds for state, and for a derived that is neither dirty nor maybe so. Releases without wv had other flags.
	isCurrent = `(!%[1]s.fn||"wv"in %[1]s&&!(%[1]s.f&0x801800))`
)

var (
	svelteRune  = pattern(`=\s*\$(state|derived)\b`)
	svelteRunes = pattern(`\$(state|derived|props|effect)\b`)
	svelteProps = pattern(`=\s*\$props\s*(<.*>)?\(\s*\)(\s+as\s.*)?$`)
	// These match the generated declarator of a prop, of a store's value, and of a part of a pattern.
	svelteProp   = pattern("^\\s*=\\s*[\\w$.]+\\(\\s*[\\w$]+\\s*,\\s*[\"'`]")
	svelteStore  = pattern("^\\s*=\\s*\\(\\)\\s*=>[^;]*?[\"'`](\\$[\\w$]+)[\"'`]")
	svelteGetter = pattern(`^\s*=\s*\(\)\s*=>`)

	svelteLabel   = pattern(`(?m)^\s*\$:\s*([\w$]+)\s*=[^=]`)
	svelteElement = pattern(`<[a-z][\w-]*$|<$`)
)

var svelteFiles = []string{".svelte", ".svelte.js", ".svelte.ts"}

func (svelte) mayBeIn(_ string, m *sourcemaps.Map) bool {
	return sourcesNamed(m, svelteFiles...) != nil
}

func (svelte) compiled(s *Script) []int { return sourcesNamed(s.m, svelteFiles...) }

// evaluating drops the code that finds an element, which runs once, and not when its content changes.
func (svelte) evaluating(s *Script, f *file, spans []sourcemaps.Span) []sourcemaps.Span {
	return unlessAll(spans, func(span sourcemaps.Span) bool {
		at := s.originIn(f, s.index.Offset(span.Start))
		return at != none && !f.inScript(at) && !startsUpper(f.text[at:]+" ") && svelteElement().MatchString(f.text[max(at-64, 0):at])
	})
}

// sveltePlace is a Place while it is described.
type sveltePlace struct {
	*Place
	// runtime is the namespace of Svelte's functions, which a bundler dissolves.
	runtime string
}

func (svelte) describe(place *Place) bool {
	p, f := sveltePlace{Place: place}, place.file
	if binding := p.s.code.Lookup(p.scope, "$"); binding != none && p.s.code.Imports[p.s.code.Bindings[binding].Start].Name == jssyntax.Namespace &&
		!strings.Contains(p.s.code.Text, "$$renderer") && !strings.Contains(p.s.code.Text, "$$payload") { // A server has no signals.
		p.runtime, p.untrack = "$", "$.untrack"
	}
	if !f.scanned && f.scripts != nil {
		f.declarations, f.scanned = svelteDeclarations(f.text), true
	}
	p.addTemplate(p.ofTemplate)
	legacy := f.scripts != nil && !svelteRunes().MatchString(f.text)
	p.addScript(f.script.ScopeAt(p.original), func(binding int32) Variable { return p.ofScript(binding, legacy) })
	p.addImplicit()
	p.field = p.ofField
	return true
}

func (p sveltePlace) ofScript(binding int32, legacy bool) Variable {
	script := p.file.script
	v, b, written := p.scriptVariable(binding), script.Bindings[binding], declarator(script, binding)
	kind, isProp := svelteRune().FindString(written), svelteProps().MatchString(written)
	switch m := memberOf(script, binding); {
	case b.Role != jssyntax.Variable:
		return v
	case v.holder == none && isProp && !m.whole && !m.rest && !m.hasDefault:
		return p.heldBy(v.Name, p.props()).member(v.Name, m.key)
	case v.holder == none && (isProp || kind != ""):
		return p.heldBy(v.Name, none)
	case v.holder == none:
		return v
	case (isProp || b.Exported) && svelteProp().MatchString(declarator(p.s.code, v.holder)), p.isCalled(v):
		v.lazy = kind != ""
		return p.called(v)
	case kind != "" || legacy && b.Scope == 0:
		v.lazy = strings.HasSuffix(kind, "derived")
		return p.signal(v, !strings.Contains(written, "$state.raw") && !v.lazy && !legacy)
	}
	return v
}

func (p sveltePlace) ofTemplate(d declaration, v Variable) Variable {
	code := p.s.code
	if v.holder == none && d.by == "#each" && d.position == 1 {
		v = p.heldBy(d.name, p.indexOf(d))
	}
	if v.holder == none && d.position == none {
		return p.partOfDerived(d, v)
	}
	if v.holder == none || d.inner {
		return v
	}
	// A snippet's parameter has a default where it is a function: in the browser.
	if rest := afterWord(code.Text, code.Bindings[v.holder].Start); d.by == "#snippet" && code.Bindings[v.holder].Role == jssyntax.Parameter && strings.HasPrefix(rest, "=") ||
		d.position == none && svelteGetter().MatchString(rest) || p.isCalled(v) {
		return p.called(v)
	}
	v.lazy = d.by != "#each"
	return p.signal(v, false)
}

// indexOf finds the index of an each block, which is not mapped, beside the block's other variables.
func (p sveltePlace) indexOf(index declaration) int32 {
	for _, d := range p.file.declarations {
		if holder := p.holderOf(d.at); holder != none && d.from == index.from {
			f := functionAt(p.s.code, p.s.code.Bindings[holder].End)
			if parameter(p.s.code, f, 0) == holder { // the function that gives the key
				return parameter(p.s.code, f, 1)
			}
			return parameter(p.s.code, f, 2)
		}
	}
	return none
}

// partOfDerived serves {@const {a, b} = c}, of which the compiler makes one derived that has a and b.
func (p sveltePlace) partOfDerived(d declaration, v Variable) Variable {
	code := p.s.code
	end := closing(p.file.text, int32(strings.LastIndexByte(p.file.text[:d.from], '{')))
	for scope := p.scope; scope > 0 && d.by == "@const"; scope = code.Scopes[scope].Parent {
		for _, binding := range code.Declared(scope) {
			b := code.Bindings[binding]
			for _, mapping := range p.s.mappings(b.End, max(b.End, b.Ready)) {
				if at := p.file.offset(mapping.Original); mapping.Source != p.file.index || at < d.from || at > end {
					break
				}
				if v = p.signal(p.heldBy(d.name, binding), false); v.read != "" {
					v.read, v.Code, v.write, v.lazy = v.read+suffix(d.name), v.Code+suffix(d.name), "", true
					v.peek = v.Code
				}
				return v
			}
		}
	}
	return v
}

// addImplicit adds the values of stores, and the variables that "$: name =" declares.
func (p sveltePlace) addImplicit() {
	code, labels := p.s.code, map[int32]string{}
	for _, match := range svelteLabel().FindAllStringSubmatchIndex(p.file.script.Text, -1) {
		if name := p.file.text[match[2]:match[3]]; p.file.script.Own(0, name) == none {
			labels[int32(match[2])] = name
		}
	}
	for scope := p.scope; scope > 0; scope = code.Scopes[scope].Parent {
		for _, binding := range code.Declared(scope) {
			if store := svelteStore().FindStringSubmatch(declarator(code, binding)); store != nil && p.file.script.Own(0, store[1][1:]) != none {
				v := p.called(p.heldBy(store[1], binding))
				v.write = throwing("use " + store[1][1:] + ".set() to change a store")
				v.holder = none // A read subscribes to the store, so no list shows it.
				p.variables = append(p.variables, v)
			}
			if len(labels) == 0 {
				continue
			}
			for at := range p.s.reads(binding) {
				if original := p.s.originIn(p.file, at); labels[original] != "" && strings.HasPrefix(afterWord(code.Text, at), ",") {
					p.variables = append(p.variables, p.signal(p.heldBy(labels[original], binding), false))
					delete(labels, original)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Values(labels)) {
		p.variables = append(p.variables, p.signal(p.heldBy(name, p.namesake(name)), false))
	}
}

// props finds the component's second parameter.
func (p sveltePlace) props() int32 {
	if binding := p.s.code.Lookup(p.scope, "$$props"); binding != none {
		return binding
	}
	for _, f := range slices.Backward(p.s.functionsAround(p.scope)) {
		second := parameter(p.s.code, f, 1)
		if second == none {
			continue
		}
		// The function around it in a bundle has other files in it, and a block of the template has a mapped parameter.
		o, mapped := p.s.originOf(p.s.code.Bindings[second].Start)
		if mapped && o.source == p.file.index && !p.file.inScript(p.file.offset(o.at)) && o.at != (sourcemaps.Position{}) {
			break
		}
		for at := range p.s.reads(second) {
			if rest := afterWord(p.s.code.Text, at); strings.HasPrefix(rest, ".") && p.declaresProp(wordAt(rest, 1)) {
				return second
			}
		}
	}
	return none
}

func (p sveltePlace) declaresProp(key string) bool {
	script := p.file.script
	return slices.ContainsFunc(script.Declared(0), func(binding int32) bool {
		return memberOf(script, binding).key == key && svelteProps().MatchString(declarator(script, binding))
	})
}

// isCalled reports whether the compiler calls a variable where the author only named it.
func (p sveltePlace) isCalled(v Variable) bool {
	for at := range p.s.reads(v.holder) {
		original := p.s.originIn(p.file, at)
		if original != none && wordAt(p.file.text, original) == v.Name && strings.HasPrefix(afterWord(p.s.code.Text, at), "()") &&
			!hasAnyPrefix(afterWord(p.file.text, original), "(", "?.(", "!", "<") {
			return true
		}
	}
	return false
}

// called returns a variable that is read by calling it. It takes a value only if the component itself assigns to it.
func (p sveltePlace) called(v Variable) Variable {
	if v.read == "" {
		return v.lost(v.problem)
	}
	function := v.read
	v = v.through(function + "()")
	v.write = neverAssigned(v)
	for at := range p.s.reads(v.holder) {
		if rest := afterWord(p.s.code.Text, at); strings.HasPrefix(rest, "(") && !strings.HasPrefix(rest, "()") {
			v.write = function + "(" + newValue + ")"
		}
	}
	return v
}

// signal returns a variable that may be kept in a signal. deep says that an object which is assigned to it becomes reactive.
func (p sveltePlace) signal(v Variable, deep bool) Variable {
	if v.holder == none {
		return v
	}
	var uses []int32
	for at := range p.s.reads(v.holder) {
		if hasAnyPrefix(afterWord(p.s.code.Text, at), ".", "[") {
			return v
		}
		uses = append(uses, at)
	}
	if v.read == "" {
		return v.lost(v.problem)
	}
	return p.signalAt(v, uses, deep)
}

// signalAt takes the runtime's functions from the way in which the compiler wrote the uses at those offsets.
func (p sveltePlace) signalAt(v Variable, uses []int32, deep bool) Variable {
	signal, get, set := v.read, "", ""
	for _, at := range uses {
		lead, isArgument := strings.CutSuffix(before(p.s.code.Text, at), "(")
		callee, ok := p.s.code.UseAt(int32(len(lead) - len(lastWord(lead))))
		original := p.s.originIn(p.file, at)
		if !isArgument || !ok || !p.reaches(callee.Binding) || original == none || !strings.HasPrefix(p.file.text[original:], v.Name) {
			continue
		}
		written, next := strings.TrimSpace(p.file.text[int(original)+len(v.Name):]), p.s.code.Text[int(at)+len(signal):]
		switch lead := before(p.file.text, original); {
		case hasAnyPrefix(written, "++", "--") || strings.HasSuffix(lead, "++") || strings.HasSuffix(lead, "--"):
		case strings.HasPrefix(next, ")"):
			get = p.s.code.Name(callee.Binding)
		case assignment().MatchString(written):
			set = p.s.code.Name(callee.Binding)
		}
	}
	// Without a way to untrack, state is read past the runtime, lest an effect subscribe to it. In a teardown nothing
	// subscribes, and only the runtime knows the value from before the change.
	current, compute := fmt.Sprintf(isCurrent, signal)+"?"+signal+".v:", signal+".fn()"
	if get != "" {
		compute = get + "(" + signal + ")"
	}
	value := current + compute
	if p.runtime != "" {
		value, set = p.Untracked(p.runtime+".get("+signal+")"), p.runtime+".set"
	} else if get != "" && p.inTeardown() {
		value = compute
	}
	assign := neverAssigned(v)
	if set != "" {
		assign = fmt.Sprintf("%s(%s,%s,%t)", set, signal, newValue, deep)
	}
	test := fmt.Sprintf(isSignal, signal)
	v = v.through(fmt.Sprintf("(%s?%s:%s)", test, value, signal))
	v.Code = fmt.Sprintf("(%s?%s%s:%s)", test, current, throwing(NotComputed), signal)
	v.peek = v.Code
	v.write = fmt.Sprintf("%s?%s:%s=%s", test, assign, signal, newValue)
	return v
}

func neverAssigned(v Variable) string {
	return throwing(v.Name + " cannot be set here: the compiler left no way to, since the component does not assign to it")
}

// inTeardown reports whether the place is in a function that an effect may have returned.
func (p sveltePlace) inTeardown() bool {
	f := functionAt(p.file.script, p.original)
	if f == nil {
		return false
	}
	lead := before(p.file.text, f.Head)
	return lastWord(lead) == "return" || strings.HasSuffix(lead, "=>") || strings.HasSuffix(lead, "onDestroy(")
}

// ofField serves a private field that is declared with a rune. A public one has accessors.
func (p sveltePlace) ofField(object, name string) (Variable, bool) {
	declared := regexp.MustCompile(regexp.QuoteMeta(name) + `\b[^=;\n]*=\s*\$(state\.raw|state|derived)\b`).FindStringSubmatch(p.file.text)
	if declared == nil {
		return Variable{}, false
	}
	v, written := Variable{holder: none}.through(object+"."+name), object+"."+name
	v.Name = written
	var uses []int32
	if functions := p.s.functionsAround(p.scope); len(functions) > 0 {
		outer := functions[len(functions)-1]
		for at, mapping := range p.s.mappings(max(outer.Head-mappingReach, 0), outer.End+mappingReach) {
			if original := p.file.offset(mapping.Original); mapping.Source == p.file.index && strings.HasPrefix(p.file.text[original:], object+".#") &&
				wordAt(p.file.text, original+int32(len(object+".#"))) == name[1:] && strings.HasPrefix(p.s.code.Text[at:], object+".#") {
				v.read, uses = object+".#"+wordAt(p.s.code.Text, at+int32(len(object+".#"))), append(uses, at)
			}
		}
	}
	return p.signalAt(v, uses, declared[1] == "state"), true
}
