package names

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

const (
	// emptyCall is the member that "()" counts as: a bundler may reach a
	// default import by calling a getter.
	emptyCall = "()"
	// maxMembers is how much of a chain is read.
	maxMembers = 16
)

// chain is a variable and the members read from it, as in cart_1.config.port.
type chain struct {
	root    int32
	members []string
	// next is the text after the chain.
	next string
}

// readChain reads the chain at offset, also from within (0, chain).
func readChain(text string, offset int32) chain {
	at := int(offset)
	accept := func(prefix string) bool {
		next, _ := jssyntax.SkipSpace(text, at)
		if !strings.HasPrefix(text[next:], prefix) {
			return false
		}
		at = next + len(prefix)
		return true
	}
	word := func() string {
		start, _ := jssyntax.SkipSpace(text, at)
		at = jssyntax.WordEnd(text, start)
		return text[start:at]
	}
	if start, _ := jssyntax.SkipSpace(text, at); start > at {
		return chain{root: none} // a mapping that merely carries over to a new line
	}
	accept(";")
	wrapped := accept("(")
	if accept("0") {
		wrapped = accept(",")
	}
	root := word()
	c := chain{root: int32(at - len(root))}
	for len(c.members) < maxMembers {
		before := at
		switch {
		case accept("!.") || accept("?.") || accept("."):
			c.members = append(c.members, word())
			continue
		case accept(emptyCall):
			c.members = append(c.members, emptyCall)
			continue
		case accept(`["`) || accept(`['`):
			if name := word(); accept(`"]`) || accept(`']`) {
				c.members = append(c.members, name)
				continue
			}
		case wrapped && accept(")"):
			wrapped = false
			continue
		}
		at = before
		break
	}
	at, _ = jssyntax.SkipSpace(text, at)
	c.next = text[at:]
	return c
}

func (c chain) member(i int) string {
	if i < len(c.members) {
		return c.members[i]
	}
	return ""
}

// mirrors reports whether the generated chain c, past its first own members,
// is the author's chain past its first authors members.
func (c chain) mirrors(author chain, own, authors int) bool {
	if own > len(c.members) || authors > len(author.members) || !slices.Equal(c.members[own:], author.members[authors:]) {
		return false
	}
	// A call or an assignment that the author did not write is a helper's.
	if strings.HasPrefix(c.next, "(") {
		return strings.IndexAny(author.next[:min(1, len(author.next))], "(<`!") == 0
	}
	return !assignedAt(c.next, 0) || assignedAt(author.next, 0) || len(c.members) > 0
}

// mayContinue reports whether an author's chain may go on past a cast.
func (c chain) mayContinue() bool {
	word := c.next[:jssyntax.WordEnd(c.next, 0)]
	return word == "as" || word == "satisfies" || strings.HasPrefix(c.next, ").") ||
		strings.HasPrefix(c.next, "!") || strings.HasPrefix(c.next, "<")
}

// access returns the root, whose use is given, with that many members.
func (c chain) access(code *jssyntax.Outline, root jssyntax.Use, members int) access {
	found := access{root: code.WordAt(root.Start), binding: root.Binding}
	for _, member := range c.members[:members] {
		found.suffix += memberSuffix(member)
	}
	return found
}

func memberSuffix(member string) string {
	switch {
	case member == emptyCall:
		return member
	case member == "default" || jssyntax.IsIdentifier(member):
		return "." + member
	default:
		return `["` + member + `"]`
	}
}
