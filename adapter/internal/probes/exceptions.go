package probes

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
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
	unseen map[*table.Row]scripts.Trace
	// listed holds throws that have a row, oldest first, and places counts them all by their at.
	listed []*throw
	places map[string]*tally
}

// throw is what was captured at the first halt for one error.
type throw struct {
	target *engine.Target
	// identity is empty for a primitive, and whole is the error as the runtime words it, with its stack.
	identity, whole string
	place           scripts.Spot
	cells           map[string]table.Cell
	predicted       bool
	reported        bool
	moment          table.Moment
	row             *table.Row
	// at, message and stack are as in its cells.
	at, message string
	stack       table.Stack
	// escapes says that it passes no try on its way out of the project's code, and fatal that the runtime found it uncaught.
	escapes, fatal bool
	outcome        string
}

func newExceptionProbe(p *probe) *exceptionProbe {
	p.table.Columns, p.table.Trailing = slices.Clone(exceptionColumns), []string{detailsColumn}
	p.table.Added = []string{table.CountColumn, outcomeColumn}
	return &exceptionProbe{probe: p, places: map[string]*tally{}, unseen: map[*table.Row]scripts.Trace{}}
}

func (p *exceptionProbe) arm(_ *engine.Session, armed *engine.Point) {
	armed.Stops, armed.Thrown = true, p.thrown
	armed.Uncaught = p.uncaught
}

func wholeText(thrown *backend.Value) string {
	return values.Truncate(thrown.Description+string(thrown.Value), 20*debuggee.MaxErrorChars)
}

// nearestOwn returns the innermost frame of the project's, or of the probe's file, that a throw
// will reach, or nil. One that a library catches and throws again is met anew.
func (p *exceptionProbe) nearestOwn(ctx context.Context, stop *engine.Pause) *engine.Frame {
	for i, frame := range stop.Frames {
		// An exception does not travel back to what set a timer, though a rejection may.
		if frame.Boundary != "" && frame.Boundary != "await" && !stop.Rejection() {
			return nil
		}
		if frame.Location(ctx).Own() || p.inFile(ctx, frame) {
			if slices.ContainsFunc(stop.Frames[:i], func(above *engine.Frame) bool { return above.Catches(ctx) }) {
				return nil
			}
			return frame
		}
	}
	return nil
}

// escapes reports whether no function catches a throw, as far out as the project's go.
func escapes(ctx context.Context, stop *engine.Pause) bool {
	frames := stop.Frames
	if end := slices.IndexFunc(frames, func(frame *engine.Frame) bool { return frame.Boundary != "" && frame.Boundary != "await" }); end >= 0 {
		frames = frames[:end]
	}
	// What led to an await may have started a test runner, which catches everything.
	if end := slices.IndexFunc(frames, func(frame *engine.Frame) bool { return frame.Async() && !frame.Location(ctx).Own() }); end >= 0 {
		frames = frames[:end]
	}
	for len(frames) > 0 && !frames[len(frames)-1].Location(ctx).Own() {
		frames = frames[:len(frames)-1]
	}
	return !slices.ContainsFunc(frames, func(frame *engine.Frame) bool { return frame.Catches(ctx) })
}

// errorName matches what precedes an error's message.
var errorName = snippet.Pattern(`^[\w$]+( \[\w+\])?(: |$)`)

func (p *exceptionProbe) thrown(ctx context.Context, stop *engine.Pause) {
	if stop.ThrownAgain() {
		p.passedOn(ctx, stop)
		return
	}
	frame := p.nearestOwn(ctx, stop)
	onlyUncaught := p.Exceptions == protocol.ExceptionsUncaught
	if frame == nil && onlyUncaught && stop.Uncaught {
		frame = stop.Frames[0]
	}
	if host, ok := stop.Target.Host.(interface{ LacksAsyncStacks() bool }); ok && frame == nil && stop.Rejected() && host.LacksAsyncStacks() {
		p.run.stackless.Store(true)
	}
	if frame == nil || p.File != "" && !slices.ContainsFunc(stop.Frames, func(frame *engine.Frame) bool { return p.inFile(ctx, frame) }) {
		return
	}
	t := stop.Target
	// The compiled hits that came before must get their turns first.
	t.FlushRecords(ctx)
	seen := &throw{target: t, whole: wholeText(stop.Exception), place: stop.Frames[0].Spot, predicted: stop.Uncaught}
	var summary [2]string
	if r := (debuggee.Realm{Target: t, ID: t.Backend.ContextOf(stop.Exception.ObjectID)}); r.ID != 0 && r.Install(ctx) == nil {
		if read, err := r.CallOn(ctx, stop.Exception, r.Kit()+".identify(this)+"+t.Session.Global()+".sumUp(this)"); err == nil {
			identity, rest, _ := strings.Cut(debuggee.TextOf(read), "\n")
			seen.identity = identity
			_ = json.Unmarshal([]byte(rest), &summary) // Without it, the runtime's words must do.
		}
	}
	place := frame.Location(ctx)
	text, escaping := describeThrown(ctx, stop), t.Session.Launched && escapes(ctx, stop)
	seen.at, seen.message, seen.stack = place.String(), errorName().ReplaceAllString(text, ""), debuggee.StackOf(ctx, stop)
	seen.cells = map[string]table.Cell{
		"error": table.Text(text), "at": table.Text(seen.at), "source": table.Text(strings.TrimSpace(place.Text())), "stack": seen.stack,
	}
	if stop.Exception.Description == "" && summary[0] != "" {
		// A realm that hides stacks leaves the runtime with nothing to say.
		seen.cells["error"] = table.Text(summary[0])
	}
	if summary[1] != "" {
		seen.cells[detailsColumn] = table.Text(values.WithoutColour(summary[1]))
	}
	if frame.Async() {
		seen.cells["locals"] = table.Fixed(table.Tagged("note", localsSuspended))
	} else {
		seen.cells["locals"] = debuggee.LocalsOf(ctx, frame, place)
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
			seen.moment = p.run.moment(t, time.Now())
			p.recent, p.anyThrow = append(p.recent[max(len(p.recent)-maxRecentThrows, 0):], seen), true
		}
		if seen.escapes = escaping; certain {
			p.add(seen)
		}
	})
}

// passedOn takes a throw as it leaves a function with a compiled probe. V8 took that probe
// for a catch clause, and says only now whether the program has one.
func (p *exceptionProbe) passedOn(ctx context.Context, stop *engine.Pause) {
	if p.Exceptions != protocol.ExceptionsUncaught || !stop.Uncaught {
		return
	}
	certain, whole := goesUnreported(ctx, stop.Target), wholeText(stop.Exception)
	p.note(func() {
		for _, seen := range slices.Backward(p.recent) {
			if seen.target == stop.Target && seen.whole == whole {
				if seen.predicted = true; certain {
					p.add(seen)
				}
				return
			}
		}
	})
}

func describeThrown(ctx context.Context, stop *engine.Pause) string {
	if thrown := stop.Exception; thrown.Subtype != "error" && thrown.ObjectID != "" {
		return debuggee.Realm{Target: stop.Target}.Capture(ctx, thrown).Preview
	}
	return debuggee.Headline(stop.Exception)
}

func (p *exceptionProbe) inFile(ctx context.Context, frame *engine.Frame) bool {
	return p.File != "" && frame.Location(ctx).Source.File() == p.armed[frame.Pause.Target.Session].Spec.File
}

// goesUnreported reports whether the runtime would not confirm an uncaught error, so that V8's prediction must do.
func goesUnreported(ctx context.Context, t *engine.Target) bool {
	if t.Traits.ReportsEveryUncaught {
		return false
	}
	r := debuggee.Realm{Target: t}
	if !t.Process || r.Install(ctx) != nil {
		return true
	}
	intercepts, err := r.Evaluate(ctx, r.Kit()+".interceptsErrors()", "")
	return err != nil || string(intercepts.Value) == "true"
}

// add needs Run.mu.
func (p *exceptionProbe) add(seen *throw) {
	if seen.reported {
		return
	}
	seen.reported = true
	if added := p.newRowAt(seen.moment); added != nil {
		added.Cells, seen.row = seen.cells, added
		p.list(seen)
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
			match.fatal = true
			p.add(match)
		} else if p.File == "" && (p.Exceptions == protocol.ExceptionsUncaught || len(trace) > 0) {
			if added := p.newRowAt(p.run.moment(t, time.Now())); added != nil {
				added.Cells["error"], added.Cells["locals"] = table.Text(debuggee.Headline(details.Value)), table.Fixed(table.Tagged("note", localsUnseen))
				if fields := values.ErrorFields(details.Value); fields != "" {
					added.Cells[detailsColumn] = table.Text(fields)
				}
				p.list(&throw{target: t, row: added, fatal: true})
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

// locate completes the rows that the reader could not. The run has stopped.
func (p *exceptionProbe) locate(ctx context.Context) {
	for added, trace := range p.unseen {
		if place, ok := trace.Caller(ctx, true); ok {
			added.Cells["at"], added.Cells["source"] = table.Text(place.String()), table.Text(strings.TrimSpace(place.Text()))
		}
	}
}

func (p *exceptionProbe) conclude(report *protocol.ProbeReport) []string {
	report.Verified = true
	switch {
	case p.table.Hits > 0 || !p.anyThrow:
		return nil
	case p.rests > 0:
		return []string{`the errors that it saw were caught; "mine" lists those`}
	}
	return []string{`nothing went uncaught, but errors were thrown and caught; "mine" lists those`}
}
