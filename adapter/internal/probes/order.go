package probes

import (
	"slices"
	"strconv"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/table"
)

// These columns end every table, where they have something to say.
const (
	orderColumn = "#order"
	sideColumn  = "#side"
)

// moment is for what a sink is being told of, since each target's records come in order. It needs Run.mu.
func (r *Run) moment(t *engine.Target, at time.Time) table.Moment {
	r.turns += 2
	return table.Moment{Thread: t, Turn: r.turns, Time: at}
}

// haltTurn is the first turn that was given out during a halt.
type haltTurn struct {
	halt *engine.Pause
	turn int
}

// momentOf puts the start of a call before its first line, though the two share a halt. It needs Run.mu.
func (p *probe) momentOf(record engine.Record) table.Moment {
	r := p.run
	at := r.moment(record.Target, record.Time)
	if record.Halt == nil {
		return at
	}
	if r.halts[record.Target].halt != record.Halt {
		r.halts[record.Target] = haltTurn{record.Halt, at.Turn}
	}
	if p.Function != "" {
		at.Turn = r.halts[record.Target].turn - 1
	}
	return at
}

// relate gives the rows their order if they are of several probes or threads, and
// their side if the run has more than one. It needs Run.mu.
func (r *Run) relate() {
	var rows []*table.Row
	var threads []*engine.Target
	hitProbes := 0
	for _, p := range r.probes {
		p.table.Added = append(p.table.Added, orderColumn, sideColumn)
		rows, hitProbes = append(rows, p.table.Rows()...), hitProbes+min(p.table.Hits, 1)
	}
	table.SortByMoment(rows)
	for _, row := range rows {
		if t, ok := row.Moment.Thread.(*engine.Target); ok && !slices.Contains(threads, t) {
			threads = append(threads, t)
		}
	}
	sides := map[any]table.Cell{}
	isBeside := func(t *engine.Target) bool { return t.IsWorker() && t.ID() != "" }
	if len(r.options.Sessions) > 1 || len(threads) > 1 || slices.ContainsFunc(threads, isBeside) {
		for _, t := range threads {
			sides[t] = table.Text(r.sideAmong(t, threads))
		}
	}
	for i, row := range rows {
		if row.Cells[sideColumn] = sides[row.Moment.Thread]; hitProbes > 1 || len(threads) > 1 {
			row.Cells[orderColumn] = table.Fixed(table.Encode(i + 1))
		}
	}
}

// Label is what clients call a session, and its side: "server" or "page".
type Label struct{ ID, Side string }

func (r *Run) sideOf(t *engine.Target) string {
	if t.IsWorker() {
		return "worker"
	}
	// A command's session has the pages of a browser that it starts.
	if _, hasDocuments := t.Host.(engine.DocumentHost); hasDocuments {
		return "page"
	}
	return r.options.Labels[t.Session].Side
}

// sideAmong adds to a thread's side what tells it from the others of that side: its session, and from the second on its number there.
func (r *Run) sideAmong(t *engine.Target, threads []*engine.Target) string {
	side := r.sideOf(t)
	peers := slices.DeleteFunc(slices.Clone(threads), func(other *engine.Target) bool { return r.sideOf(other) != side })
	elsewhere := func(other *engine.Target) bool { return other.Session != t.Session }
	if slices.ContainsFunc(peers, elsewhere) {
		side += " " + r.options.Labels[t.Session].ID
	}
	if earlier := slices.Index(slices.DeleteFunc(peers, elsewhere), t); earlier > 0 {
		side += " " + strconv.Itoa(earlier+1)
	}
	return side
}
