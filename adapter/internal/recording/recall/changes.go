package recall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/protocol"
)

const (
	// maxChanges bounds the changes that are worked out at each end of an object's life.
	maxChanges = 40
	// maxParts bounds the objects within an object whose changes count as its own.
	maxParts = 30
)

// change is one event that changed an object, or the part of it that path leads to.
type change struct {
	at   recording.Time
	part recording.Value
	path string
}

func (q *question) changes() (answer protocol.Recalled, _ error) {
	first, at, hits, err := q.subject()
	if err != nil {
		return answer, err
	}
	object := first.Value.When(max(first.Value.At, at.At))
	if !object.IsObject() {
		return answer, protocol.Errorf(protocol.CodeInvalidArg, "%.60s is %s there, and only an object has changes. Name the object that holds it, or ask for its origin", cmp.Or(q.RecallArgs.Name, "the value"), q.Preview(object, 40))
	}
	answer.Hit, answer.Hits, answer.Value = at.number, &hits, q.Preview(object, 2*valueRoom)

	var all []change
	tooMany := false
	for _, part := range q.partsOf(object) {
		history := part.part.When(recording.Never - 1).History()
		for i := range history {
			if i < maxChanges || i >= len(history)-maxChanges || history.At(i) < at.At && history.At(min(i+maxChanges, len(history)-1)) >= at.At {
				all = append(all, change{history.At(i), part.part, part.path})
			} else {
				tooMany = true
			}
		}
	}
	if tooMany {
		q.note("it changed too often to list all; these are the first, the last, and those before this pass")
	}
	slices.SortFunc(all, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	d := describer{Recording: q.Run.Recording}
	life := []protocol.RecalledStep{q.birth(&d, object)}
	for _, c := range all {
		if e, what := q.wordChange(c); what != "" {
			if c.at > object.At {
				what += " (after this pass)"
			}
			step := d.step(e.Moment(), e.Thread, what)
			step.Caller = caller(q.Run.Recording, e.Call)
			life = append(life, step)
		}
	}
	answer.Changes, answer.Omitted = ends(life, q.room)
	return answer, nil
}

// partsOf returns an object, and the plain objects and collections up to two levels within it.
func (q *question) partsOf(object recording.Value) []change {
	parts := []change{{part: object}}
	for i := 0; i < len(parts) && strings.Count(parts[i].path, ".") < 2; i++ {
		for _, member := range q.Object(parts[i].part).Members {
			shape := q.Object(member.Value).Shape
			known := slices.ContainsFunc(parts, func(c change) bool { return c.part.Same(member.Value) })
			if shape >= format.Object && shape <= format.Set && !known && len(parts) < maxParts {
				parts = append(parts, change{part: member.Value, path: parts[i].path + member.Name() + "."})
			}
		}
	}
	return parts
}

// birth says where an object was made, or else first seen.
func (q *question) birth(d *describer, object recording.Value) protocol.RecalledStep {
	made := q.trail.Birth(object)
	if made == nil {
		return protocol.RecalledStep{What: "where it was made was not kept"}
	}
	step := d.step(made.Moment, object.Thread, made.What+", as "+q.Preview(made.Value, valueRoom))
	step.Caller = caller(q.Run.Recording, made.Call)
	return step
}

// wordChange returns the event that made or showed a change, and "" for one that changed nothing.
func (q *question) wordChange(c change) (*recording.Event, string) {
	e := q.Event(c.at)
	if e == nil {
		return nil, ""
	}
	if e.Site == nil {
		return q.wordUnseen(c, e)
	}
	before := q.Object(c.part.When(q.JustBefore(e)))
	if e.Site.Kind == format.Call {
		if before.Shape == format.Object {
			// A method of the project's own by that name has its own writes.
			return nil, ""
		}
		var given []string
		for _, in := range q.trail.Arguments(e.Moment()) {
			given = append(given, q.Preview(in.Value, valueRoom/3))
		}
		what := fmt.Sprintf("%s%s(%s)", c.path, e.Site.Key, strings.Join(given, ", "))
		if !e.Value(1).Stale {
			what += ", making it " + q.Preview(e.Value(1), valueRoom/2)
		}
		return e, what
	}
	name := c.path + cmp.Or(e.Key(), "[a key that was not kept]")
	old, had := before.Member(e.Key())
	switch value := q.Preview(e.Value(0), valueRoom/2); {
	case e.Site.Kind == format.Delete:
		return e, name + " deleted"
	case had && old.Known() && !before.Stale:
		return e, fmt.Sprintf("%s: %s → %s", name, q.Preview(old, valueRoom/2), value)
	default:
		return e, name + " = " + value
	}
}

// wordUnseen serves a snapshot. One that differs from what the recorded writes left shows a change by other code.
func (q *question) wordUnseen(c change, snapshot *recording.Event) (*recording.Event, string) {
	e := q.Sighting(snapshot)
	if e == nil || e.Site == nil || e.Site.Changes() && e.Value(1).Same(c.part) {
		return nil, ""
	}
	before, after := q.Object(c.part.When(c.at-1)), recording.SnapshotOf(snapshot, c.at)
	if before.Shape == format.Unread || after.Shape == format.Unread || before.Stale {
		return nil, ""
	}
	var differences []string
	for i, member := range after.Members {
		old, had := before.Member(member.Name())
		if after.Shape == format.Map || after.Shape == format.Set {
			if had = i < len(before.Members); had {
				old = before.Members[i].Value
			}
		}
		if !had && len(before.Members) == before.Size {
			differences = append(differences, fmt.Sprintf("%s%s = %s", c.path, member.Name(), q.Preview(member.Value, valueRoom/3)))
		} else if had && old.Known() && !old.Same(member.Value) {
			differences = append(differences, fmt.Sprintf("%s%s: %s → %s", c.path, member.Name(), q.Preview(old, valueRoom/3), q.Preview(member.Value, valueRoom/3)))
		}
	}
	if len(differences) == 0 && after.Size < before.Size {
		differences = append(differences, fmt.Sprintf("%s%d members fewer", strings.Replace(c.path, ".", ": ", 1), before.Size-after.Size))
	} else if len(differences) == 0 && after.Text != before.Text {
		differences = append(differences, c.path+before.Text+" → "+after.Text)
	}
	if len(differences) == 0 {
		return nil, ""
	}
	when := "before this line"
	if e.Site.Kind == format.Call {
		when = "in " + e.Site.Name + " or before it"
	}
	return e, someOf(differences) + ", by code that was not recorded, " + when
}
