package probes

import (
	"context"
	"slices"

	"stepgate/adapter/internal/engine"
)

// lineProbe records expressions, or the variables of a line, each time it is about to run.
type lineProbe struct {
	*probe
	// latest is guarded by Run.mu.
	latest *row
}

func (p *lineProbe) arm(_ *engine.Session, armed *engine.Probe) {
	armed.Wish.At.Line, armed.Plan = p.Line-1, p.plan
}

func (p *lineProbe) plan(ctx context.Context, source *engine.Source) (posts []engine.Post, _ string, err error) {
	stops, err := source.LineStops(ctx, p.Line-1)
	for _, at := range stops {
		spot, columns, asked := engine.Spot{Script: source.Script, At: at}, p.Values, len(p.Values)
		if len(columns) == 0 {
			columns, asked = variablesAt(ctx, spot, source.Place(ctx, at).Text())
		}
		posts = append(posts, engine.Post{
			At: at, When: generated(ctx, spot, p.When)[0], Values: generated(ctx, spot, columns...),
			Halt:   source.Script.Target.Session.PausesOnThrows(),
			Passed: func(_ context.Context, pass engine.Pass) { p.passed(columns, asked, pass) },
		})
	}
	return posts, "", err
}

// passed shows the first asked columns whatever they hold, and the others once they have held data.
func (p *lineProbe) passed(columns []string, asked int, pass engine.Pass) {
	p.note(func() {
		if !pass.Passed {
			p.missed(pass.Report)
		} else if added := p.newRow(); added != nil {
			for i, read := range valuesOf(pass.Report)[:min(len(columns), len(pass.Values))] {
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
