package scripts

import (
	"slices"
	"testing"

	"stepgate/sourcemaps"
)

type at = Position

func span(line, from, to, column int) sourcemaps.Span {
	return sourcemaps.Span{Start: at{Line: line, Column: from}, End: at{Line: line, Column: to}, Column: column}
}

func TestChoose(t *testing.T) {
	for name, test := range map[string]struct {
		spans  []sourcemaps.Span
		stops  [][]at
		column int
		want   []at
		slides bool
	}{
		"a statement stops once": {
			spans: []sourcemaps.Span{span(0, 0, 5, 2), span(0, 5, 9, 8), span(0, 9, 20, 2)},
			stops: [][]at{{{Column: 5}, {Column: 10}}}, want: []at{{Column: 5}},
		},
		"a column picks a later call": {
			spans: []sourcemaps.Span{span(0, 0, 5, 2), span(0, 5, 9, 8)},
			stops: [][]at{{{Column: 0}, {Column: 6}}}, column: 4, want: []at{{Column: 6}},
		},
		"each inlined copy stops": {
			spans: []sourcemaps.Span{span(0, 0, 5, 2), span(0, 50, 55, 2)},
			stops: [][]at{{{Column: 1}}, {{Column: 51}}}, want: []at{{Column: 1}, {Column: 51}},
		},
		"the line's start was moved away from its code": {
			spans: []sourcemaps.Span{span(0, 0, 5, 2), span(0, 50, 55, 8)},
			stops: [][]at{nil, {{Column: 51}}}, want: []at{{Column: 51}},
		},
		"a function's header slides into its body": {
			spans: []sourcemaps.Span{span(3, 0, 20, 0)}, stops: [][]at{nil}, slides: true,
		},
		"nothing at that column": {
			spans: []sourcemaps.Span{span(0, 0, 5, 2)}, stops: [][]at{{{Column: 1}}}, column: 40,
		},
	} {
		got, slideFrom := choose(runsOf(test.spans), test.stops, test.column)
		if !slices.Equal(got, test.want) || (slideFrom != nil) != test.slides {
			t.Errorf("%s: got %v and a slide from %v", name, got, slideFrom)
		}
	}
}
