package names

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// enumCode returns code that makes an enum anew from its source. It fails unless the binding
// is an enum of one declaration, whose members are made of literals and of each other.
func enumCode(outline *jssyntax.Outline, binding int32) (string, bool) {
	if outline.Bindings[binding].Role != jssyntax.Definition {
		return "", false
	}
	enums := slices.DeleteFunc(slices.Clone(outline.Enums), func(enum jssyntax.Enum) bool {
		use, ok := outline.UseAt(enum.NameAt)
		return !ok || use.Binding != binding
	})
	if len(enums) != 1 {
		return "", false
	}
	body := outline.Scopes[enums[0].Scope]
	for _, use := range outline.UsesBetween(body.Start, body.End) {
		if use.Binding != binding && (use.Binding == none || outline.Bindings[use.Binding].Scope != enums[0].Scope) {
			return "", false
		}
	}
	// The members are variables in each other's initializers, and the enum's name is too.
	var code strings.Builder
	fmt.Fprintf(&code, "(($enum,$value)=>{var %s=$enum;", outline.Name(binding))
	for _, member := range enums[0].Members {
		value, key := "$value+1", strconv.Quote(member.Name)
		if member.Value.End > member.Value.Start {
			value = jssyntax.EraseTypes(outline.Text[member.Value.Start:member.Value.End])
		}
		fmt.Fprintf(&code, `$enum[%s]=$value=%s;if(typeof $value=="number")$enum[$value]=%[1]s;`, key, value)
		if outline.Own(enums[0].Scope, member.Name) != none {
			fmt.Fprintf(&code, "var %s=$value;", member.Name)
		}
	}
	return code.String() + "return $enum})({},-1)", true
}

// inlinedConstant matches a literal and the comment in which a compiler names the member that it stands for.
var inlinedConstant = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(-?\b\d[\d.]*(?:e[-+]?\d+)?|"(?:[^"\\\n]|\\.)*") /\* ([\w$.]+) \*/`)
})

// inlinedMember returns the value of a member of an imported enum, from a place where the file uses it.
// A literal without the comment may be the result of more than the member.
func (x *Index) inlinedMember(p place, enum, member string) (access, bool) {
	if p.authorScope == none {
		return access{}, false
	}
	outline := p.source.outline
	binding := outline.Lookup(p.authorScope, enum)
	if binding == none {
		return access{}, false
	}
	for use := range outline.UsesOf(binding) {
		if readChain(outline.Text, use.Start).member(0) != member {
			continue
		}
		var values []string
		for _, span := range x.m.Spans(p.source.index, p.source.lines.position(use.Start).Line) {
			for _, match := range inlinedConstant().FindAllStringSubmatch(x.code.Text[x.lines.offset(span.Start):x.lines.offset(span.End)], -1) {
				if match[2] == member || match[2] == enum+"."+member {
					values = append(values, match[1])
				}
			}
		}
		// Two enums on one line may each have a member of that name.
		if values = slices.Compact(values); len(values) == 1 {
			return access{root: "(" + values[0] + ")", binding: none}, true
		}
	}
	return access{}, false
}
