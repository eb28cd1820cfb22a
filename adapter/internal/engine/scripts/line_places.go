package scripts

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/names"
)

// LineQuery asks where to watch a line. One such as "list.map((item) => item.id)"
// has code of several functions, each with names of its own.
type LineQuery struct {
	// At is in editor lines. With a column, only the code there is wanted.
	At Position
	// Slide lets a line without code stand for the next that has some.
	Slide bool
	// Expressions are the author's, and are to be evaluated there.
	Expressions []string
	// EachFunction asks for every function in which they can be read equally well, and not only for the outermost.
	EachFunction bool
}

// LineStop is a place at which a line is watched.
type LineStop struct {
	Location
	// Inner is set in a function that the line holds.
	Inner bool
	// Passed is set on a later line, where the wanted one has code that this script lacks.
	Passed bool
}

// maxLineFunctions bounds the functions of a line that are considered. Minified code has thousands.
const maxLineFunctions = 8

// PlacesOnLine returns where a line is to be watched, and the editor columns of its code in the functions that are left out.
func (o *Source) PlacesOnLine(ctx context.Context, q LineQuery) (chosen []LineStop, others []int, err error) {
	if o.LacksPart(ctx, q.At.Line) || o.Unmappable(ctx, q.At.Line) != "" {
		return nil, nil, nil
	}
	first, err := o.LineStops(ctx, q.At, false)
	passed := false
	if err == nil && len(first) == 0 && q.Slide {
		passed = !o.isBlankOrComment(q.At.Line)
		first, err = o.LineStops(ctx, q.At, true)
	}
	var all []LineStop
	for _, at := range first {
		all = append(all, LineStop{Location: o.Place(ctx, at), Passed: passed})
	}
	if err != nil || len(all) == 0 || passed || q.At.Column > 0 {
		return all, nil, err
	}
	for _, place := range o.innerStops(ctx, q.At.Line, first) {
		all = append(all, LineStop{Location: place, Inner: true})
	}
	if len(all) == len(first) {
		return all, nil, nil
	}

	misses := make([]int, len(all))
	for i, stop := range all {
		misses[i] = stop.outOfReach(ctx, q.Expressions)
	}
	fewest := slices.Min(misses)
	outerServes := slices.Contains(misses[:len(first)], fewest)
	for i, stop := range all {
		onLine := stop.Position.Line == q.At.Line
		switch {
		case !stop.Inner && outerServes, misses[i] == fewest && (!outerServes || q.EachFunction && onLine):
			chosen = append(chosen, stop)
		case onLine:
			others = append(others, stop.Position.Column)
		}
	}
	slices.Sort(others)
	return chosen, slices.Compact(others), nil
}

func (l Location) outOfReach(ctx context.Context, expressions []string) (count int) {
	index := l.names(ctx)
	for _, expression := range expressions {
		var err error
		if l.Source.Mapped() {
			expression, err = l.GeneratedLater(ctx, expression)
		}
		if err != nil {
			count++
		} else if index != nil {
			count += index.OutOfReach(l.Script.local(l.At), expression, l.Script.Classic())
		}
	}
	return count
}

// mayHoldFunction matches an arrow, a function, a method or an attribute. It spares other lines the reading of their script.
var mayHoldFunction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`=>|\bfunction\b|\)\s*(:[^{]*)?\{\s*[^\s/]|=["']`)
})

// innerStops returns the first stop in each function that an editor line holds, apart from those that outer is in.
func (o *Source) innerStops(ctx context.Context, line int, outer []Position) (found []Location) {
	lines := o.Lines()
	template := o.Mapped() && !isCodeFile(o.Name)
	if lines == nil || line >= lines.LineCount() || !template && !mayHoldFunction().MatchString(lines.Line(line)) {
		return nil
	}
	script, index := o.Script, o.names(ctx)
	if index == nil {
		return nil
	}
	authored := o.Functions(ctx)
	seen := map[Position]bool{}
	for _, at := range outer {
		if start, _, ok := index.FunctionAround(script.local(at)); ok {
			seen[script.global(start)] = true
		}
	}
	for _, run := range runsOf(o.spans(ctx, o.toEngine(Position{Line: line}).Line, 0)) {
		// The outer stops are still of use if these cannot be had.
		stops, _ := script.possibleStops(ctx, run.Start(), run.End())
		for _, at := range stops {
			start, end, ok := index.FunctionAround(script.local(at))
			if start, end = script.global(start), script.global(end); !ok || seen[start] {
				continue
			}
			seen[start] = true
			place := o.Place(ctx, at)
			encloses := slices.ContainsFunc(outer, func(stop Position) bool { return start.Compare(stop) < 0 && stop.Compare(end) < 0 })
			// A compiler's own function, such as an export's getter, is none of the line's. But a template's code is all in such functions.
			written := template || inQuotes(lines.Line(line), place.Position.Column) ||
				slices.ContainsFunc(authored, func(f names.Function) bool { return f.Start == start })
			if written && !encloses && place.Source == o {
				found = append(found, place)
			}
		}
	}
	// A function that only starts on the line has its first stop further down.
	for _, f := range authored {
		if seen[f.Start] || len(found) > maxLineFunctions || o.toEditor(f.Original).Line != line {
			continue
		}
		if stops, _ := (Spot{script, f.Body}).RestOfFunction(ctx); len(stops) > 0 && !slices.Contains(outer, stops[0].At) {
			found = append(found, o.Place(ctx, stops[0].At))
		}
	}
	if len(found) > maxLineFunctions {
		return nil
	}
	return found
}

// isCodeFile tells JavaScript and TypeScript from a template or a component, by the name.
func isCodeFile(name string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}, path.Ext(BaseName(name)))
}

// inQuotes reports whether a column lies in an attribute's value, as in a template that is written inside a string.
func inQuotes(line string, column int) bool {
	before := line[:min(column, len(line))]
	opening := strings.LastIndex(before, `="`)
	return opening >= 0 && !strings.Contains(before[opening+len(`="`):], `"`)
}

// AsReturn describes the spot, at which a function is known to be returning.
func (p Spot) AsReturn(ctx context.Context) names.Return {
	if p.Script.internal {
		return names.Return{}
	}
	if index := p.names(ctx); index != nil {
		return index.ReturnAt(p.Script.local(p.At))
	}
	return names.Return{}
}

// Return describes the stop if a function returns there, and is else the zero value.
func (l LineStop) Return(ctx context.Context) names.Return {
	if text := l.Text(); text != "" && !strings.Contains(text, "return") && !strings.HasPrefix(strings.TrimSpace(text), "}") {
		return names.Return{}
	}
	stops, _ := l.Script.StopsBetween(ctx, l.At, Position{Line: l.At.Line, Column: l.At.Column + 1}, false)
	if len(stops) == 0 || !stops[0].Return {
		return names.Return{}
	}
	return l.AsReturn(ctx)
}
