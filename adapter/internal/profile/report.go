package profile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"stepgate/adapter/internal/journal"
	"stepgate/adapter/protocol"
)

// What an answer holds without a limit. Together they keep it under 4 KB.
const (
	defaultEntries = 10
	defaultHolders = 4
	defaultRanges  = 60
	// fewEntries stand beside holders or lines.
	fewEntries = 6
)

// findings is what one target's instrument found, or the sum of several.
type findings struct {
	costs costs
	notes []string
	load  *protocol.PageLoad

	aliveBytes int64
	holders    []holder

	lines lineCounts
	// file is the covered file's name, or else fileErr says why there is none.
	file    string
	fileErr error

	// unsaved is set where the raw profile is missing or cut short.
	unsaved bool
}

type holder struct {
	protocol.Holder
	// own is set for a path that starts at a global, or at a variable of the project.
	own bool
}

func (f *findings) sum(wanted func(function) bool) (sum float64) {
	for function, c := range f.costs {
		if wanted(function) {
			sum += c.self
		}
	}
	return sum
}

// Page says which part of the findings to answer with.
type Page struct {
	// Limit is the length of each list, or 0 for its default.
	Limit, FromLine int
	// Bytes is the room for all the lists, whatever their limit.
	Bytes int
}

// Stop reads every target, adds up what they found, and keeps one draft.
func (r *Recording) Stop(page Page) (protocol.ProfileResult, error) {
	tracks := r.stop()
	inParallel(tracks, r.read)
	var result protocol.ProfileResult
	if err := r.ctx.Err(); err != nil {
		return result, err
	}
	read := slices.DeleteFunc(slices.Clone(tracks), func(k *track) bool { return k.found == nil })
	all := merge(read)
	if lost := slices.DeleteFunc(slices.Clone(tracks), func(k *track) bool { return k.found != nil }); len(lost) > 0 {
		note := fmt.Sprintf("%s is missing from the profile: %s", lost[0].name(), lossOf(lost[0].err))
		if len(lost) > 1 {
			note += fmt.Sprintf(" (and %d more)", len(lost)-1)
		}
		all.notes = append(all.notes, note)
	}
	if len(tracks) == 0 {
		all.notes = append(all.notes, "no Node process ran during the profile")
	}
	if len(read) > 1 {
		result.Threads = len(read)
	}
	if all.file == "" && all.fileErr != nil {
		return result, all.fileErr
	}
	result.PageLoad = all.load
	all.answer(r.options, page, &result)
	err := r.keepDraft(read, all, &result)
	result.Note = strings.Join(all.notes, "; ")
	return result, err
}

func merge(read []*track) *findings {
	all := &findings{costs: costs{}, lines: lineCounts{}}
	for _, k := range read {
		all.costs.add(k.found.costs)
		all.load = cmp.Or(all.load, k.found.load)
		all.aliveBytes += k.found.aliveBytes
		all.file, all.fileErr = cmp.Or(all.file, k.found.file), cmp.Or(all.fileErr, k.found.fileErr)
		for line, count := range k.found.lines {
			all.lines.add(line, count)
		}
		for _, note := range k.found.notes {
			if !slices.Contains(all.notes, note) {
				all.notes = append(all.notes, note)
			}
		}
		for _, h := range k.found.holders {
			at := slices.IndexFunc(all.holders, func(other holder) bool { return other.Path == h.Path && other.File == h.File })
			if at < 0 {
				all.holders = append(all.holders, h)
				continue
			}
			same := &all.holders[at]
			// The counts of one would not add up to the sum's.
			same.Bytes, same.Objects, same.Of = same.Bytes+h.Bytes, same.Objects+h.Objects, ""
		}
	}
	return all
}

// keepDraft keeps the raw profile of the target in which the project's own code weighed most.
func (r *Recording) keepDraft(read []*track, all *findings, result *protocol.ProfileResult) error {
	if r.options.NewDraft == nil {
		return nil
	}
	whole := slices.DeleteFunc(slices.Clone(read), func(k *track) bool { return k.found.unsaved })
	if len(whole) == 0 {
		all.notes = append(all.notes, "no file was saved")
		return nil
	}
	own := func(f function) bool { return f.own }
	best := slices.MaxFunc(whole, func(a, b *track) int { return cmp.Compare(a.found.sum(own), b.found.sum(own)) })
	if len(read) > 1 {
		all.notes = append(all.notes, "the saved file is of "+best.name()+" alone")
	}
	var err error
	result.Path, err = best.draft.Keep()
	return err
}

func (f *findings) answer(options Options, page Page, result *protocol.ProfileResult) {
	// Holders or lines get two thirds of the room, and functions the rest.
	entries, room, share := fewEntries, page.Bytes, page.Bytes*2/3
	switch {
	case options.Kind == protocol.ProfileCPU:
		entries, result.BusyMS = defaultEntries, milliseconds(f.sum(func(function) bool { return true }))
	case options.Kind == protocol.ProfileMemory:
		result.AliveBytes, result.Held = f.aliveBytes, f.held(cmp.Or(page.Limit, defaultHolders), share)
		room -= share
	case options.File == "":
		entries = 2 * defaultEntries
		f.notes = append(f.notes, "give file to get its lines")
	case len(f.lines) == 0 && f.file != "":
		result.File = f.file
		f.notes = append(f.notes, "the file was never loaded in a thread that was read, or has no code")
	default:
		result.File = f.file
		f.ranges(page.FromLine, cmp.Or(page.Limit, defaultRanges), share, result)
		room -= share
	}
	f.top(options.Kind, cmp.Or(page.Limit, entries), room, result)
}

// minForeignShare is the part of the whole below which code outside the project gets no row.
const minForeignShare = 0.02

func (f *findings) top(kind protocol.ProfileKind, limit, bytes int, result *protocol.ProfileResult) {
	whole := max(f.sum(func(function) bool { return true }), float64(f.aliveBytes))
	functions := slices.DeleteFunc(slices.Collect(maps.Keys(f.costs)), func(function function) bool {
		c := f.costs[function]
		return c.self == 0 && kind != protocol.ProfileCPU || !function.own && kind != protocol.ProfileCoverage && c.self < minForeignShare*whole
	})
	slices.SortFunc(functions, func(a, b function) int {
		return cmp.Or(cmp.Compare(f.costs[b].self, f.costs[a].self), cmp.Compare(f.costs[b].total, f.costs[a].total), cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
	for _, function := range functions[:min(len(functions), limit)] {
		c := f.costs[function]
		entry := protocol.ProfileEntry{
			Function: function.name, File: function.file, Line: function.line,
			MostlyIn: majority(c.callees, c.self), Caller: majority(c.callers, c.self).String(),
		}
		switch kind {
		case protocol.ProfileCPU:
			entry.SelfMS, entry.TotalMS, entry.HotLine = milliseconds(c.self), milliseconds(c.total), majority(c.lines, c.self)
		case protocol.ProfileMemory:
			entry.Bytes = int64(c.self)
		case protocol.ProfileCoverage:
			entry.Calls = int64(c.self)
		}
		result.Top = append(result.Top, entry)
	}
	result.Top = result.Top[:journal.Fit(result.Top, bytes)]
	switch result.Omitted = len(functions) - len(result.Top); {
	case result.Omitted == 0:
	case len(result.Top) == limit:
		f.notes = append(f.notes, "raise limit for more")
	default:
		f.notes = append(f.notes, "no more functions fit an answer; path saves them all")
	}
}

func milliseconds(microseconds float64) float64 { return math.Round(microseconds/100) / 10 }

// minForeignHolderShare is the part of what is alive below which a holder outside the project is taken for the runtime's housekeeping.
const minForeignHolderShare = 0.1

func (f *findings) held(limit, bytes int) (held []protocol.Holder) {
	slices.SortStableFunc(f.holders, func(a, b holder) int { return cmp.Compare(b.Bytes, a.Bytes) })
	for _, h := range f.holders {
		if h.own || float64(h.Bytes) >= minForeignHolderShare*float64(f.aliveBytes) {
			held = append(held, h.Holder)
		}
	}
	kept := journal.Fit(held[:min(len(held), limit)], bytes)
	switch left := len(held) - kept; {
	case left == 0:
	case kept == limit:
		f.notes = append(f.notes, fmt.Sprintf("%d smaller holders need a higher limit", left))
	default:
		f.notes = append(f.notes, fmt.Sprintf("%d smaller holders do not fit an answer", left))
	}
	return held[:kept]
}

// ranges folds neighbouring lines that ran equally often.
func (f *findings) ranges(fromLine, limit, bytes int, result *protocol.ProfileResult) {
	var ranges []protocol.LineRange
	for _, line := range slices.Sorted(maps.Keys(f.lines)) {
		count, last := f.lines[line], len(ranges)-1
		switch {
		case line < fromLine:
		case last >= 0 && max(ranges[last].Line, ranges[last].To) == line-1 && f.lines[line-1] == count:
			ranges[last].To = line
		default:
			ranges = append(ranges, protocol.LineRange{Line: line, Count: count.count, AtLeast: count.atLeast})
		}
	}
	if kept := journal.Fit(ranges[:min(len(ranges), limit)], bytes); kept < len(ranges) {
		note := fmt.Sprintf("%d more ranges of lines were left out; give from_line %d", len(ranges)-kept, ranges[kept].Line)
		if kept == limit {
			note += ", or a higher limit"
		}
		f.notes, ranges = append(f.notes, note), ranges[:kept]
	}
	for _, lines := range ranges {
		if lines.Count > 0 {
			result.Ran = append(result.Ran, lines)
		} else {
			result.NotRun = append(result.NotRun, lines)
		}
	}
}
