package profile

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
)

// callFrame is a function as V8's profiles name it. The position is that of its parameters.
type callFrame struct {
	FunctionName, ScriptID, URL string
	LineNumber, ColumnNumber    int
}

// call is a node of a call tree.
type call struct {
	CallFrame callFrame
	Children  []*call
	// Self is in microseconds or in bytes. The tag is that of a heap profile.
	Self float64 `json:"selfSize"`
	// lines splits Self by generated line, from 0, where V8 says.
	lines map[int]float64
}

// function is a function as its author knows it. Equal ones of different targets add up.
type function struct {
	name, file string
	line       int
	own        bool
}

func (f function) String() string {
	if f.file == "" {
		return f.name
	}
	return fmt.Sprintf("%s %s:%d", f.name, f.file, f.line)
}

// maxNameChars bounds a function's name, which for a regular expression is its whole text.
const maxNameChars = 60

func functionAt(ctx context.Context, spot scripts.Spot, generatedName string) function {
	name, location := spot.Function(ctx, generatedName)
	place := location.Protocol()
	return function{name: fmt.Sprintf("%.*s", maxNameChars, name), file: place.File, line: place.Line, own: location.Own()}
}

// cost is what one function is charged with.
type cost struct {
	self, total float64
	lines       map[int]float64
	callees     map[string]float64
	callers     map[function]float64
}

// costs holds the cost of each function.
type costs map[function]*cost

func (c costs) of(f function) *cost {
	if c[f] == nil {
		c[f] = &cost{lines: map[int]float64{}, callees: map[string]float64{}, callers: map[function]float64{}}
	}
	return c[f]
}

func (c costs) add(other costs) {
	for f, more := range other {
		sum := c.of(f)
		sum.self, sum.total = sum.self+more.self, sum.total+more.total
		addAll(sum.lines, more.lines)
		addAll(sum.callees, more.callees)
		addAll(sum.callers, more.callers)
	}
}

func addAll[K comparable](sum, more map[K]float64) {
	for key, amount := range more {
		sum[key] += amount
	}
}

// majority returns the key that has more than half of whole, or the zero key.
func majority[K comparable](shares map[K]float64, whole float64) (found K) {
	for key, share := range shares {
		if share > whole/2 {
			found = key
		}
	}
	return found
}

// ledger charges each node of a call tree to the nearest function of the
// project on its stack, and failing that to the node's own function.
type ledger struct {
	target *engine.Target
	costs  costs
	known  map[callFrame]function
	// active counts a function's frames on the current stack, so that recursion counts once.
	active map[function]int
}

// stack is what a node inherits from those above it.
type stack struct {
	owner, caller function
	// callee is the first function outside the project below owner.
	callee string
	// ours is set below a script of stepgate's.
	ours bool
}

func charge(ctx context.Context, t *engine.Target, root *call) costs {
	l := &ledger{target: t, costs: costs{}, known: map[callFrame]function{}, active: map[function]int{}}
	for _, child := range root.Children {
		l.walk(ctx, child, stack{})
	}
	return l.costs
}

// walk returns the weight that it charged for the node and all below it.
func (l *ledger) walk(ctx context.Context, node *call, above stack) float64 {
	frame := node.CallFrame
	var f function
	// The maps of dependencies are read only where their functions get a row.
	if frame.URL != "" && !strings.HasPrefix(frame.URL, "node:") && !strings.Contains(frame.URL, "/node_modules/") {
		f = l.resolve(ctx, frame)
	}
	switch {
	case frame.URL == backend.OwnScriptURL:
		above = stack{ours: true}
	case f.own && f != above.owner:
		above = stack{owner: f, caller: above.owner}
	case f.own:
		above.callee = ""
	default:
		above.callee = cmp.Or(above.callee, frame.FunctionName)
	}
	weight := l.chargeSelf(ctx, node, above, f.own)
	l.active[f]++
	for _, child := range node.Children {
		weight += l.walk(ctx, child, above)
	}
	if l.active[f]--; f.own && l.active[f] == 0 && weight > 0 {
		l.costs.of(f).total += weight
	}
	return weight
}

func (l *ledger) chargeSelf(ctx context.Context, node *call, on stack, own bool) float64 {
	if node.Self == 0 || on.ours || isWaiting(node.CallFrame) {
		return 0
	}
	if !on.owner.own {
		l.costs.of(l.resolve(ctx, node.CallFrame)).self += node.Self
		return node.Self
	}
	c := l.costs.of(on.owner)
	c.self += node.Self
	c.callers[on.caller] += node.Self
	if !own {
		c.callees[fmt.Sprintf("%.*s", maxNameChars, on.callee)] += node.Self
		return node.Self
	}
	script := l.target.Scripts.ScriptOrSuccessor(node.CallFrame.ScriptID, node.CallFrame.URL)
	for line, share := range node.lines {
		if location, ok := script.LocateLine(ctx, line); ok {
			if place := location.Protocol(); place.File == on.owner.file {
				c.lines[place.Line] += share
			}
		}
	}
	return node.Self
}

// isWaiting recognises the time in which no JavaScript runs. Node 20 reports idle time as "(program)".
func isWaiting(frame callFrame) bool {
	return frame.URL == "" && (frame.FunctionName == "(idle)" || frame.FunctionName == "(program)")
}

func (l *ledger) resolve(ctx context.Context, frame callFrame) function {
	f, ok := l.known[frame]
	if ok {
		return f
	}
	script := l.target.Scripts.ScriptOrSuccessor(frame.ScriptID, frame.URL)
	// WebAssembly has no text to find a name in, and asking for one fetches the whole module, anew for each function.
	if frame.URL == "" || frame.URL == backend.OwnScriptURL || strings.HasPrefix(frame.URL, "wasm:") || frame.LineNumber < 0 {
		f.name = fmt.Sprintf("%.*s", maxNameChars, cmp.Or(frame.FunctionName, "(anonymous)"))
	} else {
		start := scripts.Spot{Script: script, At: scripts.Position{Line: frame.LineNumber, Column: frame.ColumnNumber}}
		f = functionAt(ctx, l.target.Unedited(start), frame.FunctionName)
	}
	l.known[frame] = f
	return f
}
