package recall

import (
	"cmp"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax/tree"
	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/trail"
	"stepgate/adapter/protocol"
)

// ownSite returns the last site of a statement that reports a value by that name, or without one any value.
func (q *question) ownSite(statement *recording.Site, name string) *recording.Site {
	name = strings.Join(strings.Fields(name), "")
	if open := strings.IndexByte(name, '('); open > 0 && strings.HasSuffix(name, ")") {
		name = name[:open] + "()"
	}
	for _, site := range slices.Backward(statement.File.Sites) {
		if site.Statement == statement && site != statement && !site.Silent && site.Kind != format.Captured && (name == "" || strings.ReplaceAll(site.Name, " ", "") == name && site.Kind != format.Return) {
			return site
		}
	}
	return nil
}

// subject finds the value that a question names, at its pass through a line. A name that the line assigns means the new value.
func (q *question) subject() (_ *trail.Step, at pass, hits int, err error) {
	name := q.RecallArgs.Name
	when, err := q.filter()
	if err != nil {
		return nil, at, 0, err
	}
	parsed, unparsed := expression.Parse(name)
	names := []string{name}
	if unparsed == nil {
		names = append(names, parsed.Names...)
	}
	sites, err := q.lineSites(append(names, when.Names...))
	if err != nil {
		return nil, at, 0, err
	}
	hits, kept := q.findPasses(sites, when, 1)
	if err := q.checkHit(sites, hits, false); err != nil {
		return nil, at, 0, err
	}
	at = kept[len(kept)-1]
	if site := q.ownSite(at.Site, name); site != nil {
		if e := q.eventInPass(at.Moment, site); e != nil {
			return q.trail.At(e), at, hits, nil
		}
	}
	if name == "" {
		return nil, at, 0, protocol.Errorf(protocol.CodeMissingArg, "%s needs name, a variable or a member of one, since %s gave no value", q.Ask, at.Site.Place())
	}
	if unparsed != nil {
		return nil, at, 0, protocol.Errorf(protocol.CodeInvalidArg, "name: %v", unparsed)
	}
	if err := checkNames(sites, parsed.Names); err != nil {
		return nil, at, 0, err
	}
	step, err := q.variablePath(name, at.Moment)
	return step, at, hits, err
}

// eventInPass returns a site's event in one pass through its statement, or nil.
func (q *question) eventInPass(m recording.Moment, site *recording.Site) (found *recording.Event) {
	for e := range q.Between([]*recording.Site{site, m.Site}, m.At+1, recording.Never, false) {
		if e.Call == m.Call {
			if e.Site == site {
				return e
			}
			break
		}
	}
	return nil
}

// variablePath finds a name such as "cart.items[i].price" as it was at a moment.
func (q *question) variablePath(name string, m recording.Moment) (*trail.Step, error) {
	root, _ := tree.ReadExpression(name)
	var path []string
	for ; root.Kind == tree.Member; root = root.Parts[0] {
		key := root.Word
		if computed := root.Parts[1]; computed != nil {
			parsed, _ := expression.Parse(name[computed.Start:computed.End])
			value, _ := parsed.Evaluate(q.Run.Recording, q.Reader(m))
			key = recording.KeyName(value)
		}
		path = append([]string{key}, path...)
	}
	var start *trail.Step
	switch v := m.Site.Lookup(root.Word); {
	case root.Kind == tree.This:
		start = q.trail.Receiver(m)
	case root.Kind != tree.Name || v == nil:
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "name must be a variable or a member of one, such as cart.total, not %.60q", name)
	default:
		start = q.trail.Variable(v, m)
	}
	var value recording.Value
	if start != nil {
		value, start = q.trail.Along(start, path, m.At)
	}
	if !value.Known() {
		return nil, protocol.Errorf(protocol.CodeNotFound, "the value of %.60s at that pass through %s was not kept. Ask for the line's values to see what was", name, m.Site.Place())
	}
	return trail.From(m, value, name, start), nil
}

func (q *question) origin() (answer protocol.Recalled, _ error) {
	first, at, hits, err := q.subject()
	if err != nil {
		return answer, err
	}
	steps, whole := q.trail.Follow(first)
	if !whole {
		q.note("the trail goes on past its last step here; ask again from there")
	}
	answer.Hit, answer.Hits, answer.Value = at.number, &hits, q.Preview(first.Value, 2*valueRoom)
	answer.Steps, answer.Omitted = ends(q.wordSteps(steps), q.room)
	return answer, nil
}

// wordSteps joins the steps that follow each other on one line.
func (q *question) wordSteps(steps []*trail.Step) (worded []protocol.RecalledStep) {
	d := describer{Recording: q.Run.Recording}
	var previous *trail.Step
	for _, s := range steps {
		what := s.What
		if previous != nil && !previous.Value.Same(s.Value) && !strings.Contains(what, " has no ") {
			what = q.Preview(s.Value, valueRoom/2) + ", " + what
		}
		if previous == nil || previous.Call != s.Call || previous.Site.Line != s.Site.Line || previous.Inputs != nil || s.Inferred != "" {
			worded = append(worded, d.step(s.Moment, q.ThreadOf(s.Call), ""))
		}
		step := &worded[len(worded)-1]
		step.What, step.Inferred = joinNotes(step.What, what), cmp.Or(step.Inferred, s.Inferred)
		for _, in := range s.Inputs[:min(len(s.Inputs), maxInputs)] {
			step.Inputs = append(step.Inputs, q.wordInput(in))
		}
		previous = s
	}
	return worded
}

const maxInputs = 6

// wordInput also says where an input was made, so that the next question can start there.
func (q *question) wordInput(in trail.Input) string {
	text := in.Name + " = " + q.Preview(in.Value, valueRoom/2)
	if in.Step != nil {
		steps, _ := q.trail.Follow(in.Step)
		text += ", from " + steps[len(steps)-1].Site.Place()
	}
	return text
}
