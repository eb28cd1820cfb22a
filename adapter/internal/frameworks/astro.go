package frameworks

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// astro puts the frontmatter and the template into one function, and leaves their names
// as they are. Its own variables start with $$. Script elements are built apart, as plain modules.
type astro struct{ asMapped }

const astroResult = "$$result"

func (astro) mayBeIn(text string, m *sourcemaps.Map) bool {
	return len(sourcesNamed(m, ".astro")) > 0 && strings.Contains(text, astroResult)
}

func (astro) compiled(s *Script) []int { return sourcesNamed(s.m, ".astro") }

func (astro) describe(p *Place) bool {
	code := p.s.code
	result := code.Lookup(p.scope, astroResult)
	if result == none {
		return false
	}
	inTemplate := !slices.ContainsFunc(jssyntax.Parts(p.file.text), func(part jssyntax.Part) bool {
		return part.Start <= int(p.original) && int(p.original) < part.End
	})
	// No outline has the variables of a template's callbacks. A slot's callback may have a $$result of its own.
	for scope := p.scope; inTemplate && scope > 0 && code.Lookup(code.Scopes[scope].Parent, astroResult) != none; scope = code.Scopes[scope].Parent {
		for _, binding := range code.Declared(scope) {
			if name := code.Name(binding); !strings.HasPrefix(name, "$$") {
				v := p.heldBy(name, binding)
				v.local = true
				p.variables = append(p.variables, v)
			}
		}
	}
	visible := p.s.index.Visible(p.at)
	for start, imported := range p.file.script.Imports {
		if name := p.file.script.WordAt(start); !slices.Contains(visible, name) && code.Lookup(p.scope, name) == none {
			p.variables = append(p.variables, astroImport(p, name, imported)...)
		}
	}
	for _, name := range visible {
		if !strings.HasPrefix(name, "$$") {
			p.variables = append(p.variables, Variable{Name: name, holder: none, local: true})
		}
	}
	return true
}

// astroImport serves an import that only the template uses, whose mappings are too coarse to
// lead to it. On the server its statement becomes a variable that holds the module.
func astroImport(p *Place, name string, imported jssyntax.Import) []Variable {
	for _, span := range p.s.m.Spans(p.file.index, p.file.lines.At(int(imported.Statement)).Line) {
		for _, use := range p.s.code.UsesBetween(p.s.index.Offset(span.Start), p.s.index.Offset(span.End)) {
			if !use.Declares || !p.reaches(use.Binding) || !astroLoads().MatchString(afterWord(p.s.code.Text, use.Start)) {
				continue
			}
			module := Variable{Name: name, holder: none}.through(p.s.code.Name(use.Binding))
			if imported.Name == jssyntax.Namespace {
				return []Variable{module}
			}
			return []Variable{module.member(name, imported.Name)}
		}
	}
	return nil
}

var astroLoads = pattern(`^=\s*await\b`)
