package probes

import (
	"fmt"
	"slices"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/probes/check"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
)

// Stream has a run pass each hit on as it happens, and keep no rows. All its probes are lines.
type Stream struct {
	// Templates has one for each probe.
	Templates []logpoints.Template
	// Hit gets the hits in order. It must not block.
	Hit func(protocol.Hit)
}

// NewStream checks probes and their messages, in place of check.Probes. It returns the probes with the values that those need.
func NewStream(specs []protocol.Probe, messages []string, hit func(protocol.Hit)) (*Stream, []protocol.Probe, error) {
	if len(messages) != len(specs) || slices.ContainsFunc(specs, func(spec protocol.Probe) bool { return spec.Line == 0 || spec.Writes != "" }) {
		return nil, nil, protocol.Errorf(protocol.CodeInvalidArg, "messages needs one template for each probe, and each probe a line")
	}
	stream, specs := &Stream{Hit: hit}, slices.Clone(specs)
	for i, spec := range specs {
		rule, err := binding.BreakpointSpec{Condition: spec.When, LogMessage: messages[i]}.Rule()
		if code, problem := check.Probe(spec); err == nil && problem != "" {
			err = protocol.Errorf(code, "probes[%d] %s", i, problem)
		} else if err == nil && rule.Log == nil {
			err = protocol.Errorf(protocol.CodeInvalidArg, "messages[%d] is empty; say what to print", i)
		}
		if err != nil {
			return nil, nil, err
		}
		stream.Templates, specs[i].Values = append(stream.Templates, *rule.Log), rule.Log.Expressions()
	}
	return stream, specs, nil
}

func (p *probe) streams() bool { return p.run.options.Stream != nil }

// stream takes a record whose filter held.
func (p *probe) stream(record engine.Record) {
	r, s := p.run, record.Target.Session
	index := slices.Index(r.probes, p)
	template := r.options.Stream.Templates[index]
	hit := protocol.Hit{
		BreakpointID: fmt.Sprint("bp_", index+1), SessionID: record.Target.ID(),
		File: s.Project.Display(p.armed[s].Spec.File), Line: p.Line, Message: template.Render(record.Values),
	}
	if status := s.PointStatus(p.armed[s]); status.Verified() {
		hit.Line = status.Places[0].Position.Line + 1
	}
	hit.Vars, hit.Errors = record.Vars(template.Expressions())
	p.note(func() {
		if p.newRow(record) != nil {
			hit.Stamp = protocol.Stamp{Seq: int64(r.hits), TS: record.Time.UnixMilli()}
			r.options.Stream.Hit(hit)
		}
	})
}

// Unbound says for each probe why it has no place yet, or "".
func (r *Run) Unbound() (reasons []string) {
	for _, p := range r.probes {
		reasons = append(reasons, p.status().Message)
	}
	return reasons
}
