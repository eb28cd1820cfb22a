package names

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// The two words that an arrow shares with the function around it.
const (
	thisWord      = "this"
	argumentsWord = "arguments"
)

// This returns the code for the author's this at a place. The only error is an *UnavailableError.
func (x *Index) This(at Position) (string, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	found, err := x.resolveShared(x.placeAt(at), thisWord)
	return found.root, err
}

// resolveShared returns the code for this or arguments. A compiler that turns an arrow, a
// loop's body or an async function into a plain function copies them to a variable, or passes them on.
func (x *Index) resolveShared(p place, word string) (access, error) {
	if p.authorScope == none || !p.inScope || p.source.markup {
		return x.native(p, word)
	}
	author, generated := p.source.outline.ReceiverAt(p.authorOffset), x.code.ReceiverAt(p.offset)
	compiled := x.compiledAround(p, author)
	// In a subclass's constructor that became a function, this is what the parent's constructor returned.
	replaced := word == thisWord && compiled != nil && isDerivedConstructor(p.source.outline, author) && !isDerivedConstructor(x.code, x.code.ReceiverAt(compiled.Body))
	if replaced && beforeSuper(p, author) {
		return access{}, x.unavailable(p, word, NotSet)
	}
	if parameter := x.receiverParameter(p, author, compiled); word == thisWord && parameter != none {
		return x.firstUsable(p, word, []access{x.direct(parameter)})
	}
	copies, unchanged := x.followUses(p, author, word)
	if !replaced && (unchanged || x.sharesReceiver(p, author, compiled, word)) {
		return x.native(p, word)
	}
	if compiled != nil {
		copies = append(copies, x.copiesIn(compiled, word, replaced)...)
	}
	if found, err := x.firstUsable(p, word, copies); err == nil {
		return found, nil
	}
	// Where the map does not tell the functions apart, nothing suggests that they differ.
	if author.End == 0 || compiled == nil && generated.Function != nil && x.looksUnchanged(p, author, generated.Function) {
		return x.native(p, word)
	}
	return access{}, x.unavailable(p, word, NotPassed)
}

// native returns the word itself, unless V8 would answer for it with something else.
func (x *Index) native(p place, word string) (access, error) {
	receiver, inner := x.code.ReceiverAt(p.offset), functionOf(x.code, p.scope)
	if receiver.End > 0 && inner != nil && inner.Start >= receiver.Start && !x.v8Has(receiver, inner, word) {
		return access{}, x.unavailable(p, word, NotKept)
	}
	return access{root: word, binding: none}, nil
}

// v8Has reports whether a debugger gets the receiver's word in a function, which is the receiver or an arrow in it.
// In an arrow that does not use this, V8 says undefined. After an await or a yield it makes up arguments that no code uses.
func (x *Index) v8Has(receiver jssyntax.Receiver, inner *jssyntax.Function, word string) bool {
	if !inner.Arrow && (word == thisWord || !inner.Async && !inner.Generator) {
		return true
	}
	text := x.code.Text[inner.Start:inner.End]
	return spells(text, "eval") || word == thisWord && spells(text, "super") ||
		slices.ContainsFunc(sharedUses(x.code, receiver, word), func(offset int32) bool {
			if word == thisWord {
				return inner.Start <= offset && offset < inner.End
			}
			return !inner.Arrow || functionOf(x.code, x.code.ScopeAt(offset)) != receiver.Function
		})
}

// sharedUses returns where this or arguments means that of the receiver.
func sharedUses(outline *jssyntax.Outline, receiver jssyntax.Receiver, word string) (offsets []int32) {
	if receiver.End == 0 {
		return nil
	}
	if word == thisWord {
		from, _ := slices.BinarySearch(outline.This, receiver.Start)
		to, _ := slices.BinarySearch(outline.This, receiver.End)
		offsets = slices.Clone(outline.This[from:to])
	} else {
		for _, use := range outline.UsesBetween(receiver.Start, receiver.End) {
			if use.Binding == none && outline.WordAt(use.Start) == word {
				offsets = append(offsets, use.Start)
			}
		}
	}
	return slices.DeleteFunc(offsets, func(offset int32) bool { return outline.ReceiverAt(offset) != receiver })
}

// followUses finds what the author's own uses of the word became: variables, or the word itself with the meaning that it has at p.
func (x *Index) followUses(p place, author jssyntax.Receiver, word string) (copies []access, unchanged bool) {
	here := x.code.ReceiverAt(p.offset)
	for _, offset := range sharedUses(p.source.outline, author, word) {
		written := readChain(p.source.outline.Text, offset)
		for _, pair := range x.offsetPairsOf(p.source, offset) {
			if x.code.WordAt(pair.generated) == word {
				// tsc leaves arguments as it is in an arrow that it makes a function of.
				unchanged = unchanged || x.code.ReceiverAt(pair.generated) == here && (word == thisWord || inArrow(p.source.outline, offset) == inArrow(x.code, pair.generated))
				continue
			}
			use, ok := x.code.UseAt(pair.generated)
			if !ok || use.Binding == none || x.originOf(use.Binding).name != "" {
				continue
			}
			mirrored := len(written.members) > 0 && readChain(x.code.Text, use.Start).mirrors(written, 0, 0)
			if mirrored || x.isCopyOf(use.Binding, word) || x.code.Bindings[use.Binding].Role == jssyntax.Parameter && isPrivate(author.Function) || strings.HasPrefix(x.code.Name(use.Binding), "_"+word) {
				copies = append(copies, x.direct(use.Binding))
			}
		}
	}
	return copies, unchanged
}

func inArrow(outline *jssyntax.Outline, offset int32) bool {
	f := functionOf(outline, outline.ScopeAt(offset))
	return f != nil && f.Arrow
}

func isPrivate(f *jssyntax.Function) bool { return f != nil && strings.HasPrefix(f.Name, "#") }

// compiledAround returns the outermost generated function around p that was compiled from the receiver, or nil.
func (x *Index) compiledAround(p place, author jssyntax.Receiver) (compiled *jssyntax.Function) {
	for scope := p.scope; scope > 0 && author.Function != nil; scope = x.code.Scopes[scope].Parent {
		if i := x.code.Scopes[scope].Function; i != none {
			if _, from := x.authorFunction(&x.code.Functions[i]); from == author.Function {
				compiled = &x.code.Functions[i]
			}
		}
	}
	return compiled
}

// passesThis matches the text before the function in __awaiter(this, void 0, void 0, function* () {…}).
var passesThis = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(this,[^()]*$`) })

// sharesReceiver reports whether the word means at p what it does in the author's receiver, going by the functions around p.
func (x *Index) sharesReceiver(p place, author jssyntax.Receiver, compiled *jssyntax.Function, word string) bool {
	generated := x.code.ReceiverAt(p.offset)
	if author.Function == nil || generated.Function == nil {
		return author.Function == generated.Function && (author.End == 0) == (generated.End == 0)
	}
	suspends := author.Function.Async || author.Function.Generator
	if generated.Function == compiled {
		// The wrapper around a lowered function's statements is what the program calls, and has its name.
		return compiled.Async == author.Function.Async && compiled.Generator == author.Function.Generator ||
			!compiled.Generator && compiled.Name != "" && compiled.Name == author.Function.Name
	}
	const argumentsRoom = 60
	for f := generated.Function; word == thisWord && suspends && f != nil && passesThis().MatchString(x.code.Text[max(f.Head-argumentsRoom, 0):f.Head]); {
		if f = x.code.ReceiverAt(f.Head).Function; f != nil && f == compiled {
			return true
		}
	}
	return false
}

func (x *Index) looksUnchanged(p place, author jssyntax.Receiver, generated *jssyntax.Function) bool {
	_, from := x.authorFunction(generated)
	f := author.Function
	return from == nil && f != nil && isPrivate(f) == isPrivate(generated) && f.Async == generated.Async && f.Generator == generated.Generator &&
		(functionOf(p.source.outline, p.authorScope) == f) == (functionOf(x.code, p.scope) == generated)
}

func isDerivedConstructor(outline *jssyntax.Outline, receiver jssyntax.Receiver) bool {
	classes := outline.ClassesAround(receiver.Start)
	return receiver.Function != nil && receiver.Function.Name == constructor && len(classes) > 0 && classes[0].Derived
}

// receiverParameter returns the parameter that a private getter or setter was given for its this, or none.
func (x *Index) receiverParameter(p place, author jssyntax.Receiver, compiled *jssyntax.Function) int32 {
	if compiled == nil || !isPrivate(author.Function) ||
		len(parameters(x.code, compiled, x.code.Name)) <= len(parameters(p.source.outline, author.Function, p.source.outline.Name)) {
		return none
	}
	if first := x.code.Declared(compiled.Scope)[0]; x.originOf(first).name == "" && spells(p.source.outline.Text[min(author.Function.Head, author.Start):author.Start], "get", "set") {
		return first
	}
	return none
}

// beforeSuper reports whether p lies in a constructor, and not past the start of its call of the parent's.
func beforeSuper(p place, constructor jssyntax.Receiver) bool {
	outline := p.source.outline
	call := strings.Index(outline.Text[constructor.Start:constructor.End], "super(")
	return functionOf(outline, p.authorScope) == constructor.Function && int(p.authorOffset-constructor.Start) <= call
}

// copiesIn returns the compiler's variables in a function that hold the word's value.
// With returned, that is the variable which the function ends by returning.
func (x *Index) copiesIn(f *jssyntax.Function, word string, returned bool) (copies []access) {
	var last jssyntax.Use
	if uses := x.code.UsesBetween(f.Body, f.End); len(uses) > 0 {
		last = uses[len(uses)-1]
	}
	for _, binding := range x.code.Declared(f.Scope) {
		isCopy := !returned && x.isCopyOf(binding, word)
		if returned && last.Binding == binding {
			isCopy = strings.Trim(x.code.Text[last.Start:f.End], "; \t\r\n}") == x.code.Name(binding)
		}
		if isCopy && x.originOf(binding).name == "" {
			copies = append(copies, x.direct(binding))
		}
	}
	return copies
}

// isCopyOf reports whether a variable is declared as in "var _this = this".
func (x *Index) isCopyOf(binding int32, word string) bool {
	text := x.code.Text
	at, _ := jssyntax.SkipSpace(text, int(x.code.Bindings[binding].End))
	if !assignedAt(text, at) {
		return false
	}
	at, _ = jssyntax.SkipSpace(text, at+1)
	rest, ok := strings.CutPrefix(text[at:], word)
	return ok && strings.IndexAny(rest, ",;\r\n") == 0
}
