package recall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/protocol"
)

func (q *question) calls() (answer protocol.Recalled, _ error) {
	under := recording.CallID(min(q.Under, int(q.CallCount())+1))
	if under > q.CallCount() {
		return answer, protocol.Errorf(protocol.CodeNotFound, "recording %s has no call [%d]. Take an id from one of its trees", q.Run.Name, q.Under)
	}
	var roots []recording.CallID
	depth := q.Depth
	switch {
	case q.File != "" || q.Function != "":
		var matched int
		var err error
		if roots, matched, err = q.matchingCalls(under); err != nil {
			return answer, err
		}
		answer.Matched = &matched
	case q.When != "":
		return answer, protocol.Errorf(protocol.CodeMissingArg, "when needs function, whose parameters it reads")
	case under != 0:
		if roots = []recording.CallID{q.Whole(under)}; depth > 0 {
			depth++
		}
	default:
		roots = q.roots()
	}
	// A call that threw is what a reader looks for among many.
	path := map[recording.CallID]bool{}
	for _, id := range roots {
		if test := q.TestOf(id); len(path) < maxSiblings/2 && (q.Call(id).Threw || test != nil && test.Body == id && test.Outcome == format.Failed) {
			path[id] = true
		}
	}
	tree := fitTree(q.Run.Recording, roots, path, depth, q.room*3/4)
	answer.Tree = tree.lines
	if answer.Order, answer.Omitted = ends(tree.order(), q.room/2); len(roots) == 0 {
		q.note("no recorded call fits")
	}
	return answer, nil
}

// roots returns the calls that nothing recorded made, or for some tests those that nothing in them made.
func (q *question) roots() (roots []recording.CallID) {
	for id := recording.CallID(1); id <= q.CallCount(); id++ {
		parent := q.Call(id).Parent
		if (parent == 0 || !q.covers(parent)) && q.covers(id) && !q.FunctionOf(id).Part {
			roots = append(roots, id)
		}
	}
	return roots
}

// matchingCalls counts the calls that the question asks for, and returns those that are not within another.
func (q *question) matchingCalls(under recording.CallID) (outermost []recording.CallID, matched int, _ error) {
	sites, err := q.entrySites()
	if err != nil {
		return nil, 0, err
	}
	when, err := q.filter()
	if err == nil {
		err = checkNames(sites, when.Names)
	}
	if err != nil {
		return nil, 0, err
	}
	for e, read := range q.Passes(sites, when.Names) {
		if (under == 0 || q.Descends(e.Call, under)) && q.passes(when, e, read) {
			if matched++; len(outermost) == 0 || q.When != "" || !q.Descends(e.Call, outermost[len(outermost)-1]) {
				outermost = append(outermost, e.Call)
			}
		}
	}
	q.noteFilter(when)
	for _, site := range sites {
		if function := site.Function.Author; function.Thinned > 0 && q.Function != "" {
			q.note("%s was called %d times, of which %d were dropped", function.Label(), function.Calls, function.Thinned)
		}
	}
	return outermost, matched, nil
}

func (q *question) entrySites() (sites []*recording.Site, err error) {
	files := q.Files
	if q.File != "" {
		file, err := q.file()
		if err != nil {
			return nil, err
		}
		files = []*recording.File{file}
	}
	var known []string
	for _, file := range files {
		for _, site := range file.Sites {
			function := site.Function
			if site.Kind != format.Enter || function.Part || function.Outer == nil {
				continue
			}
			if q.Function == "" || function.Name == q.Function || strings.TrimPrefix(function.ShortName(), "#") == strings.TrimPrefix(q.Function, "#") {
				sites = append(sites, site)
			} else if function.Name != "" && !slices.Contains(known, function.Name) {
				known = append(known, function.Name)
			}
		}
	}
	if len(sites) == 0 && q.Function != "" {
		if near := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
			return !strings.Contains(strings.ToLower(name), strings.ToLower(q.Function[:min(len(q.Function), 4)]))
		}); len(near) > 0 {
			known = near
		}
		return nil, protocol.Errorf(protocol.CodeNotFound, "no recorded function is called %.80q. There are %s", q.Function, cmp.Or(someOf(known), "none"))
	}
	return sites, nil
}

// order lists the starts and ends of a tree's calls that paused or came later, if the tree does not already show their order.
func (t *callTree) order() []string {
	type mark struct {
		at   recording.Time
		call recording.CallID
		what string
	}
	var marks []mark
	for _, id := range t.shown {
		call, function := t.Call(id), t.FunctionOf(id)
		ended := call.Exit
		if e := t.Outcome(id); e != nil {
			ended = max(ended, e.At)
		}
		switch async := function.Async || ended > call.Exit; {
		case function.Outer == nil || function.File.Test && call.Parent == 0:
		case async:
			if marks = append(marks, mark{call.Enter, id, "starts"}); ended != 0 {
				marks = append(marks, mark{ended, id, "ends"})
			}
		case call.Later:
			marks = append(marks, mark{call.Enter, id, "runs"})
		}
	}
	// In a tree, one call ends before its next sibling starts.
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.at, b.at) })
	var open []recording.CallID
	var lines []string
	overlap, previous := false, recording.CallID(0)
	for _, m := range marks {
		if m.what == "ends" {
			open = slices.DeleteFunc(open, func(id recording.CallID) bool { return id == m.call })
		} else {
			overlap = overlap || slices.ContainsFunc(open, func(id recording.CallID) bool { return !t.Descends(m.call, id) }) ||
				slices.Index(t.shown, m.call) < slices.Index(t.shown, previous)
			if previous = m.call; m.what == "starts" {
				open = append(open, m.call)
			}
		}
		short := callTree{Recording: t.Recording, valueRoom: 40}
		lines = append(lines, fmt.Sprintf("[%d] %s %s", m.call, short.signature(m.call), m.what))
	}
	if !overlap {
		return nil
	}
	return lines
}
