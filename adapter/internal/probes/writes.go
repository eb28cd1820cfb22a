package probes

import (
	"context"
	"maps"
	"slices"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/internal/probes/watches"
	"stepgate/adapter/protocol"
)

// byColumn has the method that made a change, such as push. It is "after" for a write that is only known to have followed its stack.
const byColumn = "#by"

// writeProbe records the writes to an object.
type writeProbe struct {
	*probe
	watcher *watches.Watcher
	// unlocated holds the rows whose stack the reader could not work out. It is guarded by Run.mu.
	unlocated map[*table.Row]watches.Earlier
}

func newWriteProbe(p *probe) *writeProbe {
	p.table.Columns, p.table.Added = []string{"path", "old", "new", "stack"}, []string{byColumn}
	writes := &writeProbe{probe: p, unlocated: map[*table.Row]watches.Earlier{}}
	writes.watcher = watches.New(p.Probe, watches.Listener{
		Wrote: writes.wrote, WroteEarlier: writes.wroteEarlier, Entered: p.run.leaveBeforeExit, Over: func() bool { return p.run.lifetime.Err() != nil },
	})
	return writes
}

func (p *writeProbe) arm(s *engine.Session, armed *engine.Point) { p.watcher.Arm(s, armed) }

// addRow needs Run.mu.
func (p *writeProbe) addRow(record engine.Record, frames table.Stack) *table.Row {
	read, added := table.ValuesOf(record.Report), p.newRow(record)
	if added != nil {
		added.Cells = map[string]table.Cell{"path": table.Text(read[0].Text), "old": read[1], "new": read[2], "stack": frames}
	}
	return added
}

func (p *writeProbe) wrote(ctx context.Context, record engine.Record) {
	frames := table.Stack{}
	if record.Halt != nil {
		// The compiled hits that came before must get their turns first.
		record.Target.FlushRecords(ctx)
		frames = debuggee.StackOf(ctx, record.Halt)
	}
	p.note(func() {
		switch read, added := table.ValuesOf(record.Report), p.addRow(record, frames); {
		case added == nil:
		case read[3].Text == "":
			p.table.NoteChange(read[0].Text, added, read[1], read[2])
		default:
			// Adding and removing make undefined come and go, which is not odd.
			added.Cells[byColumn] = table.Text(read[3].Text)
		}
	})
}

func (p *writeProbe) wroteEarlier(record engine.Record, write watches.Earlier) {
	p.note(func() {
		if len(p.unlocated) > 2*p.table.MaxRows {
			maps.DeleteFunc(p.unlocated, func(row *table.Row, _ watches.Earlier) bool { return !p.table.Shows(row) })
		}
		if added := p.addRow(record, table.Stack{}); added != nil {
			p.unlocated[added] = write
		}
	})
}

func (p *writeProbe) locate(ctx context.Context) {
	for row, write := range p.unlocated {
		frames, exact := write.Stack(ctx)
		if row.Cells["stack"] = frames; !exact {
			row.Cells[byColumn] = table.Text("after")
		}
	}
}

func (p *writeProbe) conclude(report *protocol.ProbeReport) []string {
	sentences := p.watcher.Conclude(report, p.table.Hits)
	if slices.ContainsFunc(p.table.Rows(), func(row *table.Row) bool { return row.Cells[byColumn] == table.Text("after") }) {
		sentences = append(sentences, `by "after" marks a write through another name for process.env; its stack is where that was last read`)
	}
	return sentences
}
