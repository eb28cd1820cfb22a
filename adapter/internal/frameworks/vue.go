package frameworks

import (
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// vue is Vue 3's single-file components. In the script, only a destructured prop changes. A template
// is compiled apart from it, as render(_ctx, _cache, $props, $setup), or as a function that setup returns.
type vue struct{ asMapped }

const vueUnref = "(v=>v?.__v_isRef===true?v.value:v)"

var (
	vueProps    = pattern(`=\s*(withDefaults\s*\(\s*)?defineProps\b`)
	vueComputed = pattern(`=\s*computed\b`)
	vueLoop     = pattern(`(?s)^(\s*\(?)(.*?)\)?\s+(?:in|of)\s`)
	vueSlot     = pattern(`^([\w$"-]+:\s*)?[\w$]*\((\([^()]*\)|[\w$]+)\s*=>\s*\[`)
	// vueOtherLanguage matches a template that is not HTML.
	vueOtherLanguage = pattern(`(?m)^<template[^>]*\slang=["']?[^h"']`)
)

func (vue) mayBeIn(_ string, m *sourcemaps.Map) bool { return sourcesNamed(m, ".vue") != nil }

func (vue) compiled(s *Script) []int { return sourcesNamed(s.m, ".vue") }

// evaluating drops the code that passes a slot, which maps to the slot's content.
func (vue) evaluating(s *Script, _ *file, spans []sourcemaps.Span) []sourcemaps.Span {
	return unlessAll(spans, func(span sourcemaps.Span) bool {
		const reach = 400
		rest := s.code.Text[s.index.Offset(span.Start):]
		return vueSlot().MatchString(rest[:min(len(rest), reach)])
	})
}

// vuePlace is a Place while it is described.
type vuePlace struct {
	*Place
	// setup is the generated function around the place, or nil. render is nil in the script.
	setup, render *jssyntax.Function
}

func (vue) describe(place *Place) bool {
	p, f := vuePlace{Place: place}, place.file
	if !strings.Contains(f.text, "</script") && !strings.Contains(f.text, "</template") {
		return false // A loader may give a step of its own work the file's name.
	}
	functions := p.s.functionsAround(p.scope)
	setup := slices.IndexFunc(functions, func(g *jssyntax.Function) bool { return g.Name == "setup" })
	if setup >= 0 {
		p.setup = functions[setup]
	}
	if f.inScript(p.original) {
		p.addScript(f.script.ScopeAt(p.original), p.ofScript)
		return true
	}
	if p.render = p.renderAmong(functions, setup); p.render == nil || vueOtherLanguage().MatchString(f.text) {
		return false
	}
	if !f.scanned {
		f.declarations, f.scanned = vueDeclarations(f.text), true
	}
	p.addTemplate(func(_ declaration, v Variable) Variable { return v })
	if event := p.s.code.Lookup(p.scope, "$event"); event != none {
		v := p.heldBy("$event", event)
		v.local = true
		p.variables = append(p.variables, v)
	}
	p.addScript(0, p.inTemplate)
	component := p.argument("_ctx", 0, "proxy")
	p.instance = func(name string) (Variable, bool) { return component, slices.Contains(windowMembers, name) }
	return true
}

// renderAmong picks the template's function from those around the place, of which setup is the index or none.
func (p vuePlace) renderAmong(functions []*jssyntax.Function, setup int) *jssyntax.Function {
	if setup > 0 {
		return functions[setup-1]
	}
	for _, g := range functions {
		if p.s.code.Own(g.Scope, "_ctx") != none {
			return g
		}
	}
	for _, g := range slices.Backward(functions) {
		for _, first := range p.s.mappings(g.Body+1, g.End) {
			if first.Source == p.file.index && !p.file.inScript(p.file.offset(first.Original)) {
				return g
			}
			break
		}
	}
	return nil
}

// argument returns one of the render function's parameters. V8 keeps none for a callback that does not use it.
// While the template renders, each node that is made tells the instance, which has the same as that member.
func (p vuePlace) argument(name string, position int, member string) Variable {
	code := p.s.code
	binding := code.Own(p.render.Scope, name)
	if binding == none && code.Own(p.render.Scope, "_ctx") == none {
		binding = parameter(code, p.render, position)
	}
	v := p.heldBy(name, binding)
	if binding != none && (code.FunctionScope(p.scope) == p.render.Scope || p.s.captured(binding)) {
		return v
	}
	for _, maker := range []string{"_createElementVNode", "_createTextVNode", "_createVNode", "createBaseVNode", "createTextVNode"} {
		if code.Lookup(p.scope, maker) != none && code.Lookup(p.scope, "$event") == none {
			return v.through(maker + `("i").ctx.` + member)
		}
	}
	return v.lost("no function inside the template uses the component in this way, so V8 did not keep it. Evaluate in the frame of the whole template")
}

// ofScript serves a variable of the script, in the script.
func (p vuePlace) ofScript(binding int32) Variable {
	v, script := p.scriptVariable(binding), p.file.script
	if v.holder != none || !p.isProp(binding) {
		return v
	}
	props := int32(none)
	if p.setup != nil {
		props = parameter(p.s.code, p.setup, 0)
	}
	switch m := memberOf(script, binding); {
	case m.whole:
		return p.heldBy(v.Name, props)
	case m.rest:
		return v
	default:
		return p.heldBy(v.Name, props).member(v.Name, m.key)
	}
}

func (p vuePlace) isProp(binding int32) bool {
	return p.file.script.Bindings[binding].Scope == 0 && vueProps().MatchString(declarator(p.file.script, binding))
}

// inTemplate serves a variable of the script in the template, where a ref stands for its value. A list still shows the ref.
func (p vuePlace) inTemplate(binding int32) Variable {
	script := p.file.script
	name, m := script.Name(binding), memberOf(script, binding)
	if p.setup != nil {
		v := p.ofScript(binding)
		if v.Plain && v.read != "" && script.Bindings[binding].Role == jssyntax.Variable {
			isRef, ref := v.read+"?.__v_isRef===true", v.read
			v.read, v.write = fmt.Sprintf("(%s?%[2]s.value:%[2]s)", isRef, ref), fmt.Sprintf("%s?%[2]s.value=%[3]s:%[2]s=%[3]s", isRef, ref, newValue)
			v.Plain = false
		}
		v.unwrap = vueUnref
		return v
	}
	if p.isProp(binding) && !m.whole && !m.rest {
		return p.argument("$props", 2, "props").member(name, m.key)
	}
	if !p.hasSetup() {
		return Variable{Name: name, holder: none}
	}
	// The script hands on only the imports that the template uses.
	if script.Bindings[binding].Role == jssyntax.Imported && !strings.Contains(p.s.code.Text[p.render.Start:p.render.End], "$setup"+suffix(name)) {
		return Variable{Name: name, holder: none, unwrap: vueUnref}
	}
	v := p.argument("$setup", 3, "setupState").member(name, name)
	if component := p.argument("_ctx", 0, "proxy"); v.read != "" && component.read != "" {
		v.Code = fmt.Sprintf("(%s.$.devtoolsRawSetupState??%s)%s", component.read, strings.TrimSuffix(v.read, suffix(name)), suffix(name))
	} else if vueComputed().MatchString(declarator(script, binding)) {
		v.Code = throwing(NotComputed)
	}
	return v
}

// hasSetup reports whether the component has a <script setup>, whose variables the template can name.
func (p vuePlace) hasSetup() bool {
	return slices.ContainsFunc(p.file.scripts, func(r [2]int32) bool {
		return strings.Contains(p.file.text[strings.LastIndex(p.file.text[:r[0]], "<script"):r[0]], "setup")
	})
}

// vueDeclarations reads the variables of a component's template.
func vueDeclarations(text string) (found []declaration) {
	for _, n := range nodesOf(text, false) {
		found = append(found, declaredByFunctions(n.code.value, n.code.at)...)
		for _, a := range n.attributes {
			var declared []declaration
			if loop := vueLoop().FindStringSubmatch(a.value); a.name == "v-for" && loop != nil {
				declared = declaredByPatterns(loop[2], a.at+int32(len(loop[1])), a.name)
			} else if hasAnyPrefix(a.name, "#", "v-slot") {
				declared = declaredByPatterns(a.value, a.at, a.name)
			} else if hasAnyPrefix(a.name, ":", "@", "v-") {
				found = append(found, declaredByFunctions(a.value, a.at)...)
			}
			for _, d := range declared {
				// The code that starts the loop maps to its element, and to the list.
				d.from, d.to = a.at+int32(len(a.value)), n.end-int32(len("</>")+len(n.name))
				found = append(found, d)
			}
		}
	}
	return found
}
