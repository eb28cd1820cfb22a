package table

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyABreakInASteadyPatternIsOdd(t *testing.T) {
	kinds := map[rune]Value{
		'n': {Type: "number"}, 's': {Type: "string"}, 'o': {Type: "object"}, '0': {Type: "null"}, 'u': {Type: "undefined"}, '!': {Type: "number", Preview: "NaN"},
	}
	for letters, want := range map[string]string{
		"nnnn":                 "",
		"nnsss":                "v turns from number to string at hit 3",
		"nsn":                  "v turns from number to string at hit 2",
		"ssus":                 "v turns from string to undefined at hit 3",
		"oooooooo0o0o0":        "v turns from object to null at hit 9",
		"oo0oooooooooo0oooooo": "v turns from object to null at hit 3",
		"nn!":                  "v turns from number to NaN at hit 3",
		"!n":                   "v is NaN at hit 1",
		"nsos!":                "v is NaN at hit 5",
		"osn0osn":              "",
		"oo00o00":              "",
		"susus":                "",
		"0ooo":                 "",
		"o0":                   "",
	} {
		turns := make([]int, len(letters))
		for i := range turns {
			turns[i] = i + 1
		}
		// Recursive calls return last to first.
		for range 2 {
			var o oddities
			for _, turn := range turns {
				o.see("", "v", Sighting{Row: &Row{number: turn}, Turn: turn}, kinds[rune(letters[turn-1])])
			}
			if _, got := o.first(); strings.TrimPrefix(got, "odd: ") != want {
				t.Errorf("%s in the order %v gives %q, want %q", letters, turns, got, want)
			}
			slices.Reverse(turns)
		}
	}
}
