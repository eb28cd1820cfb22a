package frameworks

import (
	"regexp"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// angular is Angular's templates, compiled ahead of time. Each view is a function (flags, context)
// with one pass that creates its nodes and one that updates them. The map tells nothing of their variables,
// so those come from the template, and their values from the arrays in which Angular keeps its views.
type angular struct{ asMapped }

// These index a view, since Angular 16.
const (
	viewContext   = "[8]"
	viewAround    = "[14]"
	viewComponent = "[15]"
)

var (
	// angularPass matches at a use of the flags, and angularMinifiedPass before one.
	angularPass         = pattern(`^&\s*([12])\b`)
	angularMinifiedPass = pattern(`\b([12])\s*&$`)
	angularRuntime      = pattern(`([\w$]+)(?:\.|\[["'])(?:ɵɵ|\\u0275\\u0275)`)
	angularSavedView    = pattern(`^\s*=\s*([^;,()\s]+)\(\)$`)
	angularInline       = pattern("\\btemplate\\s*:\\s*(`[^`]*`|'[^']*'|\"[^\"]*\")")
)

// mayBeIn looks for a field of every component's definition.
func (angular) mayBeIn(text string, _ *sourcemaps.Map) bool { return strings.Contains(text, "decls:") }

func (angular) compiled(s *Script) (sources []int) {
	for i := range s.code.Functions {
		if f := &s.code.Functions[i]; s.isView(f) {
			for _, mapping := range s.mappings(f.Body, f.End) {
				sources = append(sources, mapping.Source)
			}
		}
	}
	return slices.Compact(sources)
}

// passAt returns "1" or "2" where a view's function tests its flags, and otherwise "".
func (s *Script) passAt(use int32) string {
	if rest := afterWord(s.code.Text, use); strings.HasPrefix(rest, "&") {
		if match := angularPass().FindStringSubmatch(rest[:min(len(rest), 8)]); match != nil {
			return match[1]
		}
	}
	if lead := before(s.code.Text, use); strings.HasSuffix(lead, "&") {
		if match := angularMinifiedPass().FindStringSubmatch(lead[max(len(lead)-8, 0):]); match != nil {
			return match[1]
		}
	}
	return ""
}

// isView reports whether all that a function does with its first parameter is to choose a pass.
func (s *Script) isView(f *jssyntax.Function) (found bool) {
	flags, ok := s.code.UseAt(f.Start + 1)
	if !ok || flags.Binding == none {
		return false
	}
	for at := range s.reads(flags.Binding) {
		if found = s.passAt(at) != ""; !found {
			break
		}
	}
	return found
}

// creates reports whether an offset in a view's function is in the pass that creates it.
func (s *Script) creates(view *jssyntax.Function, offset int32) (creating bool) {
	for at := range s.reads(parameter(s.code, view, 0)) {
		if at < offset {
			creating = s.passAt(at) == "1"
		}
	}
	return creating
}

// evaluating drops the pass that creates a line's nodes, which comes before any input is set.
func (angular) evaluating(s *Script, _ *file, spans []sourcemaps.Span) []sourcemaps.Span {
	return unlessAll(spans, func(span sourcemaps.Span) bool {
		offset := s.index.Offset(span.Start)
		f := functionAt(s.code, offset)
		return f != nil && (s.isView(f) && s.creates(f, offset) || s.inListenerPrologue(f, offset))
	})
}

// inListenerPrologue reports whether an offset is before a listener has fetched its variables.
func (s *Script) inListenerPrologue(f *jssyntax.Function, offset int32) bool {
	around := s.functionsAround(f.Scope)
	return len(around) > 1 && !s.isView(f) && s.isView(around[1]) &&
		slices.ContainsFunc(s.code.Declared(f.Scope), func(binding int32) bool { return offset < s.code.Bindings[binding].Ready })
}

// depthOf counts the views around one, up to its component's own. It is none if that cannot be told.
func (s *Script) depthOf(view *jssyntax.Function) int {
	const maxDepth = 200
	for depth := range maxDepth {
		if view.Name == "template" || strings.HasSuffix(before(s.code.Text, view.Head), "template:") {
			return depth
		}
		usedAt := view.Head // A minifier may have moved it to its use.
		if name, ok := s.code.UseAt(view.NameAt); ok && name.Binding != none {
			for usedAt = range s.reads(name.Binding) {
				break
			}
		}
		if view = functionAt(s.code, usedAt); view == nil {
			break
		}
	}
	return none
}

// angularPlace is a Place while it is described.
type angularPlace struct {
	*Place
	function *jssyntax.Function
	// creating is set in the first pass, and listening in a listener.
	creating, listening bool
	// view is code for the function's view, or empty.
	view string
}

func (angular) describe(place *Place) bool {
	p, f := angularPlace{Place: place}, place.file
	functions := p.s.functionsAround(p.scope)
	level := slices.IndexFunc(functions, p.s.isView)
	template, start := p.template()
	if level < 0 || template == "" {
		return false
	}
	p.function, p.listening = functions[level], level > 0
	p.creating = !p.listening && p.s.creates(p.function, p.offset)
	p.view = p.findView()
	if p.listening {
		p.add(p.heldBy("$event", parameter(p.s.code, functions[level-1], 0)))
	}
	if f.scripts == nil || !f.scanned { // A file of code may have several templates.
		f.nodes, f.scanned = nodesOf(template, true), true
	}
	depth := p.s.depthOf(p.function)
	component := p.context(depth, depth)
	if !p.addViews(f.nodes, p.original-start, depth) {
		component = component.lost("stepgate cannot tell which part of the template this code is")
	}
	component.Name = "this"
	p.add(component)
	p.variables = append(p.variables, Variable{Name: "$any", holder: none}.through("(v=>v)"))
	p.instance = func(name string) (Variable, bool) {
		// A field that was never set is no member yet.
		used := regexp.MustCompile(`(\{\{[^}]*[^.\w$}]|\{\{|[\])]="(?:[^"]*[^.\w$"])?|@\w+\s*\((?:.*[^.\w$])?)` + regexp.QuoteMeta(name) + `[^\w$]`)
		declared := regexp.MustCompile(`(\blet[\s-]+|\bas\s+|#|@for\s*\(\s*)` + regexp.QuoteMeta(name) + `[^\w$]`)
		return component, slices.Contains(windowMembers, name) || name[0] != '$' && used.MatchString(template) && !declared.MatchString(template)
	}
	p.refuse = refusePipes
	return true
}

func (p angularPlace) add(v Variable) {
	v.local = true
	p.variables = append(p.variables, v)
}

// template returns the text of the template around the place, and its offset in the file.
func (p angularPlace) template() (string, int32) {
	if p.file.scripts != nil {
		return p.file.text, 0
	}
	for _, match := range angularInline().FindAllStringSubmatchIndex(p.file.text, -1) {
		if match[2] <= int(p.original) && int(p.original) < match[3] {
			return p.file.text[match[2]:match[3]], int32(match[2])
		}
	}
	return "", 0
}

// findView returns code for the view that the function runs for. A view with a listener saves
// itself in its first statement, and that call, which changes nothing, serves any view while it runs.
func (p angularPlace) findView() string {
	code := p.s.code
	if p.listening {
		saved, _ := p.s.savedView(p.function)
		return p.heldBy("", saved).read
	}
	if runtime := angularRuntime().FindStringSubmatch(code.Text[p.function.Body:p.function.End]); runtime != nil {
		return runtime[1] + `["\u0275\u0275getCurrentView"]()`
	}
	for i := range code.Functions {
		if saved, getter := p.s.savedView(&code.Functions[i]); saved != none {
			// A bundler may escape the name where it is used, and not where it is declared.
			if root := wordAt(getter, 0); code.Lookup(code.Bindings[saved].Scope, root) == code.Lookup(p.scope, root) {
				return getter + "()"
			}
		}
	}
	return ""
}

func (s *Script) savedView(view *jssyntax.Function) (binding int32, getter string) {
	if !s.isView(view) {
		return none, ""
	}
	for _, use := range s.code.UsesBetween(view.Body, view.End) {
		if use.Declares && use.Binding != none && functionAt(s.code, use.Start) == view && s.creates(view, use.Start) {
			if call := angularSavedView().FindStringSubmatch(declarator(s.code, use.Binding)); call != nil {
				return use.Binding, call[1]
			}
		}
	}
	return none, ""
}

// context returns the context of the view that is a number of levels out, of depth levels in all. The last is the component.
func (p angularPlace) context(out, depth int) Variable {
	own, v := parameter(p.s.code, p.function, 1), Variable{holder: none}
	if !p.listening && own != none {
		v.holder = own
	}
	switch {
	case out == 0 && p.reaches(own) && (!p.listening || depth == 0 && p.s.captured(own)):
		return v.through(p.s.code.Name(own))
	case p.view == "":
		return v.lost("the build left no way from this part of the template to those around it. Build for development")
	case out == depth:
		return v.through(p.view + viewComponent + viewContext)
	}
	return v.through(p.view + strings.Repeat(viewAround, out) + viewContext)
}
