package jssyntax_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"stepgate/adapter/internal/jssyntax"
)

// seenFrom describes each variable that is in scope at an offset, with all its uses.
func seenFrom(o *jssyntax.Outline, offset int32) (variables []string) {
	for scope := o.ScopeAt(offset); scope != jssyntax.None; scope = o.Scopes[scope].Parent {
		for _, binding := range o.Declared(scope) {
			var uses []int32
			for use := range o.UsesOf(binding) {
				uses = append(uses, use.Start)
			}
			variables = append(variables, fmt.Sprint(o.Name(binding), o.Scopes[scope].Start, o.Bindings[binding].Role, uses))
		}
	}
	return variables
}

func TestAFoldedOutlineAgreesWithTheWhole(t *testing.T) {
	const places = 5
	for _, file := range []string{"vue/dist/vue.global.js", "vue/dist/vue.global.prod.js", "react-dom/cjs/react-dom-client.development.js"} {
		text, err := os.ReadFile(filepath.Join("../../../testdata/node_modules", file))
		if err != nil {
			t.Fatal(err)
		}
		whole, _ := jssyntax.Parse(string(text), jssyntax.JavaScript)
		folded, ok := jssyntax.Fold(string(text))
		if !ok {
			t.Fatalf("%s cannot be folded", file)
		}
		for i := range places {
			at := whole.Uses[len(whole.Uses)*(2*i+1)/(2*places)].Start
			if folded.Unfold(at, at); folded.Unfold(at, at) {
				t.Errorf("%s is unfolded twice at %d", file, at)
			}
			part, _ := folded.Outline()
			got, want := seenFrom(part, at), seenFrom(whole, at)
			if !slices.Equal(got, want) {
				t.Errorf("%s at %d lacks %.300q", file, at, slices.DeleteFunc(want, func(one string) bool { return slices.Contains(got, one) }))
			}
			if i == 0 && len(text) > 256<<10 && len(part.Bindings) > len(whole.Bindings)*3/4 {
				t.Errorf("%s keeps %d of its %d variables", file, len(part.Bindings), len(whole.Bindings))
			}
		}
	}
}
