package names

import (
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// maxUses bounds how many uses of a variable are searched for a helpful
// mapping. The first nearly always has one.
const maxUses = 64

// origin is the author's variable that a generated one stands for.
type origin struct {
	name     string // empty if the compiler made the variable, or the map does not tell
	source   int
	declared int32 // the original offset of its first declaration, or none
}

func (s *source) origin(binding int32) origin {
	// The copy lets the file's text be dropped.
	return origin{strings.Clone(s.outline.Name(binding)), s.index, s.outline.Bindings[binding].Start}
}

// bindingOf is the inverse of origin. It returns none for a variable of another source.
func (s *source) bindingOf(o origin) int32 {
	if o.name != "" && o.source == s.index && s.outline != nil {
		if use, ok := s.outline.UseAt(o.declared); ok {
			return use.Binding
		}
	}
	return none
}

// authorName returns what to call a generated binding.
func (x *Index) authorName(binding int32) string {
	if name := x.originOf(binding).name; name != "" {
		return name
	}
	return x.code.Name(binding)
}

func (x *Index) originOf(binding int32) origin {
	if x.m == nil {
		return origin{}
	}
	found, ok := x.origins[binding]
	if !ok {
		found = x.findOrigin(binding)
		x.origins[binding] = found
	}
	return found
}

// findOrigin trusts declarations before other uses, because a compiler maps
// its temporaries to the expressions that they help with.
func (x *Index) findOrigin(binding int32) origin {
	if x.awaitsDefault(binding) {
		return origin{}
	}
	first, _ := x.code.UseAt(x.code.Bindings[binding].Start)
	if found, ok := x.declaredAs(first); ok {
		return found
	}
	var fallback origin
	count := 0
	for use := range x.code.UsesOf(binding) {
		if found, ok := x.declaredAs(use); ok {
			return found
		}
		if fallback.name == "" {
			fallback = x.usedAs(use)
		}
		if count++; count == maxUses {
			break
		}
	}
	return fallback
}

// awaitsDefault recognizes the temporary in "t = row.size, size = t === void 0 ? 9 : t",
// which is mapped to the author's variable but lacks its default.
func (x *Index) awaitsDefault(binding int32) bool {
	const usesOfTemporary = 3
	var uses []jssyntax.Use
	for use := range x.code.UsesOf(binding) {
		if !use.Bare {
			uses = append(uses, use)
		}
		if len(uses) > usesOfTemporary {
			return false
		}
	}
	if len(uses) < usesOfTemporary-1 {
		return false
	}
	tested := uses[len(uses)-2]
	before, after := x.code.Text[:tested.Start], x.after(tested)
	if !strings.HasPrefix(after, " === void 0 ?") && !strings.HasPrefix(after, "===void 0?") && !strings.HasSuffix(before, "void 0===") && !strings.HasSuffix(before, "void 0===(") {
		return false
	}
	// The author's own test is mapped to a use, and that of a parameter goes on to assign to it.
	mapping, ok := x.m.Original(x.lines.position(tested.Start))
	if !ok || x.source(mapping.Source).outline == nil || writes(x.code, uses[len(uses)-1]) || x.code.Name(binding) == mapping.Name {
		return false
	}
	original, ok := x.source(mapping.Source).useAt(mapping.Original)
	return !ok || original.Declares
}

// declaredAs finds the author's declaration behind a generated one, or behind
// the assignment that is left where a compiler has hoisted it.
func (x *Index) declaredAs(use jssyntax.Use) (origin, bool) {
	if !use.Declares && !assignedAt(x.code.Text, jssyntax.WordEnd(x.code.Text, int(use.Start))) {
		return origin{}, false
	}
	for _, mapping := range x.mappingsOfDeclaration(use) {
		s := x.source(mapping.Source)
		if s.outline != nil {
			if original, ok := s.useAt(mapping.Original); ok && original.Declares && original.Binding != none {
				return s.origin(original.Binding), true
			}
			// The name in "export default class Cart" may be mapped to the keyword.
			if named := s.outline.Own(0, mapping.Name); named != none && s.outline.WordAt(s.lines.offset(mapping.Original)) == "default" {
				return s.origin(named), true
			}
		}
		if name := s.unoutlinedName(mapping); use.Declares && jssyntax.IsIdentifier(name) {
			return origin{strings.Clone(name), s.index, none}, true
		}
	}
	return origin{}, false
}

// mappingsOfDeclaration also serves {name} turned into {name: t}, of which
// some compilers map only the key.
func (x *Index) mappingsOfDeclaration(use jssyntax.Use) []sourcemaps.Mapping {
	if mappings := x.mappingsAt(use.Start); len(mappings) > 0 {
		return mappings
	}
	key, ok := x.m.Original(x.lines.position(use.Start))
	if ok && x.pastKey(x.lines.offset(key.Generated)) == use.Start {
		return []sourcemaps.Mapping{key}
	}
	return nil
}

// pastKey returns the offset of the value if "key: value" stands at offset.
func (x *Index) pastKey(offset int32) int32 {
	end := jssyntax.WordEnd(x.code.Text, int(offset))
	if _, isVariable := x.code.UseAt(offset); isVariable || end == int(offset) || !strings.HasPrefix(x.code.Text[end:], ":") {
		return offset
	}
	value, _ := jssyntax.SkipSpace(x.code.Text, end+1)
	return int32(value)
}

// unoutlinedName returns the name of a mapping into code that has no outline.
func (s *source) unoutlinedName(mapping sourcemaps.Mapping) string {
	if s.outline == nil {
		return mapping.Name
	}
	if _, outlined := s.useAt(mapping.Original); s.markup && !outlined && s.outline.WordAt(s.lines.offset(mapping.Original)) == mapping.Name {
		return mapping.Name
	}
	return ""
}

// usedAs finds the author's variable behind a use that kept its name, or that
// stands for an import as a whole.
func (x *Index) usedAs(use jssyntax.Use) origin {
	for _, mapping := range x.mappingsAt(use.Start) {
		s := x.source(mapping.Source)
		if s.outline == nil {
			continue
		}
		original, ok := s.useAt(mapping.Original)
		if !ok || original.Binding == none {
			continue
		}
		imported := s.outline.Bindings[original.Binding].Role == jssyntax.Imported
		if !imported && s.outline.Name(original.Binding) == x.code.WordAt(use.Start) {
			return s.origin(original.Binding)
		}
		if imported && x.code.Bindings[use.Binding].Role == jssyntax.Imported &&
			readChain(x.code.Text, use.Start).mirrors(readChain(s.outline.Text, original.Start), 0, 0) {
			return s.origin(original.Binding)
		}
	}
	return origin{}
}

// assignedAt reports whether a plain = comes next.
func assignedAt(text string, offset int) bool {
	offset, _ = jssyntax.SkipSpace(text, offset)
	return strings.HasPrefix(text[offset:], "=") && !strings.HasPrefix(text[offset:], "==")
}
