package names

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// storage says where a build keeps a private member.
type storage int

const (
	inPlace      storage = iota // it is still a private member, perhaps with another name
	inMap                       // a WeakMap from objects to values
	inDescriptor                // a WeakMap from objects to {value}
	inBox                       // for a static field, an object with one property
	asMethod                    // a function
	asGetter
)

// private is what a #name became.
type private struct {
	storage storage
	// access has the variable that holds it, and for a box the property. In place, its root is the name.
	access
	class string
}

// wrap returns the code to put before and after an object, in place of ".#name". The result can be assigned to.
func (m private) wrap(name string, optional, called bool) (before, after string) {
	read, write := "", ""
	switch m.storage {
	case inMap:
		read, write = "s.get(o)", "s.set(o,v)"
	case inDescriptor:
		read, write = "s.get(o).value", "s.get(o).value=v"
	case inBox:
		read, write = "s"+m.suffix, "s"+m.suffix+"=v"
	case asGetter:
		read = "s.call(o,o)" // Some compilers pass the object as an argument.
	default:
		read = "s"
	}
	if write == "" {
		write = `throw new TypeError("` + name + ` cannot be assigned to in this build")`
	}
	if called {
		read += "?.bind(o)"
	}
	check, dot := "", "."
	if optional {
		check, dot = "if(o==null)return;", "?."
	}
	if m.storage == inMap || m.storage == inDescriptor {
		check += `if(!s.has(o))throw new TypeError("Cannot read private member ` + name + ` from an object whose class did not declare it");`
	}
	return "((o,s)=>{" + check + "return{get v(){return " + read + "},set v(v){" + write + "}}})(", "," + m.root + ")" + dot + "v"
}

// resolvePrivate finds what the author's #name became. Outside any class that declares it,
// it takes the only such class of the file, as V8 does in a debugger.
func (x *Index) resolvePrivate(p place, name string) (private, error) {
	same := private{access: access{root: name, binding: none}}
	if p.authorScope == none {
		return same, nil
	}
	outline := p.source.outline
	class := declaringClass(outline, p.authorOffset, name)
	if class == nil {
		if class = onlyClassWith(outline, name); class == nil {
			return same, nil
		}
	}
	if renamed := x.privateInPlace(p.source, class, name); renamed != "" {
		return private{access: access{root: renamed, binding: none}}, nil
	}
	candidates, isFunction := x.privateFunctions(p, class, name)
	if !isFunction {
		candidates = x.privateStores(p.source, class, name)
	}
	if len(candidates) == 1 {
		_, err := x.firstUsable(p, name, []access{candidates[0].access})
		return candidates[0], err
	}
	if onlyClassWith(x.code, name) != nil || declaringClass(x.code, p.offset, name) != nil {
		return same, nil
	}
	return private{}, x.unavailable(p, name, Removed)
}

// privateAt returns the #name that starts at offset, or "".
func privateAt(text string, offset int32) string {
	if !strings.HasPrefix(text[offset:], "#") {
		return ""
	}
	return text[offset:jssyntax.WordEnd(text, int(offset)+1)]
}

func declares(outline *jssyntax.Outline, class *jssyntax.Class, name string) bool {
	return slices.ContainsFunc(class.Privates, func(offset int32) bool { return privateAt(outline.Text, offset) == name })
}

func declaringClass(outline *jssyntax.Outline, offset int32, name string) *jssyntax.Class {
	for _, class := range outline.ClassesAround(offset) {
		if declares(outline, class, name) {
			return class
		}
	}
	return nil
}

func onlyClassWith(outline *jssyntax.Outline, name string) (only *jssyntax.Class) {
	for i := range outline.Classes {
		if class := &outline.Classes[i]; declares(outline, class, name) {
			if only != nil {
				return nil
			}
			only = class
		}
	}
	return only
}

// privateInPlace returns the generated #name that the author's is mapped to, or "".
func (x *Index) privateInPlace(s *source, class *jssyntax.Class, name string) string {
	for offset := class.Start; offset < class.End; offset++ {
		if privateAt(s.outline.Text, offset) != name || declaringClass(s.outline, offset, name) != class {
			continue
		}
		for _, pair := range x.offsetPairsOf(s, offset) {
			if generated := privateAt(x.code.Text, pair.generated); generated != "" {
				return generated
			}
		}
	}
	return ""
}

// privateFunctions returns the variables that hold a private method or getter, and whether the member is one.
func (x *Index) privateFunctions(p place, class *jssyntax.Class, name string) (found []private, isFunction bool) {
	outline := p.source.outline
	var author *jssyntax.Function
	kind := asMethod
	for i := firstFunctionFrom(outline, class.Start); i < len(outline.Functions) && outline.Functions[i].Start < class.End; i++ {
		f := &outline.Functions[i]
		if f.Name != name || f.Head > f.NameAt || !slices.Contains(class.Privates, f.NameAt) {
			continue
		}
		if isFunction = true; !spells(outline.Text[f.Head:f.NameAt], "set") {
			if author = f; spells(outline.Text[f.Head:f.NameAt], "get") {
				kind = asGetter
			}
		}
	}
	for i := 0; author != nil && i < len(x.code.Functions); i++ {
		generated := &x.code.Functions[i]
		if holder := x.holderOf(generated); holder != none && x.code.Encloses(x.code.Bindings[holder].Scope, p.scope) &&
			x.comesFrom(p.source, generated, author) && x.originOf(holder).name == "" {
			return []private{{storage: kind, access: x.direct(holder)}}, true
		}
	}
	return nil, isFunction
}

// comesFrom reports whether a function's body is mapped, and only to the author's function.
func (x *Index) comesFrom(s *source, generated, author *jssyntax.Function) (mapped bool) {
	for mapping := range x.m.Mappings(x.lines.position(generated.Body+1), x.lines.position(generated.End-1)) {
		if mapping.Source == none {
			continue
		}
		if offset := s.lines.offset(mapping.Original); mapping.Source != s.index || offset < author.Head || offset > author.End {
			return false
		}
		mapped = true
	}
	return mapped
}

// holderOf returns the variable that a function is assigned to or declared as, or none.
func (x *Index) holderOf(f *jssyntax.Function) int32 {
	if holder := x.assignedTo(f.Head); holder != none {
		return holder
	}
	if use, ok := x.code.UseAt(f.NameAt); ok && use.Declares {
		return use.Binding
	}
	return none
}

var (
	// storeValue matches what follows a variable as it becomes a WeakMap or a box. It captures the box's property.
	storeValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*=\s*(?:(?:/\*[^*]*\*/\s*)?new WeakMap\b|\{\s*(?:writable:[^,]*,\s*)?(value|_):)`)
	})
	// descriptor matches what follows a WeakMap's name as an object gets its descriptor.
	descriptor = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\.set\([\w$]+)?,\s*\{\s*writable:[^,]*,\s*value:`)
	})
	// privateUse matches the author's code from where a compiler maps a store's use. It captures the #name.
	privateUse = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:static|readonly)\s+)*(?:[\pL\pN$_]*\??\.)?(#[\pL\pN$_]+)`)
	})
)

// after returns the start of what follows a use, which is enough for the patterns above.
func (x *Index) after(use jssyntax.Use) string {
	const room = 120
	end := jssyntax.WordEnd(x.code.Text, int(use.Start))
	return x.code.Text[end:min(end+room, len(x.code.Text))]
}

// store is a generated variable that has the shape of a private field's storage.
type store struct {
	binding  int32
	property string // of a box
}

func (x *Index) allStores() []store {
	if x.stores == nil {
		x.stores = []store{}
		for _, use := range x.code.Uses {
			if use.Binding != none && assignedAt(x.after(use), 0) {
				if match := storeValue().FindStringSubmatch(x.after(use)); match != nil {
					x.stores = append(x.stores, store{use.Binding, match[1]})
				}
			}
		}
	}
	return x.stores
}

// privateStores returns the variables that hold a private field. No map names them, so
// each use of one votes for the #name that the code around it is mapped to.
func (x *Index) privateStores(s *source, class *jssyntax.Class, name string) (found []private) {
	for _, candidate := range x.allStores() {
		lead, described, spelling := 0, false, x.code.Name(candidate.binding)
		spelled := strings.HasSuffix(strings.TrimRight(spelling, "0123456789"), "_"+strings.TrimRight(name[1:], "0123456789"))
		for use := range x.code.UsesOf(candidate.binding) {
			described = described || descriptor().MatchString(x.after(use))
			mapping, ok := x.m.Original(x.lines.position(use.Start))
			if !ok || mapping.Source != s.index || use.Declares || assignedAt(x.after(use), 0) {
				continue
			}
			offset := s.lines.offset(mapping.Original)
			match := privateUse().FindStringSubmatch(s.outline.Text[offset:max(offset, class.End)])
			switch inClass := declaringClass(s.outline, offset, name) == class; {
			case inClass && (match == nil && spelled || match != nil && match[1] == name):
				lead++
			case match != nil:
				lead--
			}
		}
		if lead <= 0 || x.originOf(candidate.binding).name != "" {
			continue
		}
		member := private{inMap, x.direct(candidate.binding), class.Name}
		if candidate.property != "" {
			member.storage, member.suffix = inBox, "."+candidate.property
		} else if described && !startsAsDescriptor(s.outline, class, name) {
			member.storage = inDescriptor
		}
		found = append(found, member)
	}
	return found
}

// startsAsDescriptor reports whether the author's own initializer of a field looks like a compiler's descriptor.
func startsAsDescriptor(outline *jssyntax.Outline, class *jssyntax.Class, name string) bool {
	return slices.ContainsFunc(class.Privates, func(offset int32) bool {
		_, value, _ := strings.Cut(outline.Text[offset:max(offset, outline.ReceiverAt(offset).End)], "=")
		return privateAt(outline.Text, offset) == name && descriptor().MatchString(","+value)
	})
}
