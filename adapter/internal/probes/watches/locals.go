package watches

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/logpoints"
)

// maxLaterStops is how many stops after its line may still be part of a statement that makes the object.
const maxLaterStops = 3

// objectAt returns the code for the object. Where a compiler reads a variable through a call, the variable may hold a reactive value.
func (p *Watcher) objectAt(ctx context.Context, spot scripts.Spot) string {
	code := debuggee.Generated(ctx, spot, p.object)[0]
	if p.Writes != p.root || !strings.Contains(code, "(") {
		return code
	}
	var readers []string
	for _, word := range snippet.Mentioned(code) {
		if logpoints.CheckExpression(word) == nil && word != "await" && word != "yield" && !strings.HasPrefix(word, engine.GlobalPrefix) {
			readers = append(readers, "()=>"+spot.GuardUnset(ctx, word))
		}
	}
	return debuggee.KitOf(engine.TargetOf(spot.Script).Session) + ".storeAmong(" + strings.Join(readers, ",") + ")??(" + code + "\n)"
}

// planLine watches the object of each pass through a line. If the line sets the variable, it is tried after the line too.
func (p *Watcher) planLine(ctx context.Context, source *scripts.Source) (captures []engine.Capture, _ string, err error) {
	t := engine.TargetOf(source.Script)
	stops, _, err := source.PlacesOnLine(ctx, scripts.LineQuery{At: p.armed[t.Session].Spec.At, Slide: true, Expressions: []string{p.object}})
	if len(stops) == 0 {
		return nil, "", err
	}
	t.Realm.StartInstall(source.Script.Context)
	p.enter(ctx, debuggee.RealmOf(source.Script))
	var spots []scripts.Spot
	for _, stop := range stops {
		spots = append(spots, stop.Spot)
		if target, _, assigns := strings.Cut(stop.Text(), "="); assigns && slices.Contains(snippet.Mentioned(target), p.root) {
			spots = append(spots, stopsAfter(ctx, source, stop)...)
		}
	}
	for i, spot := range spots {
		if slices.Contains(spots[:i], spot) {
			continue
		}
		provided := "true"
		if p.When != "" {
			provided = "!!(" + debuggee.Generated(ctx, spot, p.When)[0] + "\n)"
		}
		captures = append(captures, p.attempts(t.Session, spot.At, provided, p.objectAt(ctx, spot))...)
	}
	return captures, "", err
}

// stopsAfter returns the first stop of each of the next lines of a function.
func stopsAfter(ctx context.Context, source *scripts.Source, stop scripts.LineStop) (spots []scripts.Spot) {
	rest, _ := stop.RestOfFunction(ctx)
	line := stop.Position.Line
	for _, later := range rest {
		if place := source.Place(ctx, later.At); len(spots) < maxLaterStops && (place.Position.Line != line || later.Return) && later.At != stop.At {
			spots, line = append(spots, place.Spot), place.Position.Line
		}
	}
	return spots
}

// reachPauses starts the watch at each pause, in the innermost of the project's frames that knows its name.
func (p *Watcher) reachPauses(ctx context.Context) {
	for s, armed := range p.armed {
		pause := s.Pause()
		if pause == nil {
			continue
		}
		at := slices.IndexFunc(pause.Frames, func(frame *engine.Frame) bool {
			place := frame.Location(ctx)
			fits := p.File == "" && place.Own() || p.File != "" && place.Source.Is(armed.Spec.File) && (p.Line == 0 || place.Position.Line == p.Line-1)
			return !frame.Async() && fits && (p.root == "this" || slices.Contains(frame.NamesInScope(ctx), p.root))
		})
		if at >= 0 && engine.Permit(ctx, pause.Frames[at].Script, armed.Owner) == nil {
			p.startIn(ctx, pause.Frames[at])
		}
	}
}

func (p *Watcher) startIn(ctx context.Context, frame *engine.Frame) {
	r := debuggee.RealmOfFrame(frame)
	s := r.Target.Session
	id, late := p.signal[s]()
	err := r.Install(ctx)
	if err == nil {
		p.enter(ctx, r)
		_, err = debuggee.Outcome(ctx, debuggee.SendIn(frame, p.start(s, id, late, p.objectAt(ctx, frame.Spot), p.Deep)))
	}
	if err != nil {
		p.attempted(s, err.Error())
		return
	}
	p.attempted(s, "")
	p.openProxies(ctx, r, frame.Where())
}
