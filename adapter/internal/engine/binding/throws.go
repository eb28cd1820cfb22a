package binding

import (
	"fmt"
	"slices"

	"stepgate/logpoints"
)

// V8 passes over a throw in a statement whose breakpoint has a false condition,
// as a logpoint's always is. So while throws are watched such a place is
// guarded: its condition is true, and the halt that nobody wants is resumed.

// maxGuardHalts bounds those halts for each point, since one costs ten times a condition.
const maxGuardHalts = 1000

// WatchThrows says whether the thread halts at throws. It takes effect at the next Reconcile.
func (b *Binder) WatchThrows(watched bool) {
	b.points.mu.Lock()
	changed := b.throwsWatched != watched
	b.throwsWatched = watched
	b.points.mu.Unlock()
	if changed {
		b.PermitsChanged()
	}
}

// guards needs Points.mu.
func (b *Binder) guards(p *Point) bool {
	return b.throwsWatched && p.ShowsThrows && p.guardHalts < maxGuardHalts
}

// CountGuardHalt counts a halt that the point did not want. It reports true once its
// places are to be guarded no more, which takes effect at each binder's next Reconcile.
func (s *Points) CountGuardHalt(p *Point) (spent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !p.ShowsThrows {
		return false
	}
	if p.guardHalts++; p.guardHalts == maxGuardHalts {
		s.keyChanged(p.key)
		status := p.status
		status.Warning = joinSentences(status.Warning, p.throwWarning())
		s.setStatus(p, status)
	}
	return p.guardHalts >= maxGuardHalts
}

// throwWarning needs Points.mu.
func (p *Point) throwWarning() string {
	if p.guardHalts < maxGuardHalts {
		return ""
	}
	return fmt.Sprintf("a throw in this very statement may be missed after the first %d passes that did not stop, since V8 hides it", maxGuardHalts)
}

func alwaysHalts(part logpoints.Part) bool { return part.Pause && part.When == "" }

// guardCondition negates the parts' ids, which tells a report that a halt follows.
// Without the helper there is no report, and a halt would be taken for a hit.
func guardCondition(global string, parts []logpoints.Part) string {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].ID = -parts[i].ID
	}
	return fmt.Sprintf(`%s||typeof %s!="undefined"`, logpoints.Condition(global, parts), global)
}

// Unguard returns the id of the part that a report is from, and whether its place is guarded.
func Unguard(reported int) (id int, guarded bool) { return max(reported, -reported), reported < 0 }
