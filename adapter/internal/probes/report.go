package probes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/protocol"
)

// concluder is a listener with a last word. conclude runs with the run locked, and returns sentences for the report's message.
type concluder interface {
	conclude(report *protocol.ProbeReport) []string
}

// locator is a listener that has places to look up, which it could not on the reader. The run has stopped, and is not locked.
type locator interface {
	locate(context.Context)
}

// Doubt notes that a program's last report may be missing, so that no probe says that it never ran.
func (r *Run) Doubt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doubtful = true
}

// TimeUp notes that a program which was started for the run was still going when that much time had passed.
// setting is the client's name for that time.
func (r *Run) TimeUp(after time.Duration, setting string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timeUp, r.timeSetting = after, setting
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
		if listener, ok := p.listener.(locator); ok {
			listener.locate(ctx)
		}
	}
	seen := r.extent()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.probes {
		if exceptions, ok := p.listener.(*exceptionProbe); ok {
			exceptions.summarise()
		}
	}
	r.relate()
	// What a quiet probe leaves of its share goes to the busier ones.
	slices.SortStableFunc(order, func(a, b int) int { return r.probes[a].table.Hits - r.probes[b].table.Hits })
	for done, i := range order {
		reports[i] = r.probes[i].report(statuses[i], seen, budget/(len(order)-done))
		budget -= table.ReportBytes(&reports[i])
	}
	return reports
}

func (p *probe) report(status binding.Status, seen extent, budget int) protocol.ProbeReport {
	report := protocol.ProbeReport{Verified: status.Verified()}
	var sentences []string
	if listener, ok := p.listener.(concluder); ok {
		sentences = listener.conclude(&report)
	}
	if p.Writes == "" || status.Verified() {
		sentences = append(sentences, p.whyUnbound(status, seen), status.Warning)
	}
	if p.failures > 0 {
		sentences = append(sentences, fmt.Sprintf("when threw %d times, which counts as false: %s", p.failures, p.lastFailure))
	}
	switch {
	case p.table.Hits > 0 || !status.Verified() || p.Writes != "":
	case p.tapOf() != nil && p.misses == 0 && p.rests == 0:
		sentences = append(sentences, "no call from the project's code was seen while it was traced")
	case p.misses > 0 && p.rests > 0:
		sentences = append(sentences, fmt.Sprintf("it ran %d times while it was on, and when was false", p.misses))
	case p.misses > 0:
		sentences = append(sentences, fmt.Sprintf("it ran %d times, and when was false", p.misses))
	case p.cutShort:
		sentences = append(sentences, "no hit arrived before the program was lost")
	case p.failures == 0 && p.run.doubtful:
		sentences = append(sentences, "no hit was reported, though the program may have stopped in one")
	case p.failures == 0 && p.rests == 0 && status.MissesLoad != "" && p.run.options.Disposable:
		sentences = append(sentences, "it did not run while it was traced, unless while its module loaded: "+status.MissesLoad)
	case p.failures == 0 && p.rests == 0 && !p.run.full():
		sentences = append(sentences, p.whyQuiet(seen))
	}
	oddity := p.table.Fill(&report, budget-len(table.Encode(report.Unseen)))
	if p.streams() {
		report.Rows, report.Omitted = []protocol.Row{}, 0
	}
	if p.run.shortStacks && (p.Exceptions != "" || p.Writes != "") {
		sentences = append(sentences, "the program was too busy for async stacks, so a stack may end at an await or a callback")
		if p.Exceptions == protocol.ExceptionsMine {
			sentences = append(sentences, "a rejection that starts in a library may be missed")
		}
	}
	if p.run.stackless.Load() && p.Exceptions == protocol.ExceptionsMine {
		sentences = append(sentences, "this version of Node has no async stacks, so a rejection that starts in a library may have been missed; exceptions \"uncaught\" finds one that nothing handles")
	}
	if p.run.unreadExits > 0 && (p.Function != "" || p.Writes != "") {
		sentences = append(sentences, "the program ended before the probe's last look, so a pending result or an unseen change may be missing")
	}
	var gaps string
	report.Missed, gaps = p.gaps()
	sentences = slices.Concat([]string{gaps, oddity}, sentences, p.compiledCaveats())
	if report.Omitted > 0 && (p.Line != 0 && p.Writes == "" || p.Function != "") {
		sentences = append(sentences, "max_rows or when gives other rows")
	} else if report.Omitted > 0 {
		sentences = append(sentences, "max_rows gives more rows")
	}
	report.Message = strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), "; ")
	return report
}

// extent says how much of its programs' lives a run saw. It is the evidence for any "never".
type extent struct {
	// whole is set if they were started for the run and have ended by themselves.
	whole bool
	// partial is set if one of their processes ran without a debugger.
	partial bool
	// noWorkers is the sentence on a runtime among them whose workers have no debugger.
	noWorkers string
}

func (r *Run) extent() extent {
	seen := extent{whole: r.options.Disposable}
	for _, s := range r.options.Sessions {
		seen.whole = seen.whole && s.Ended() != nil && !s.Ended().Abrupt
		seen.partial = seen.partial || s.Undebugged() != ""
		if lacking, _ := s.Lacking(ability.Workers); lacking != "" {
			seen.noWorkers = lacking
		}
	}
	return seen
}

func (r *Run) timeRanOut(before string) string {
	return fmt.Sprintf("time ran out after %d ms, before %s. If the program needs longer, raise %s", r.timeUp.Milliseconds(), before, r.timeSetting)
}

// whyUnbound words a status for a trace that is over.
func (p *probe) whyUnbound(status binding.Status, seen extent) string {
	if status.Sought == "" || p.unknownFile != "" {
		return status.Message
	}
	sentence := "not loaded while it was traced: no script " + status.Sought
	switch {
	case seen.partial:
		sentence = "not found: in the processes that were debugged, no script " + status.Sought
	case p.run.timeUp > 0:
		sentence = p.run.timeRanOut("any script loaded that " + status.Sought)
	case seen.noWorkers != "":
		sentence = "not found: no script " + status.Sought + ". If only a worker runs it: " + seen.noWorkers
	case status.Suspicion != "" || p.Function != "" && p.File == "":
		sentence = "not found: no script " + status.Sought
	case seen.whole:
		sentence = "never loaded: no script " + status.Sought
	}
	return strings.TrimSuffix(sentence+". "+status.Suspicion, ". ")
}

// whyQuiet is for a probe that was bound and on all the time, and saw nothing.
func (p *probe) whyQuiet(seen extent) string {
	line, isLine := p.listener.(*lineProbe)
	switch {
	case isLine && line.partly() != "":
		return line.partly()
	case seen.partial:
		return "it did not run in the processes that were debugged"
	case p.run.timeUp > 0:
		return p.run.timeRanOut("it had run")
	case seen.whole:
		return "it never ran"
	}
	return "it did not run while it was traced"
}
