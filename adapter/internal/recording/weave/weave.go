// Package weave rewrites a script so that it reports all that it does to a recording, and describes
// the sites at which it reports. It does no I/O.
//
// Each call gets a frame, whose one-letter methods are in capture's runtime. Code is only inserted, and never a line break.
// What the engine quotes in an error message, such as a callee or an iterable, is not wrapped.
package weave

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/recording/format"
)

// Input is a script, and what is known of its author's files.
type Input struct {
	Text string
	Goal instrument.Goal
	// Start is where the text begins in its file, as a script does in a page.
	Start names.Position
	// Names is the index of Text, with its map if it has one.
	Names *names.Index
	// File returns one of the map's sources, or for -1 the script itself. It reports false for one that is not to be recorded.
	File func(source int) (format.File, bool)
	// Global names the runtime, and First is the number that the first site gets.
	Global string
	First  int32
}

// prefix starts every name that is added. It is ASCII, since a page may read its scripts in any encoding.
const prefix = "$_q"

// Weave returns the edits and the script's description, or neither if nothing in it is to be recorded.
func Weave(in Input) (instrument.Edits, *format.Script, error) {
	if strings.Contains(in.Text, prefix) {
		return nil, nil, instrument.ErrUnsafe
	}
	script, err := instrument.Read(in.Text, in.Goal)
	if err != nil {
		return nil, nil, err
	}
	program, err := tree.Program(in.Text, script.Tokens)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", instrument.ErrUnreadable, err)
	}
	w := &weaver{
		Input: in, outline: script.Outline, out: &format.Script{First: in.First}, places: newPlaces(in),
		scopes: map[int32]int32{}, variables: map[int32]int32{}, framed: map[int32]int32{}, handed: map[int32][]int32{}, unfollowed: map[int32]bool{},
	}
	bodies := script.Bodies()
	slices.Sort(bodies)
	for _, f := range script.Functions {
		if _, safe := slices.BinarySearch(bodies, int(f.Body)); safe {
			w.scopes[f.Body] = f.Scope
		}
	}
	if !w.places.anyWanted(program) {
		return nil, nil, nil
	}
	w.program(program)
	w.finish()
	return w.merged(), w.out, nil
}

type weaver struct {
	Input
	outline *jssyntax.Outline
	places  *places
	out     *format.Script
	// edits are in the order of the text.
	edits instrument.Edits
	// scopes is keyed by the start of each function body that means the same inside a try block.
	scopes map[int32]int32
	// variables is keyed by binding, and framed, which gives functions, by scope.
	variables, framed map[int32]int32
	// handed holds the bindings that each call site is given.
	handed map[int32][]int32
	// unfollowed holds the bindings that code without a frame assigns.
	unfollowed map[int32]bool
	// loopStarts holds the starts of the scopes that a loop makes anew for each turn.
	loopStarts map[int32]bool
	frame      *frame
}

// frame is the function whose statements are being rewritten.
type frame struct {
	// name is the code for its frame, and function its index.
	name     string
	function int32
	depth    int
	// loose is set at a top level and in a compiler's wrapper of one, where each statement may have another origin.
	loose bool
	// tempPrefix starts the names of temporaries. temps are in use now, and maxTemps must be declared.
	tempPrefix      string
	temps, maxTemps int
	// statement is the current statement's site, and place the latest known.
	statement int32
	place     place
	// captured lists the Repeated variables of outer functions that it uses.
	captured []int32
}

// insert adds text, and returns its index so that it can be written later.
func (w *weaver) insert(at int32, text string) int {
	w.edits = append(w.edits, instrument.Edit{At: int(at), Text: text})
	return len(w.edits) - 1
}

// merged joins the insertions at one offset.
func (w *weaver) merged() (edits instrument.Edits) {
	for _, edit := range w.edits {
		if last := len(edits) - 1; last >= 0 && edits[last].At == edit.At {
			edits[last].Text += edit.Text
		} else if edit.Text != "" {
			edits = append(edits, edit)
		}
	}
	for i := range edits {
		// In minified code, a keyword may end right there.
		edits[i].Text = " " + edits[i].Text
	}
	return edits
}

// site adds one at a node. Its operands must have been added.
func (w *weaver) site(at int32, site format.Site) int32 {
	f := w.frame
	if found, wanted := w.places.at(at); wanted {
		f.place = found
	}
	site.At, site.Function, site.File, site.Line, site.Statement = at, f.function, f.place.file, f.place.line, f.statement
	w.out.Sites = append(w.out.Sites, site)
	return int32(len(w.out.Sites) - 1)
}

// report returns the start of a call of the frame's method for a site, without a comma or a closing parenthesis.
func (w *weaver) report(method string, site int32) string {
	return w.frame.name + "." + method + "(" + strconv.Itoa(int(w.First+site))
}

// temp returns a variable that is free until the frame's temps are set back.
func (w *weaver) temp() string {
	f := w.frame
	f.temps++
	f.maxTemps = max(f.maxTemps, f.temps)
	return f.tempPrefix + strconv.Itoa(f.temps)
}

// tempList returns the temporaries, each after a comma.
func (f *frame) tempList() (list string) {
	for i := 1; i <= f.maxTemps; i++ {
		list += "," + f.tempPrefix + strconv.Itoa(i)
	}
	return list
}

// finish fills in what is only known once all functions have been seen.
func (w *weaver) finish() {
	out := w.out
	out.Files = w.places.files
	for binding, index := range w.variables {
		out.Variables[index].Unfollowed = w.unfollowed[binding]
	}
	named := map[int32]int32{}
	for _, f := range w.outline.Functions {
		if use, ok := w.outline.UseAt(f.NameAt); ok && use.Binding != jssyntax.None {
			if function, recorded := w.framed[f.Scope]; recorded {
				named[use.Binding] = function
			}
		}
	}
	for i := range out.Sites {
		site := &out.Sites[i]
		for _, binding := range w.handed[int32(i)] {
			if function, ok := named[binding]; ok {
				site.Hands = append(site.Hands, function)
			}
		}
		for f := site.Function; f != format.None; f = out.Functions[f].Outer {
			if function := &out.Functions[f]; function.File == site.File {
				function.EndLine = max(function.EndLine, site.Line)
			}
		}
	}
}
