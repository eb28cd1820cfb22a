package frameworks

import (
	"cmp"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/names"
	"stepgate/sourcemaps"
)

// NotComputed is what the Code of a lazy variable throws while its value is out of date.
const NotComputed = "<not computed yet>"

// Variable is one of the author's.
type Variable struct {
	Name string
	// Code gives the value for a list of variables, without computing a lazy one. It is empty if nothing can.
	Code string
	// Plain says that the value is that of the generated variable which holds it.
	Plain bool

	// holder is the generated binding that the value is in or is reached through, or none.
	holder int32
	// read is the code for the name in an expression. Without it and a problem, the name is left to package names.
	read string
	// peek, if set, is read for an evaluation that may change nothing.
	peek string
	// unwrap, if set, is a function to apply to a name that is left to package names.
	unwrap string
	// write assigns newValue. It is empty where read can be assigned to.
	write string
	// problem says why the variable cannot be read here.
	problem string
	// local is set for a variable of the function or the template, and lazy for one that a read may compute.
	local, lazy bool
}

// newValue is the name of the value in a variable's write.
const newValue = "$$value"

func (v Variable) leftToNames() bool { return v.read == "" && v.problem == "" }

// through returns the variable as one that the given code reads.
func (v Variable) through(code string) Variable {
	v.read, v.Code, v.Plain, v.problem = code, code, false, ""
	return v
}

func (v Variable) lost(problem string) Variable {
	v.read, v.Code, v.Plain, v.problem = "", "", false, problem
	return v
}

// member returns a variable of that name which is a member of v.
func (v Variable) member(name, key string) Variable {
	if v.Name = name; v.read == "" {
		return v.lost(v.problem)
	}
	return v.through(v.read + suffix(key))
}

// Place is a pause in a component. It never changes.
type Place struct {
	s    *Script
	file *file
	at   names.Position
	// offset and scope are in the generated text, and original in the file.
	offset, scope, original int32

	// variables are in order from the innermost, and include those that inner ones hide.
	variables []Variable
	// instance, if set, returns the object of which a name that no variable has is a member.
	// sure is false where it may as well be a global.
	instance func(name string) (object Variable, sure bool)
	// field, if set, returns the variable for a private name of an object.
	field func(object, name string) (Variable, bool)
	// refuse, if set, says why an expression does not mean here what it means in JavaScript.
	refuse func(expression string, tokens []jssyntax.Token) string
	// untrack is a function that calls its argument without subscribing to what that reads, or empty.
	untrack string
}

// At returns nil for a position whose names mean what they would in any script. s may be nil.
func (s *Script) At(at names.Position) *Place {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &Place{s: s, at: at, offset: s.index.Offset(at)}
	p.scope = s.code.ScopeAt(p.offset)
	mapping, ok := s.mappingOf(p.offset, p.scope)
	if !ok {
		return nil
	}
	if p.file = s.file(mapping.Source); p.file == nil {
		return nil
	}
	if p.original = p.file.offset(mapping.Original); !s.frameworks[mapping.Source].describe(p) {
		return nil
	}
	return p
}

// mappingReach is how many bytes from a pause a mapping is sought. Compilers of templates leave much unmapped.
const mappingReach = 4096

// mappingOf returns the mapping that best tells where a pause is: the last before it on its line and in its
// scope, else the next in its scope, else any in its scope, else one inside, else that of the scope around.
func (s *Script) mappingOf(offset, scope int32) (best sourcemaps.Mapping, found bool) {
	line, bounds := s.index.PositionOf(offset).Line, s.code.Scopes[scope]
	from, to := max(bounds.Start, offset-mappingReach), min(bounds.End, offset+mappingReach)
	if scope == 0 {
		from, to = max(from, s.index.Offset(names.Position{Line: line})), offset+1
	}
	const (
		inside = iota + 1
		earlier
		next
		onLine
	)
	bestRank := 0
	for start, mapping := range s.mappings(from, to) {
		rank := next
		switch {
		case s.code.ScopeAt(start) != scope:
			rank = inside
		case start <= offset && mapping.Generated.Line == line:
			rank = onLine
		case start <= offset:
			rank = earlier
		}
		if rank > bestRank || rank == bestRank && start <= offset {
			best, bestRank = mapping, rank
		}
	}
	if bestRank == 0 && scope > 0 {
		return s.mappingOf(bounds.Start, bounds.Parent)
	}
	return best, bestRank > 0
}

// reaches reports whether a generated binding's name means that binding here.
func (p *Place) reaches(binding int32) bool {
	return binding != none && p.s.code.Lookup(p.scope, p.s.code.Name(binding)) == binding
}

// heldBy returns a variable whose value is that of a generated binding.
func (p *Place) heldBy(name string, binding int32) Variable {
	v := Variable{Name: name, holder: binding}
	switch {
	case binding == none:
		v.problem = "the build left no variable for it here"
	case p.reaches(binding):
		v = v.through(p.s.code.Name(binding))
	default:
		v.problem = "the minifier gave its name to an inner variable. Read it in an outer frame, or build without minifying"
	}
	v.Plain = binding != none
	return v
}

// holderOf returns the generated binding around the place for the author's declaration at an offset, or none.
func (p *Place) holderOf(at int32) int32 {
	code, found := p.s.code, int32(none)
	for _, binding := range p.s.declaredAt(p.file, at) {
		if scope := code.Bindings[binding].Scope; code.Encloses(scope, p.scope) && (found == none || scope > code.Bindings[found].Scope) {
			found = binding
		}
	}
	return found
}

// namesake serves a declaration that the compiler did not map. It returns the variable of that name in a
// function around the place, unless the code is minified or the map shows it to be another of the author's.
func (p *Place) namesake(name string) int32 {
	code := p.s.code
	for scope := p.scope; scope > 0; scope = code.Scopes[scope].Parent {
		binding := code.Own(scope, name)
		if binding == none {
			continue
		}
		start := code.Bindings[binding].Start
		indented := hasAnyPrefix(code.Text[strings.LastIndexByte(code.Text[:start], '\n')+1:], " ", "\t")
		o, mapped := p.s.originOf(start)
		if indented && (!mapped || o.source == p.file.index && wordAt(p.file.text, p.file.offset(o.at)) != name) {
			return binding
		}
	}
	return none
}

// addTemplate adds the variables that the template declares around the place. adapt says how each is read.
func (p *Place) addTemplate(adapt func(declaration, Variable) Variable) {
	if p.file.inScript(p.original) {
		return
	}
	innermostFirst := slices.SortedStableFunc(slices.Values(p.file.declarations), func(a, b declaration) int {
		return cmp.Compare(cmp.Or(b.from, b.at), cmp.Or(a.from, a.at))
	})
	for _, d := range innermostFirst {
		holder, within := p.holderOf(d.at), d.from <= p.original && p.original < d.to
		if holder == none && !within {
			continue
		}
		if holder == none {
			holder = p.namesake(d.name)
		}
		v := adapt(d, p.heldBy(d.name, holder))
		v.local = !d.definition
		p.variables = append(p.variables, v)
	}
}

// addScript adds the variables of the file's code that can be named in one of its scopes.
func (p *Place) addScript(scope int32, variable func(binding int32) Variable) {
	script := p.file.script
	function := script.FunctionScope(scope)
	for ; scope != none; scope = script.Scopes[scope].Parent {
		for _, binding := range script.Declared(scope) {
			v, role := variable(binding), script.Bindings[binding].Role
			v.local = scope >= function && p.file.inScript(p.original) && (role == jssyntax.Variable || role == jssyntax.Parameter)
			p.variables = append(p.variables, v)
		}
	}
}

// scriptVariable returns a variable of the file's code as the map has it. One that it does not tell of is left to package names.
func (p *Place) scriptVariable(binding int32) Variable {
	script := p.file.script
	name, holder := script.Name(binding), int32(none)
	if script.Bindings[binding].Role != jssyntax.Imported {
		if holder = p.holderOf(script.Bindings[binding].Start); holder == none {
			holder = p.namesake(name)
		}
	}
	if holder == none {
		return Variable{Name: name, holder: none}
	}
	return p.heldBy(name, holder)
}

func (p *Place) variable(name string) (Variable, bool) {
	if i := slices.IndexFunc(p.variables, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return p.variables[i], true
	}
	return Variable{}, false
}

// named returns the variables that keep accepts, of those that no inner one hides.
func (p *Place) named(keep func(Variable) bool) (found []Variable) {
	seen := map[string]bool{}
	for _, v := range p.variables {
		if !seen[v.Name] && keep(v) {
			found = append(found, v)
		}
		seen[v.Name] = true
	}
	return found
}

// isSet reports false for a variable whose declaration is still to come in the paused function.
func (p *Place) isSet(v Variable) bool {
	if v.holder == none {
		return true
	}
	code, b := p.s.code, p.s.code.Bindings[v.holder]
	return b.Ready <= p.offset || code.FunctionScope(b.Scope) != code.FunctionScope(p.scope)
}

// Locals returns the variables of the function or the template that are set here, innermost first.
func (p *Place) Locals() []Variable {
	return p.named(func(v Variable) bool { return v.local && v.Code != "" && p.isSet(v) })
}

// LocalNames is like the index's Locals. It leaves out a variable that a read could compute.
func (p *Place) LocalNames() []string {
	return p.namesOf(p.s.index.Locals(p.at), func(v Variable) bool { return v.local && !v.lazy && p.isSet(v) })
}

// Visible is like the index's.
func (p *Place) Visible() []string {
	return p.namesOf(p.s.index.Visible(p.at), func(Variable) bool { return true })
}

func (p *Place) namesOf(ofIndex []string, keep func(Variable) bool) (found []string) {
	for _, v := range p.named(keep) {
		if v.read != "" || v.leftToNames() && slices.Contains(ofIndex, v.Name) {
			found = append(found, strings.Clone(v.Name))
		}
	}
	return found
}

// Held returns the author's variables that stand in a list for one variable of the V8 scope with those bounds, which
// package names would show as shownName. There are none for one of the compiler's own. It reports false to leave it as it is.
func (p *Place) Held(scopeStart, scopeEnd names.Position, generatedName, shownName string) (held []Variable, changed bool) {
	binding := p.s.index.BindingShown(scopeStart, scopeEnd, p.at, generatedName)
	if binding == none { // such as arguments, or a name that the compiler wrote with escapes
		return nil, scopeEnd != (names.Position{}) && shownName == generatedName && !strings.Contains(p.file.text, generatedName)
	}
	for _, v := range p.variables {
		if v.holder == binding {
			held = append(held, v)
		}
	}
	v, declared := p.variable(shownName)
	o, mapped := p.s.originOf(p.s.code.Bindings[binding].Start)
	ofOthers := p.s.code.Bindings[binding].Scope == 0 || mapped && o.source != p.file.index && shownName != generatedName
	return held, len(held) > 0 || !ofOthers && (!declared || !v.leftToNames())
}

// Wraps reports whether the author's name stands for more than a generated variable, so that only an expression can set it. p may be nil.
func (p *Place) Wraps(name string) bool {
	if p == nil {
		return false
	}
	v, ok := p.variable(name)
	return ok && !v.leftToNames() && !v.Plain
}

// Holder returns the name of the generated variable whose value is that of the author's, or "". p may be nil.
func (p *Place) Holder(name string) string {
	if p == nil {
		return ""
	}
	if v, ok := p.variable(name); ok && v.Plain {
		return p.s.code.Name(v.holder)
	}
	return ""
}

// Untracked keeps a generated expression from subscribing the running effect to what it reads, where that can be done.
func (p *Place) Untracked(expression string) string {
	if p.untrack == "" {
		return expression
	}
	return p.untrack + "(()=>(" + expression + "\n))"
}
