package probes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/protocol"
)

// concluder is a listener with a last word. conclude runs with the run locked, and returns sentences for the report's message.
type concluder interface {
	conclude(report *protocol.ProbeReport) []string
}

// Doubt notes that a program's last report may be missing, so that no probe says that it never ran.
func (r *Run) Doubt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doubtful = true
}

// Reports describes what each probe of a stopped run saw, in about budget bytes of rows in all.
func (r *Run) Reports(ctx context.Context, budget int) []protocol.ProbeReport {
	reports := make([]protocol.ProbeReport, len(r.probes))
	order := make([]int, len(r.probes))
	statuses := make([]binding.Status, len(r.probes))
	for i, p := range r.probes {
		order[i], statuses[i] = i, p.status()
		for s := range p.armed {
			p.cutShort = p.cutShort || s.Ended() != nil && s.Ended().Abrupt
		}
		if exceptions, ok := p.listener.(*exceptionProbe); ok {
			exceptions.locateUnseen(ctx)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// What a quiet probe leaves of its share goes to the busier ones.
	slices.SortStableFunc(order, func(a, b int) int { return r.probes[a].table.hits - r.probes[b].table.hits })
	for done, i := range order {
		reports[i] = r.probes[i].report(statuses[i], budget/(len(order)-done))
		budget -= reportBytes(&reports[i])
	}
	return reports
}

func (p *probe) report(status binding.Status, budget int) protocol.ProbeReport {
	report := protocol.ProbeReport{Verified: status.Verified()}
	var sentences []string
	if listener, ok := p.listener.(concluder); ok {
		sentences = listener.conclude(&report)
	}
	if p.Writes == "" || status.Verified() {
		sentences = append(sentences, strings.TrimSuffix(strings.Replace(status.Message, "not loaded yet: no script so far", "never loaded: no script", 1), ". It binds when one does"), status.Warning)
	}
	if p.failures > 0 {
		sentences = append(sentences, fmt.Sprintf("when threw %d times, which counts as false: %s", p.failures, p.lastFailure))
	}
	switch {
	case p.table.hits > 0 || !status.Verified() || p.Writes != "":
	case p.misses > 0 && p.rests > 0:
		sentences = append(sentences, fmt.Sprintf("it ran %d times while it was on, and when was false", p.misses))
	case p.misses > 0:
		sentences = append(sentences, fmt.Sprintf("it ran %d times, and when was false", p.misses))
	case p.cutShort:
		sentences = append(sentences, "no hit arrived before the program was lost")
	case p.failures == 0 && p.run.doubtful:
		sentences = append(sentences, "no hit was reported, though the program may have stopped in one")
	case p.failures == 0 && p.rests == 0 && !p.run.full():
		sentences = append(sentences, "it never ran")
	}
	p.table.fill(&report, budget-len(encode(report.Unseen)))
	if p.streams() {
		report.Rows, report.Omitted = []protocol.Row{}, 0
	}
	if p.run.shortStacks && (p.Exceptions != "" || p.Writes != "") {
		sentences = append(sentences, "the program was too busy for async stacks, so a stack may end at an await or a callback")
		if p.Exceptions == protocol.ExceptionsMine {
			sentences = append(sentences, "a rejection that starts in a library may be missed")
		}
	}
	if p.run.unreadExits > 0 && (p.Function != "" || p.Writes != "") {
		sentences = append(sentences, "the program ended before the probe's last look, so a pending result or an unseen change may be missing")
	}
	var gaps string
	report.Missed, gaps = p.gaps()
	sentences = append([]string{gaps, p.table.oddity}, sentences...)
	if report.Omitted > 0 && (p.Line != 0 || p.Function != "") {
		sentences = append(sentences, "max_rows or when gives other rows")
	} else if report.Omitted > 0 {
		sentences = append(sentences, "max_rows gives more rows")
	}
	report.Message = strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), "; ")
	return report
}

// Squeeze is the last resort for reports that are wide: many probes, each with
// many values. It takes from the largest until all have at most that many bytes.
func Squeeze(reports []protocol.ProbeReport, bytes int) {
	const mark = "part of this table is left out to fit the answer; trace fewer probes or values at a time"
	sizes, total := make([]int, len(reports)), 0
	for i := range reports {
		sizes[i] = len(encode(reports[i]))
		total += sizes[i]
	}
	for total > bytes && slices.Max(sizes) > 0 {
		i := slices.Index(sizes, slices.Max(sizes))
		report, was := &reports[i], sizes[i]
		if sizes[i] = 0; !shrink(report) {
			continue
		}
		if !strings.HasSuffix(report.Message, mark) {
			report.Message = strings.TrimPrefix(report.Message+"; "+mark, "; ")
		}
		sizes[i] = len(encode(report))
		total += sizes[i] - was
	}
}

// shrink leaves out the part of a report that says least, and reports false if there is none.
func shrink(report *protocol.ProbeReport) bool {
	switch width := len(report.Columns) - 1; {
	case len(report.Unseen) > 1:
		report.Unseen = report.Unseen[:len(report.Unseen)-1]
	case len(report.Rows) > 1 || len(report.Rows) == 1 && report.Odd != nil:
		report.Rows, report.Omitted = report.Rows[:len(report.Rows)-1], report.Omitted+1
	case report.BeforeOdd != nil:
		report.BeforeOdd = nil
	case width > 0:
		report.Columns, report.Odd = report.Columns[:width], report.Odd[:min(width, len(report.Odd))]
		for i, row := range report.Rows {
			report.Rows[i] = row[:width]
		}
	default:
		return false
	}
	return true
}
