package names

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// moduleAccess reads how the generated code at an offset spells a use of an
// import or an export, by comparing it with what the author wrote there.
func (x *Index) moduleAccess(s *source, use jssyntax.Use, offset int32) (access, bool) {
	binding := s.outline.Bindings[use.Binding]
	imported, isImport := s.outline.Imports[binding.Start]
	if !isImport && !binding.Exported {
		return access{}, false
	}
	generated, author := readChain(x.code.Text, offset), readChain(s.outline.Text, use.Start)
	root, ok := x.code.UseAt(generated.root)
	if !ok {
		return access{}, false
	}
	property := imported.Name
	if !isImport {
		property = s.outline.Name(use.Binding)
	}
	switch {
	case generated.member(0) == property && (author.member(0) != property || generated.member(1) == property):
		return generated.access(x.code, root, 1), true
	case !isImport || use.Declares || !x.mayHoldImport(s, root):
	case generated.mirrors(author, 0, 0):
		return generated.access(x.code, root, 0), true
	case property != jssyntax.Namespace && !author.mayContinue() && generated.mirrors(author, 1, 0):
		return generated.access(x.code, root, 1), true // the export's name was minified too
	}
	return access{}, false
}

// mayHoldImport rules out globals, temporaries, and variables that the importing file
// declares for itself.
func (x *Index) mayHoldImport(s *source, root jssyntax.Use) bool {
	if root.Binding == none {
		return false
	}
	o := x.originOf(root.Binding)
	if o.name == "" {
		return !x.isTemporary(root.Binding)
	}
	_, imported := s.outline.Imports[o.declared]
	return o.source != s.index || imported
}

// isTemporary reports whether a compiler's variable changes after it is
// declared, which one that holds a module does not.
func (x *Index) isTemporary(binding int32) bool {
	for use := range x.code.UsesOf(binding) {
		end := jssyntax.WordEnd(x.code.Text, int(use.Start))
		if !use.Declares && (assignedAt(x.code.Text, end) || strings.HasPrefix(x.code.Text[end:], "++")) {
			return true
		}
	}
	return false
}

// besideOtherImports reaches an import that no code uses through the module
// object of another in the same statement.
func (x *Index) besideOtherImports(s *source, binding int32) []access {
	wanted, ok := s.outline.Imports[s.outline.Bindings[binding].Start]
	if !ok || wanted.Name == jssyntax.Namespace || wanted.Name == "default" {
		return nil
	}
	var found []access
	for _, other := range s.outline.Declared(s.outline.Bindings[binding].Scope) {
		sibling, ok := s.outline.Imports[s.outline.Bindings[other].Start]
		if !ok || sibling.Statement != wanted.Statement || len(found) > 0 {
			continue
		}
		x.eachLanding(s, other, func(use jssyntax.Use, generated int32) {
			if path, ok := x.moduleAccess(s, use, generated); ok && path.suffix == memberSuffix(sibling.Name) {
				path.suffix = memberSuffix(wanted.Name)
				found = append(found, path)
			}
		})
	}
	return found
}

// importOnLines serves a map of whole lines. It looks for a line on which just
// one variable that the author never wrote is read the way the import would be.
func (x *Index) importOnLines(s *source, binding int32) []access {
	imported, ok := s.outline.Imports[s.outline.Bindings[binding].Start]
	if !ok {
		return nil
	}
	for use := range s.outline.UsesOf(binding) {
		member, own := imported.Name, 1
		if member == jssyntax.Namespace {
			member, own = readChain(s.outline.Text, use.Start).member(0), 0
		}
		var found []access
		for _, span := range x.m.Spans(s.index, s.lines.position(use.Start).Line) {
			if use.Declares || member == "" || span.Column > 0 {
				continue
			}
			for _, root := range x.code.UsesBetween(x.lines.offset(span.Start), x.lines.offset(span.End)) {
				generated := readChain(x.code.Text, root.Start)
				if root.Binding == none || generated.member(0) != member || x.originOf(root.Binding).name != "" {
					continue
				}
				if written, _ := x.mentions(s, x.code.Name(root.Binding)); !written {
					found = append(found, generated.access(x.code, root, own))
				}
			}
		}
		if found = slices.Compact(found); len(found) == 1 {
			return found
		}
	}
	return nil
}

// inTemplate serves the markup of a single-file component, whose compiled form
// reads the script's variables as members of a parameter.
func (x *Index) inTemplate(p place, name string) (access, bool) {
	if !p.source.markup {
		return access{}, false
	}
	for scope := p.scope; scope > 0; scope = x.code.Scopes[scope].Parent {
		for _, use := range x.code.UsesBetween(x.code.Scopes[scope].Start, x.code.Scopes[scope].End) {
			generated := readChain(x.code.Text, use.Start)
			if use.Binding == none || generated.member(0) != name || x.code.Lookup(p.scope, x.code.Name(use.Binding)) != use.Binding {
				continue
			}
			for _, mapping := range x.mappingsAt(use.Start) {
				if mapping.Source != p.source.index {
					continue
				}
				author := readChain(p.source.outline.Text, p.source.lines.offset(mapping.Original))
				if _, inScript := p.source.useAt(mapping.Original); !inScript && author.root != none &&
					p.source.outline.WordAt(author.root) == name && generated.mirrors(author, 1, 0) {
					return generated.access(x.code, use, 1), true
				}
			}
		}
	}
	return access{}, false
}

// resolveMember returns the code for namespace.member where a bundler has
// dissolved the namespace object.
func (x *Index) resolveMember(p place, namespace, member string) (access, bool) {
	if p.authorScope == none || member == "" {
		return access{}, false
	}
	s := p.source
	binding := s.outline.Lookup(p.authorScope, namespace)
	if binding == none || s.outline.Imports[s.outline.Bindings[binding].Start].Name != jssyntax.Namespace {
		return access{}, false
	}
	var candidates []access
	for use := range s.outline.UsesOf(binding) {
		author := readChain(s.outline.Text, use.Start)
		if author.member(0) != member {
			continue
		}
		for _, start := range []int32{use.Start + int32(len(namespace+".")), use.Start} {
			for _, pair := range x.offsetPairsOf(s, start) {
				generated := readChain(x.code.Text, pair.generated)
				root, ok := x.code.UseAt(generated.root)
				for own := 0; own <= 1 && ok && x.mayHoldImport(s, root); own++ {
					if generated.mirrors(author, own, 1) {
						candidates = append(candidates, generated.access(x.code, root, own))
					}
				}
			}
		}
	}
	found, err := x.firstUsable(p, member, candidates)
	return found, err == nil
}
