package runcontrol

import "stepgate/adapter/internal/backend"

// inAddedCode takes a halt in code that we have compiled into a script, or in what that calls. As in a breakpoint's
// condition, nothing stops there. A step or a pause request goes on to the program's next statement, and is judged there.
func (d *decision) inAddedCode() bool {
	s, st := d.stop, &d.step
	if s.Reasons.Has(backend.Held) {
		return false
	}
	wasPassing, awaited := st.passing, st.goal != noGoal || d.request.open
	if st.passing = false; s.Added == 0 || !awaited && s.Reasons.Has(backend.Stepped) {
		return false
	}
	onTop := s.Added == 1 && !s.Signal
	// Any other halt has cancelled the runtime's step.
	arrived := wasPassing || onTop && (s.endsStep() || s.AtMarker)
	above := d.above()
	switch {
	case !awaited:
		d.resume()
		return true
	case st.goal != toLine || d.request.open:
	case arrived && onTop && s.Returning && above == 0:
		d.do(KeepReturn{})
	case arrived, st.kind == backend.StepInto:
	case above < 0 && st.kind == backend.StepOver:
		// The frame is suspended at an await. V8 still stops when it goes on, unless we step elsewhere.
		d.resume()
		return true
	case above >= s.Added:
		d.do(MarkCaller{From: above})
		st.climbing = true
	}
	switch st.passing = true; {
	case !onTop:
		d.bareStep(backend.StepOut)
	case st.kind == backend.StepInto:
		// The rest of the statement may be the program's, with a call in it.
		d.bareStep(backend.StepInto)
	default:
		d.bareStep(backend.StepOver)
	}
	return true
}
