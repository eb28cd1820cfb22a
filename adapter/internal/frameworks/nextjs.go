package frameworks

import (
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// nextjs moves a server action out of its component. What the action uses of the component's
// variables travels through the page: the component encrypts a list of them under the action's id, and
// the action starts by decrypting that into variables of its own. Of "order.price", only that member travels.
type nextjs struct{ asMapped }

var (
	nextDecrypts = pattern(`^\{\s*(?:var|let|const)\s*\[([\w$,\s]*)\]\s*=\s*await[^;]*?decryptActionBoundArgs["\])]*\(\s*("\w+")[^)]*\)`)
	nextEncrypts = pattern(`encryptActionBoundArgs["\])]*\(\s*("\w+")\s*,([\w$.?,\s\[\]]*)\)`)
	nextPath     = pattern(`[\w$][\w$.?]*`)
)

func (nextjs) mayBeIn(text string, _ *sourcemaps.Map) bool {
	return strings.Contains(text, "decryptActionBoundArgs")
}

// nextPrologue returns the submatches of nextDecrypts in a function's body, or nil.
func nextPrologue(s *Script, g *jssyntax.Function) []string {
	if !g.Async {
		return nil
	}
	const reach = 2000 // bytes; an import's name can hold a whole path
	return nextDecrypts().FindStringSubmatch(s.code.Text[g.Body:min(g.End, g.Body+reach)])
}

func (nextjs) compiled(s *Script) (sources []int) {
	for i := range s.code.Functions {
		if g := &s.code.Functions[i]; nextPrologue(s, g) != nil {
			for _, mapping := range s.mappings(g.Head, g.End) {
				sources = append(sources, mapping.Source)
			}
		}
	}
	return slices.Compact(sources)
}

func (nextjs) describe(p *Place) bool {
	functions, script := p.s.functionsAround(p.scope), p.file.script
	at := slices.IndexFunc(functions, func(g *jssyntax.Function) bool { return nextPrologue(p.s, g) != nil })
	if at < 0 {
		return false
	}
	action := functions[at]
	prologue := nextPrologue(p.s, action)
	received := nextReceived(p, action, prologue)
	var partial []string
	p.addScript(script.ScopeAt(p.original), func(binding int32) Variable {
		name := script.Name(binding)
		if script.Bindings[binding].Scope == 0 {
			return Variable{Name: name, holder: none}
		}
		if own := p.scriptVariable(binding); own.holder != none {
			return own
		}
		v, paths := p.heldBy(name, none), map[string]int32{}
		for path, holder := range received {
			if rest, ok := strings.CutPrefix(path, name+"."); ok {
				paths[rest], partial = holder, append(partial, path)
			}
		}
		switch holder, whole := received[name]; {
		case p.offset < action.Body+int32(len(prologue[0])):
			return v.lost("the action has not received its component's variables yet. Stop on its first statement")
		case whole:
			return p.heldBy(name, holder)
		case len(paths) > 0:
			v = v.through("(" + nextObject(p, paths) + ")")
			v.Code = ""
			return v
		}
		return v.lost("a server action gets only those of its component's variables that it uses")
	})
	p.refuse = func(expression string, tokens []jssyntax.Token) string {
		return nextRefusal(partial, expression, tokens)
	}
	return true
}

// nextReceived returns the generated bindings of an action by what the author wrote for each, such as "order.price".
func nextReceived(p *Place, action *jssyntax.Function, prologue []string) map[string]int32 {
	code, holders, received := p.s.code, nextPath().FindAllString(prologue[1], -1), map[string]int32{}
	for _, call := range nextEncrypts().FindAllStringSubmatchIndex(code.Text, -1) {
		sent := nextPath().FindAllStringIndex(code.Text[call[4]:call[5]], -1)
		if code.Text[call[2]:call[3]] != prologue[2] || len(sent) != len(holders) {
			continue
		}
		for i, span := range sent {
			start := int32(call[4] + span[0])
			root := code.WordAt(start)
			members := strings.ReplaceAll(code.Text[int(start)+len(root):call[4]+span[1]], "?", "")
			if use, ok := code.UseAt(start); ok && use.Binding != none {
				// A minifier may have renamed it.
				if declared := p.s.originIn(p.file, code.Bindings[use.Binding].Start); declared != none {
					if written, ok := p.file.script.UseAt(declared); ok && written.Declares {
						root = p.file.script.WordAt(declared)
					}
				}
			}
			received[root+members] = code.Own(action.Scope, holders[i])
		}
	}
	return received
}

// nextObject returns a literal that has a generated binding at each dotted path.
func nextObject(p *Place, paths map[string]int32) string {
	fields, inner := map[string]string{}, map[string]map[string]int32{}
	for path, holder := range paths {
		if key, rest, nested := strings.Cut(path, "."); !nested {
			fields[key] = p.s.code.Name(holder)
		} else if inner[key] == nil {
			inner[key] = map[string]int32{rest: holder}
		} else {
			inner[key][rest] = holder
		}
	}
	var code strings.Builder
	for key, below := range inner {
		if fields[key] == "" {
			fields[key] = nextObject(p, below)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		code.WriteString(key + ":" + fields[key] + ",")
	}
	return "{" + code.String() + "}"
}

// nextRefusal keeps an object of which only some members were received from passing for the whole.
func nextRefusal(partial []string, expression string, tokens []jssyntax.Token) string {
	for _, token := range tokens {
		if token.Kind != jssyntax.Name {
			continue
		}
		name, written := token.In(expression), strings.ReplaceAll(nextPath().FindString(expression[token.Start:]), "?", "")+"."
		own := slices.DeleteFunc(slices.Clone(partial), func(path string) bool { return !strings.HasPrefix(path, name+".") })
		if len(own) > 0 && !slices.ContainsFunc(own, func(path string) bool { return strings.HasPrefix(written, path+".") }) {
			slices.Sort(own)
			return "of " + name + ", this server action gets only " + strings.Join(own, " and ")
		}
	}
	return ""
}
