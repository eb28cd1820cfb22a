package profile

import (
	"cmp"
	"context"
	"slices"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
)

// maxLongTasks is how many of a page's long tasks are listed.
const maxLongTasks = 5

// Load is a page whose load is profiled.
type Load struct {
	Page *engine.Target
	// Measure returns what the page has measured of itself, with all its long tasks, and
	// the start of its navigation in microseconds on the machine's monotonic clock.
	Measure func(context.Context) (measured protocol.PageLoad, start float64, err error)
}

// read charges the page's long tasks to the functions that ran in them.
func (l *Load) read(ctx context.Context, data []byte) (*findings, error) {
	profile, err := decodeCPUProfile(data)
	if err != nil {
		return nil, err
	}
	measured, start, err := l.Measure(ctx)
	if err != nil {
		return nil, err
	}
	costsIn := func(tasks ...protocol.LongTask) costs {
		return charge(ctx, l.Page, profile.tree(func(at float64) bool {
			ms := (at - start) / 1000
			return slices.ContainsFunc(tasks, func(task protocol.LongTask) bool { return ms >= task.StartMS && ms < task.StartMS+task.DurationMS })
		}))
	}
	tasks := measured.LongTasks
	found := &findings{costs: costsIn(tasks...), load: &measured}
	measured.LongTaskCount = len(tasks)
	slices.SortFunc(tasks, func(a, b protocol.LongTask) int { return cmp.Compare(b.DurationMS, a.DurationMS) })
	tasks = tasks[:min(len(tasks), maxLongTasks)]
	slices.SortFunc(tasks, func(a, b protocol.LongTask) int { return cmp.Compare(a.StartMS, b.StartMS) })
	for i, task := range tasks {
		shares := map[function]float64{}
		for f, c := range costsIn(task) {
			shares[f] = c.self / 1000
		}
		tasks[i].MostlyIn = majority(shares, task.DurationMS).String()
	}
	measured.LongTasks = tasks
	return found, nil
}
