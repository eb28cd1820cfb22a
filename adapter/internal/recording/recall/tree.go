package recall

import (
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/trail"
)

// callTree prints calls under their callers.
type callTree struct {
	*recording.Recording
	// path holds the calls that are shown however deep they lie, and never folded.
	path  map[recording.CallID]bool
	lines []string
	shown []recording.CallID
	// room is what is left, in bytes. Once it is negative the lines are of no use.
	room, valueRoom int
	// cut is set if depth has kept a call from being shown.
	cut bool
}

// maxDepth bounds a tree whose depth is left to the room.
const maxDepth = 12

// fitTree returns the deepest tree that fits, up to depth if that is given.
func fitTree(r *recording.Recording, roots []recording.CallID, path map[recording.CallID]bool, depth, room int) *callTree {
	draw := func(depth, valueRoom, room int) *callTree {
		t := &callTree{Recording: r, path: path, room: room, valueRoom: valueRoom}
		t.list(roots, 0, depth)
		return t
	}
	best := draw(1, 100, room)
	if best.room < 0 {
		best = draw(1, 40, room*maxSiblings)
		var omitted int
		if best.lines, omitted = ends(best.lines, room); omitted > 0 {
			best.lines = slices.Insert(best.lines, (len(best.lines)+1)/2, fmt.Sprintf("… %d lines left out", omitted))
		}
		return best
	}
	if depth == 0 {
		depth = maxDepth
	}
	for level := 2; level <= depth && best.cut; level++ {
		deeper := draw(level, 100, room)
		if deeper.room < 0 {
			deeper = draw(level, 40, room)
		}
		if deeper.room < 0 {
			break
		}
		best = deeper
	}
	return best
}

func (t *callTree) add(level int, line string) {
	// A deep recursion must not spend the room on spaces.
	line = strings.Repeat("  ", min(level, maxDepth)) + line
	t.lines, t.room = append(t.lines, line), t.room-size(line)
}

// A function keeps its first calls and its last among siblings, and a list of siblings its two ends.
const firstRepeats, maxSiblings = 2, 24

// list folds repeats and loops.
func (t *callTree) list(calls []recording.CallID, level, depth int) {
	last, seen := map[*recording.Function]recording.CallID{}, map[*recording.Function]int{}
	for _, id := range calls {
		last[t.FunctionOf(id).Author] = id
	}
	var folded []recording.CallID
	shown := 0
	for i, id := range calls {
		function := t.FunctionOf(id).Author
		seen[function]++
		repeat := seen[function] > firstRepeats && last[function] != id && len(calls) > maxSiblings/3
		if !t.path[id] && (repeat || shown >= maxSiblings/2 && i < len(calls)-maxSiblings/2) {
			folded = append(folded, id)
			continue
		}
		t.fold(folded, level)
		if folded, shown = folded[:0], shown+1; t.room < 0 {
			return
		}
		t.call(id, level, depth)
	}
	t.fold(folded, level)
}

func (t *callTree) fold(calls []recording.CallID, level int) {
	const mostNames = 3
	var names []string
	for _, id := range calls {
		if name := t.FunctionOf(id).Label(); len(names) <= mostNames && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > mostNames {
		names[mostNames] = "…"
	}
	if len(calls) > 0 {
		t.add(level, fmt.Sprintf("… %d more of %s, from [%d]", len(calls), strings.Join(names, ", "), calls[0]))
	}
}

func (t *callTree) call(id recording.CallID, level, depth int) {
	children, line := t.Children(id), t.word(id)
	if depth <= 1 && len(children) > 0 {
		count := len(children)
		children = slices.DeleteFunc(children, func(child recording.CallID) bool { return !t.path[child] })
		if t.cut = true; count > len(children) {
			line += fmt.Sprintf(" (+%d calls)", count-len(children))
		}
	}
	t.shown = append(t.shown, id)
	t.add(level, line)
	if effects := t.effects(id); depth > 1 {
		// Output and requests take their places among the calls.
		for _, effect := range effects {
			before, _ := slices.BinarySearchFunc(children, effect.at, func(child recording.CallID, at recording.Time) int {
				return int(int64(t.Call(child).Enter) - int64(at))
			})
			t.list(children[:before], level+1, depth-1)
			t.add(level+1, effect.text)
			children = children[before:]
		}
	} else if len(effects) > 0 {
		t.cut = true
	}
	t.list(children, level+1, depth-1)
}

// word gives a call as "[7] total(items: #3 [1, 2]) → 3 @src/cart.ts:4".
func (t *callTree) word(id recording.CallID) string {
	function, line := t.FunctionOf(id), fmt.Sprintf("[%d] ", id)
	if t.Call(id).Later && function.Outer != nil {
		line += "later: "
	}
	switch test := t.TestOf(id); {
	case test != nil && test.Body == id && function.File.Test:
		line += fmt.Sprintf("test %q", recording.Brief(test.Name, codeRoom)) + map[format.Outcome]string{format.Passed: " passed", format.Failed: " failed"}[test.Outcome]
	case function.Outer == nil:
		return line + "module " + function.File.Path + t.outcome(id)
	default:
		line += t.signature(id) + t.outcome(id)
	}
	return line + fmt.Sprintf(" @%s:%d", function.File.Path, function.Line)
}

func (t *callTree) signature(id recording.CallID) string {
	function, entered := t.FunctionOf(id), t.Event(t.Call(id).Enter)
	var arguments []string
	for i := 0; entered != nil && i < len(function.Params) && i < maxInputs; i++ {
		value, name := entered.Value(format.EnterParams+i), function.Params[i].Name+": "
		if function.Params[i].Hidden {
			name = ""
		}
		arguments = append(arguments, name+t.Preview(value, t.valueRoom/min(len(function.Params), 2)))
	}
	label := function.Label()
	if entered != nil && strings.Contains(function.Author.Name, ".") && entered.Value(format.EnterThis).IsObject() {
		label = strings.Replace(label, ".", entered.Value(format.EnterThis).ID()+".", 1)
	}
	return label + "(" + strings.Join(arguments, ", ") + ")"
}

func (t *callTree) outcome(id recording.CallID) string {
	switch e := t.Outcome(id); {
	case e != nil && e.Code == format.Threw:
		return " threw " + t.Preview(e.Value(0), t.valueRoom)
	case e != nil:
		return " → " + t.Preview(e.Value(0), t.valueRoom)
	case t.Call(id).Exit == 0:
		return fmt.Sprintf(", not ended at line %d", t.LastSite(id).Line)
	}
	return ""
}

type effect struct {
	at   recording.Time
	text string
}

// effects returns the last console output and requests of a call itself.
func (t *callTree) effects(id recording.CallID) (found []effect) {
	const most = 5
	call, before := t.Call(id), recording.Never
	if call.Exit != 0 {
		before = call.Exit
	}
	for len(found) < most {
		e := t.Last(t.FunctionOf(id).Effects, call.Enter, before, func(e *recording.Event) bool { return e.Call == id })
		if e == nil {
			break
		}
		var arguments []string
		for _, in := range (trail.Tracer{Recording: t.Recording}).Inputs(e.Moment()) {
			arguments = append(arguments, t.Preview(in.Value, t.valueRoom))
		}
		text := fmt.Sprintf("%s(%s) @line %d", strings.TrimSuffix(e.Site.Name, "()"), strings.Join(arguments, ", "), e.Site.Line)
		found, before = append(found, effect{e.At, text}), e.At
	}
	slices.Reverse(found)
	return found
}
