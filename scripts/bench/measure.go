package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

// metric names one figure of a sample. Times are in seconds, and sizes in bytes.
type metric string

const (
	elapsed metric = "time"
	// processor is the processor time behind elapsed, and ownProcessor the debugger's share of it.
	processor    metric = "cpu"
	ownProcessor metric = "debugger-cpu"
	// memory is the debugger's peak, without the program's.
	memory     metric = "memory"
	answerSize metric = "answer"
	leftovers  metric = "leftovers"
)

// sample is what one contestant's turn measured.
type sample map[metric]float64

// turn does a row's work once.
type turn func(context.Context, *bench) (sample, error)

// The usual contestants.
const (
	ours  = "stepgate"
	floor = "bare client"
	peer  = "js-debug"
)

type contestant struct {
	name string
	turn turn
}

// row is a piece of work that contestants do in turns.
type row struct {
	name   string
	rounds int
	// programs are built before the first turn.
	programs    []*program
	contestants []contestant
	lines       []line
}

// line is one comparison in the report.
type line struct {
	title  string
	metric metric
	// subject is the contestant that is judged, and by default ours.
	subject string
	// base is the contestant that it is divided by, if any.
	base string
	// limit is the most that the ratio may be, or without a base the figure itself.
	limit float64
	// atLeast makes limit the least that it may be.
	atLeast bool
}

// noTarget is the limit of a line that is only for information.
const noTarget = -1

// turnTimeout ends a turn whose debugger missed a breakpoint, or hangs.
const turnTimeout = 3 * time.Minute

// results holds each contestant's samples. One that failed has an empty list.
type results map[string][]sample

func (b *bench) measure(ctx context.Context, r row) (results, error) {
	for _, p := range r.programs {
		if err := p.build(ctx, b.work); err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	all := results{}
	var failures []error
	playing := slices.DeleteFunc(slices.Clone(r.contestants), func(c contestant) bool {
		return c.name == peer && b.jsDebug == "" || b.only != "" && c.name != b.only
	})
	for round := range cmp.Or(b.rounds, r.rounds) {
		// The order rotates, so that nobody always follows the same neighbour.
		for i := range playing {
			c := playing[(i+round)%len(playing)]
			if round > 0 && len(all[c.name]) == 0 {
				continue
			}
			limited, cancel := context.WithTimeout(ctx, turnTimeout)
			s, err := c.turn(limited, b)
			cancel()
			if err != nil {
				all[c.name], failures = nil, append(failures, fmt.Errorf("%s, %s: %w", r.name, c.name, err))
				continue
			}
			all[c.name] = append(all[c.name], s)
			if b.verbose {
				fmt.Fprintf(os.Stderr, "%s, %s: %s\n", r.name, c.name, s.describe())
			}
		}
	}
	return all, errors.Join(failures...)
}

func (s sample) describe() (figures []string) {
	for m, value := range s {
		figures = append(figures, string(m)+"="+m.format(value))
	}
	slices.Sort(figures)
	return figures
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// figure returns a contestant's median, or else a word for why there is none.
func (all results) figure(name string, m metric) (value float64, missing string) {
	samples, played := all[name]
	if played && len(samples) == 0 || all == nil {
		return 0, "failed"
	}
	var values []float64
	for _, s := range samples {
		if value, ok := s[m]; ok {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0, "not measured"
	}
	return median(values), ""
}

func (m metric) format(value float64) string {
	switch {
	case m == memory:
		return digits(value/1e6) + " MB"
	case m == answerSize:
		return digits(value/1e3) + " KB"
	case m != elapsed && m != processor && m != ownProcessor && m != slowestAnswer:
		return digits(value)
	case value < 1e-3:
		return digits(value*1e6) + " µs"
	case value < 1:
		return digits(value*1e3) + " ms"
	}
	return digits(value) + " s"
}

func digits(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// lineFormat is a row of a Markdown table, padded to be read in a terminal too.
const lineFormat = "| %-18s | %-52s | %-9s | %-26s | %-6s | %-8s | %-6s |\n"

func printHeader() {
	fmt.Printf(lineFormat, "row", "work", ours, "against", "ratio", "limit", "")
	fmt.Printf(lineFormat, "---", "---", "---", "---", "---", "---", "---")
}

func (b *bench) printLine(r row, l line, all results) {
	if b.byCPU && l.metric == elapsed {
		l.metric, l.limit = processor, noTarget
	}
	var against, ratio, limit, verdict string
	judged, missing := all.figure(cmp.Or(l.subject, ours), l.metric)
	figure := cmp.Or(missing, l.metric.format(judged))
	limit = l.metric.format(l.limit)
	if l.base != "" {
		base, baseMissing := all.figure(l.base, l.metric)
		against, limit = l.base+": "+cmp.Or(baseMissing, l.metric.format(base)), digits(l.limit)
		if missing = cmp.Or(missing, baseMissing); missing == "" {
			judged /= base
			ratio = digits(judged)
		}
	}
	if l.atLeast {
		limit = "≥ " + limit
	}
	switch {
	case l.limit == noTarget:
		limit = ""
	case missing != "":
	case l.atLeast && judged >= l.limit, !l.atLeast && judged <= l.limit:
		verdict = "met"
	default:
		verdict = "MISSED"
	}
	fmt.Printf(lineFormat, r.name, l.title, figure, against, ratio, limit, verdict)
}
