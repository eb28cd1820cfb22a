// Package failures reads the failed tests out of what jest, vitest, mocha and node --test print.
package failures

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Failure is a runner's report on one test.
type Failure struct {
	Test string
	// Lines follow the test's name. None is blank.
	Lines []string
}

// format is one runner's way to report.
type format struct {
	// after, if set, matches a line that comes before the reports. The groups of title have the test's name.
	after, title, end *regexp.Regexp
}

type patterns struct {
	formats                        []format
	tally, frame, noise, important *regexp.Regexp
}

var known = sync.OnceValue(func() patterns {
	re := regexp.MustCompile
	return patterns{
		formats: []format{
			// jest
			{title: re(`^  ● (.+)$`), end: re(`^ ?(PASS|FAIL) |^Test Suites: |^Summary of all failing tests|^-{5,}\|`)},
			// vitest
			{after: re(`⎯ Failed (Tests|Suites) \d+ ⎯`), title: re(`^ FAIL +(.+)$`), end: re(`^⎯⎯|^ Test Files `)},
			// mocha
			{after: re(`^ +\d+ failing$`), title: re(`^  \d+\) (.+)$`), end: re(`^npm (ERR!|error) `)},
			// node --test, as TAP and as spec
			{title: re(`^\s*not ok \d+ (?:- )?(.+)$`), end: re(`^\s*(\.\.\.$|(ok|#) |\d+\.\.\d+$)`)},
			{after: re(`^✖ failing tests:$`), title: re(`^✖ (.+?)(?: \([\d.]+ms\))?$`), end: re(`^test at |^npm (ERR!|error) `)},
		},
		tally: re(`^\s*(Tests:? +\d+ failed.*|\d+ failing|[#ℹ] fail [1-9]\d*)$`),
		frame: re(`^(at |❯ |[^\s'"+-][^'"]*\((/|file:|node:|[A-Z]:\\)|(/|file:|node:|[A-Z]:\\)).*:\d+:\d+\)?( \{)?$|^(at )?(async |new )?[\w.]+ \((index \d+|<anonymous>)\)$`),
		// Excerpts of source, and the fields of a TAP report or an assertion that say nothing of the values.
		noise:     re(`^>? *\d* ?\||^---$|^(duration_ms|location|failureType|type|stack|generatedMessage|operator|diff):|^code: 'ERR_(TEST_FAILURE|ASSERTION)|^error: \|-$|^\^$`),
		important: re(`(?i)^[+-]|^(expected|received|actual)\b| !==? `),
	}
})

// Find returns the failures in a program's lines of output, which have no colour, and the runner's count of them.
func Find(lines []string) (found []Failure, tally string) {
	for _, f := range known().formats {
		found = append(found, f.find(lines)...)
	}
	for _, line := range lines {
		if len(found) > 0 && known().tally.MatchString(line) {
			tally = strings.TrimSpace(line)
		}
	}
	return found, tally
}

func (f format) find(lines []string) (found []Failure) {
	started, open := f.after == nil, false
	for _, line := range lines {
		if !started {
			started = f.after.MatchString(line)
		} else if title := f.title.FindStringSubmatch(line); title != nil {
			found, open = append(found, Failure{Test: title[1]}), true
		} else if open = open && !f.end.MatchString(line); open && strings.TrimSpace(line) != "" {
			found[len(found)-1].Lines = append(found[len(found)-1].Lines, line)
		}
	}
	var tests []Failure
	seen := map[string]bool{}
	for i, failure := range found {
		failure = failure.withWholeName()
		// vitest lists the tests that failed in the same way, and then that way once.
		for next := i + 1; len(failure.Lines) == 0 && next < len(found); next++ {
			failure.Lines = found[next].Lines
		}
		// jest repeats its reports at the end.
		if text := failure.Test + strings.Join(failure.Lines, ""); failure.isOfATest() && !seen[text] {
			tests, seen[text] = append(tests, failure), true
		}
	}
	return tests
}

// withWholeName joins the lines on which mocha writes a test's suites and name, each further in than the last.
func (f Failure) withWholeName() Failure {
	const firstIndent = 7
	name := f.Test
	for i, line := range f.Lines {
		part := strings.TrimSpace(line)
		if strings.Index(line, part) != firstIndent+2*i {
			break
		}
		if name += " " + part; strings.HasSuffix(part, ":") {
			return Failure{strings.TrimSuffix(name, ":"), f.Lines[i+1:]}
		}
	}
	return Failure{strings.TrimSuffix(f.Test, ":"), f.Lines}
}

func (f Failure) isOfATest() bool {
	return f.Test != "Console" && !strings.Contains(f.Test, " # TODO") &&
		!slices.ContainsFunc(f.Lines, func(line string) bool { return strings.Contains(line, "failureType: 'subtestsFailed'") })
}

var unquoted = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`'`, "", `"`, "", `\`, "") })

// Tells reports whether the report has the start of an error's message, however it quotes that.
func (f Failure) Tells(message string) bool {
	const enough = 80
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	message = unquoted().Replace(message[:min(len(message), enough)])
	return slices.ContainsFunc(f.Lines, func(line string) bool { return strings.Contains(unquoted().Replace(line), message) })
}

// Names reports whether the report has a place, such as "src/cart.ts:11", under any folder.
func (f Failure) Names(place string) bool {
	place = place[strings.LastIndexAny(place, `/\`)+1:] + ":"
	return slices.ContainsFunc(f.Lines, func(line string) bool { return strings.Contains(line, place) })
}
