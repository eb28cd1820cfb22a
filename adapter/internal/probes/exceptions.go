package probes

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// maxErrorChars bounds an error's text, and maxStackFrames the frames that are kept of a stack.
	maxErrorChars  = 500
	maxStackFrames = 20
	// maxRecentThrows is how many throws are remembered, to know one that is thrown again or goes uncaught.
	maxRecentThrows = 100
)

var exceptionColumns = []string{"error", "at", "source", "locals", "stack"}

// detailsColumn has an error's cause and fields.
const detailsColumn = "details"

// These stand for locals that cannot be read.
const (
	localsSuspended = "not read: the function was waiting, and V8 shows no variables then; probe that line"
	localsUnseen    = "not read: the program did not halt at this error; probe the line that awaits it"
)

// exceptionProbe records throws and rejections.
//
// At a throw V8 only predicts whether it will be caught, and errs both ways. So
// for "uncaught" every throw is captured, and reported once the runtime confirms it.
type exceptionProbe struct {
	*probe
	// The rest is guarded by Run.mu.
	recent   []*throw
	anyThrow bool
	// unseen holds uncaught errors whose throw made no halt.
	unseen map[*row]scripts.Trace
}

// throw is what was captured at the first halt for one error.
type throw struct {
	target *engine.Target
	// identity is empty for a primitive, and whole is the error as the runtime words it, with its stack.
	identity, whole string
	place           scripts.Spot
	cells           map[string]cell
	predicted       bool
	reported        bool
}

func newExceptionProbe(p *probe) *exceptionProbe {
	p.table.columns, p.table.trailing = slices.Clone(exceptionColumns), []string{detailsColumn}
	return &exceptionProbe{probe: p, unseen: map[*row]scripts.Trace{}}
}

func (p *exceptionProbe) arm(_ *engine.Session, armed *engine.Point) {
	armed.Stops, armed.Thrown = true, p.thrown
	armed.Uncaught = p.uncaught
}

func wholeText(thrown *backend.Value) string {
	return values.Truncate(thrown.Description+string(thrown.Value), 20*maxErrorChars)
}

// nearestOwn returns the innermost frame of the project's that a throw will reach, or nil.
// One that a library catches and throws again is met anew.
func nearestOwn(ctx context.Context, stop *engine.Pause) *engine.Frame {
	for i, frame := range stop.Frames {
		// An exception does not travel back to what set a timer, though a rejection may.
		if frame.Boundary != "" && frame.Boundary != "await" && !stop.Rejection() {
			return nil
		}
		if frame.Location(ctx).Own() {
			if slices.ContainsFunc(stop.Frames[:i], func(above *engine.Frame) bool { return above.Catches(ctx) }) {
				return nil
			}
			return frame
		}
	}
	return nil
}

func (p *exceptionProbe) thrown(ctx context.Context, stop *engine.Pause) {
	frame := nearestOwn(ctx, stop)
	onlyUncaught := p.Exceptions == protocol.ExceptionsUncaught
	if frame == nil && onlyUncaught && stop.Uncaught {
		frame = stop.Frames[0]
	}
	if host, ok := stop.Target.Host.(interface{ LacksAsyncStacks() bool }); ok && frame == nil && stop.Rejected() && host.LacksAsyncStacks() {
		p.run.stackless.Store(true)
	}
	if frame == nil || p.File != "" && !p.passesFile(ctx, stop) {
		return
	}
	t := stop.Target
	seen := &throw{target: t, whole: wholeText(stop.Exception), place: stop.Frames[0].Spot, predicted: stop.Uncaught}
	var summary [2]string
	if r := (realm{t, t.Backend.ContextOf(stop.Exception.ObjectID)}); r.id != 0 && r.install(ctx) == nil {
		if read, err := r.callOn(ctx, stop.Exception, r.kit()+".identify(this)+"+t.Session.Global()+".sumUp(this)"); err == nil {
			identity, rest, _ := strings.Cut(textOf(read), "\n")
			seen.identity = identity
			_ = json.Unmarshal([]byte(rest), &summary) // Without it, the runtime's words must do.
		}
	}
	place := frame.Location(ctx)
	seen.cells = map[string]cell{
		"error": text(describeThrown(ctx, stop)), "at": text(place.String()), "source": text(strings.TrimSpace(place.Text())), "stack": stackOf(ctx, stop),
	}
	if stop.Exception.Description == "" && summary[0] != "" {
		// A realm that hides stacks leaves the runtime with nothing to say.
		seen.cells["error"] = text(summary[0])
	}
	if summary[1] != "" {
		seen.cells[detailsColumn] = text(values.WithoutColour(summary[1]))
	}
	if frame.Async() {
		seen.cells["locals"] = fixed(tagged("note", localsSuspended))
	} else {
		seen.cells["locals"] = localsOf(ctx, frame, place)
	}
	certain := !onlyUncaught || stop.Uncaught && goesUnreported(ctx, t)
	p.note(func() {
		again := slices.IndexFunc(p.recent, func(earlier *throw) bool {
			return earlier.target == t && seen.identity != "" && earlier.identity == seen.identity && earlier.whole == seen.whole && earlier.place != seen.place
		})
		if again >= 0 {
			seen = p.recent[again]
			seen.predicted = stop.Uncaught
		} else {
			p.recent, p.anyThrow = append(p.recent[max(len(p.recent)-maxRecentThrows, 0):], seen), true
		}
		if certain {
			p.add(seen)
		}
	})
}

func describeThrown(ctx context.Context, stop *engine.Pause) string {
	if thrown := stop.Exception; thrown.Subtype != "error" && thrown.ObjectID != "" {
		return realm{stop.Target, 0}.capture(ctx, thrown).Preview
	}
	return headline(stop.Exception)
}

func (p *exceptionProbe) passesFile(ctx context.Context, stop *engine.Pause) bool {
	file := p.armed[stop.Target.Session].Spec.File
	return slices.ContainsFunc(stop.Frames, func(frame *engine.Frame) bool { return frame.Location(ctx).Source.File() == file })
}

// goesUnreported reports whether the runtime would not confirm an uncaught error, so that V8's prediction must do.
func goesUnreported(ctx context.Context, t *engine.Target) bool {
	if t.Session.Traits.ReportsEveryUncaught {
		return false
	}
	r := realm{t, 0}
	if !t.Process || r.install(ctx) != nil {
		return true
	}
	intercepts, err := r.evaluate(ctx, r.kit()+".interceptsErrors()", "")
	return err != nil || string(intercepts.Value) == "true"
}

// add needs Run.mu.
func (p *exceptionProbe) add(seen *throw) {
	if seen.reported {
		return
	}
	seen.reported = true
	if added := p.newRow(); added != nil {
		added.cells = seen.cells
	}
}

// uncaught runs on the reader.
func (p *exceptionProbe) uncaught(t *engine.Target, details *backend.Exception) {
	if details.Value == nil {
		return
	}
	whole, trace := wholeText(details.Value), t.Scripts.Trace(details.Stack)
	p.noteEvenAtRest(func() {
		var match *throw
		for _, seen := range p.recent {
			fits := seen.target == t && (whole == seen.whole || details.Value.Subtype == "error" && seen.identity != "" && strings.Contains(whole, seen.whole))
			if fits && (match == nil || match.reported || !seen.reported && (seen.predicted || !match.predicted)) {
				match = seen
			}
		}
		if match != nil {
			p.add(match)
		} else if p.File == "" && (p.Exceptions == protocol.ExceptionsUncaught || len(trace) > 0) {
			if added := p.newRow(); added != nil {
				added.cells["error"], added.cells["locals"] = text(headline(details.Value)), fixed(tagged("note", localsUnseen))
				if fields := values.ErrorFields(details.Value); fields != "" {
					added.cells[detailsColumn] = text(fields)
				}
				if len(p.unseen) < maxRecentThrows {
					p.unseen[added] = trace
				}
			}
		}
	})
}

// noteEvenAtRest is note for what the runtime reports anyway, at no cost to the program.
func (p *exceptionProbe) noteEvenAtRest(change func()) {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	if !p.run.stopped {
		change()
	}
}

// forget keeps an uncaught error from getting the locals of an earlier throw with the same text.
func (p *exceptionProbe) forget() { p.recent = nil }

// locateUnseen completes the rows that the reader could not. The run has stopped.
func (p *exceptionProbe) locateUnseen(ctx context.Context) {
	for added, trace := range p.unseen {
		if place, ok := trace.Caller(ctx, true); ok {
			added.cells["at"], added.cells["source"] = text(place.String()), text(strings.TrimSpace(place.Text()))
		}
	}
}

func (p *exceptionProbe) conclude(report *protocol.ProbeReport) []string {
	report.Verified = true
	switch {
	case p.table.hits > 0 || !p.anyThrow:
		return nil
	case p.rests > 0:
		return []string{`the errors that it saw were caught; "mine" lists those`}
	}
	return []string{`nothing went uncaught, but errors were thrown and caught; "mine" lists those`}
}

// localsOf reads a frame's locals, and the outer variables that its line names.
func localsOf(ctx context.Context, frame *engine.Frame, place scripts.Location) cell {
	names, own := variablesAt(ctx, frame.Spot, place.Text())
	read, err := readIn(ctx, frame, generated(ctx, frame.Spot, names...))
	if err != nil {
		return value{Error: err.Error()}
	}
	var locals variables
	for i, one := range read {
		if one.Error == "" && (i < own || one.isData()) {
			locals.add(names[i], one)
		}
	}
	return locals
}

// stackOf returns the project's frames as "total src/cart.ts:11", or without any the innermost.
func stackOf(ctx context.Context, stop *engine.Pause) (frames stack) {
	describe := func(frame *engine.Frame) string {
		described := strings.TrimPrefix(frame.Name(ctx)+" ", "(anonymous) ") + frame.Location(ctx).String()
		if frame.Async() {
			return "async " + described
		}
		return described
	}
	for _, frame := range stop.Frames {
		if len(frames) > maxStackFrames {
			break
		}
		if frame.Location(ctx).Own() {
			frames = append(frames, describe(frame))
		}
	}
	if len(frames) == 0 {
		return stack{describe(stop.Frames[0])}
	}
	return slices.Compact(frames)
}
