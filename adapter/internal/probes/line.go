package probes

import (
	"context"
	"slices"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
)

// lineProbe records expressions, or the variables of a line, each time it is about to run.
type lineProbe struct {
	*probe
	// latest is guarded by Run.mu.
	latest *row
}

func (p *lineProbe) arm(_ *engine.Session, armed *engine.Point) {
	armed.Spec.At, armed.Plan = scripts.Position{Line: p.Line - 1, Column: p.Column}, p.plan
}

func (p *lineProbe) plan(ctx context.Context, source *scripts.Source) (captures []engine.Capture, _ string, err error) {
	stops, err := source.LineStops(ctx, scripts.Position{Line: p.Line - 1, Column: p.Column}, true)
	for _, at := range stops {
		spot, columns, asked := scripts.Spot{Script: source.Script, At: at}, p.Values, len(p.Values)
		if len(columns) == 0 && !p.streams() {
			columns, asked = variablesAt(ctx, spot, source.Place(ctx, at).Text())
		}
		captures = append(captures, engine.Capture{
			At: at, When: generated(ctx, spot, p.When)[0], Values: generated(ctx, spot, columns...),
			Stop: engine.TargetOf(source.Script).Session.HaltsOnThrows(),
			Sink: func(_ context.Context, record engine.Record) { p.passed(columns, asked, record) },
		})
	}
	return captures, "", err
}

// passed shows the first asked columns whatever they hold, and the others once they have held data.
func (p *lineProbe) passed(columns []string, asked int, record engine.Record) {
	if p.streams() && record.Passed {
		p.stream(record)
		return
	}
	p.note(func() {
		if !record.Passed {
			p.missed(record.Report)
		} else if added := p.newRow(); added != nil {
			for i, read := range valuesOf(record.Report)[:min(len(columns), len(record.Values))] {
				if i < asked || read.isData() || slices.Contains(p.table.columns, columns[i]) {
					p.table.record(added, columns[i], read)
				}
			}
			if p.table.odd == added {
				p.table.beforeOdd = p.latest
			}
			p.latest = added
		}
	})
}

func (p *lineProbe) forget() { p.latest = nil }
