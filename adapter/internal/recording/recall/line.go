package recall

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// lineSites returns the statements of the question's line in which all names can be read.
// On a line such as "list.map((item) => item.id)" that is the outermost such function, but not the module for its own.
func (q *question) lineSites(names []string) ([]*recording.Site, error) {
	file, err := q.file()
	if err != nil {
		return nil, err
	}
	if q.Line == 0 {
		return nil, protocol.Errorf(protocol.CodeMissingArg, "%s needs line", q.Ask)
	}
	all := file.Statements(int32(q.Line))
	if len(all) == 0 {
		all = entries(file, int32(q.Line))
	}
	if len(all) == 0 {
		return nil, protocol.Errorf(protocol.CodeNoMapping, "%s:%d has no recorded statement. %s", file.Path, q.Line, nearestLines(file, q.Line))
	}
	rank := func(site *recording.Site) (score int) {
		for _, name := range names {
			if name == "this" || site.Lookup(name) != nil || q.ownSite(site, name) != nil {
				score += 2
			}
		}
		if site.Function.Author.Outer != nil && site.Count > 0 && len(names) == 0 {
			score++
		}
		return score
	}
	best := slices.MaxFunc(all, func(a, b *recording.Site) int { return rank(a) - rank(b) })
	return slices.DeleteFunc(all, func(site *recording.Site) bool { return site.Function.Author != best.Function.Author }), nil
}

// entries serves the line of a function's name.
func entries(file *recording.File, line int32) []*recording.Site {
	return slices.DeleteFunc(slices.Clone(file.Sites), func(site *recording.Site) bool {
		return site.Kind != format.Enter || site.Line != line || site.Function.Outer == nil || site.Function.Part
	})
}

func nearestLines(file *recording.File, line int) string {
	var lines []int
	for _, site := range file.Sites {
		if site.Kind == format.Step {
			lines = append(lines, int(site.Line))
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	at, _ := slices.BinarySearch(lines, line)
	var near []string
	for _, other := range lines[max(at-2, 0):min(at+2, len(lines))] {
		near = append(near, strconv.Itoa(other))
	}
	return "The nearest lines with one are " + someOf(near)
}

// filter is a question's when. It counts the passes that it cannot judge.
type filter struct {
	*expression.Expression
	unknown, threw int
	failure        error
}

func (q *question) filter() (*filter, error) {
	if q.When == "" {
		return &filter{Expression: &expression.Expression{}}, nil
	}
	parsed, err := parse("when", q.When)
	return &filter{Expression: parsed}, err
}

func (q *question) passes(f *filter, pass *recording.Event, read func(string) recording.Value) bool {
	if !q.covers(pass.Call) || q.When == "" {
		return q.covers(pass.Call)
	}
	value, err := f.Evaluate(q.Run.Recording, read)
	if errors.Is(err, expression.ErrUnknown) {
		f.unknown++
	} else if err != nil {
		f.threw, f.failure = f.threw+1, err
	}
	return err == nil && expression.IsTruthy(value)
}

func (q *question) noteFilter(f *filter) {
	if f.unknown > 0 {
		q.note("when needed a value that was not kept at %d passes, which are left out", f.unknown)
	}
	if f.threw > 0 {
		q.note("when threw at %d passes: %v", f.threw, f.failure)
	}
}

// checkNames refuses a name that is no recorded variable at any of the sites.
func checkNames(sites []*recording.Site, names []string) error {
	for _, name := range names {
		if name == "this" || len(sites) == 0 || slices.ContainsFunc(sites, func(site *recording.Site) bool { return site.Lookup(name) != nil }) {
			continue
		}
		var known []string
		for _, v := range slices.Concat(sites[0].Scopes()...) {
			known = append(known, v.Name)
		}
		if len(known) == 0 {
			known = []string{"none"}
		}
		return protocol.Errorf(protocol.CodeNotFound, "%.60s is not a recorded variable before %s runs. Globals, imports and functions are not kept. Its variables: %s", name, sites[0].Place(), someOf(known))
	}
	return nil
}

// maxRows bounds the rows that are worked out at each end.
const maxRows = 10

func (q *question) line() (answer protocol.Recalled, _ error) {
	when, err := q.filter()
	if err != nil {
		return answer, err
	}
	columns, names := q.Values, when.Names
	var values []*expression.Expression
	for _, text := range columns {
		parsed, err := parse("values", text)
		if err != nil {
			return answer, err
		}
		values, names = append(values, parsed), append(names, parsed.Names...)
	}
	sites, err := q.lineSites(names)
	if err == nil {
		err = checkNames(sites, names)
	}
	if err != nil {
		return answer, err
	}
	if scopes := sites[0].Scopes(); len(columns) == 0 {
		for _, v := range scopes[0] {
			if parsed, err := expression.Parse(v.Name); err == nil {
				columns, values = append(columns, v.Name), append(values, parsed)
			}
		}
	}

	hits, kept := q.findPasses(sites, when, maxRows)
	var rows []protocol.Row
	for _, pass := range kept {
		row := protocol.Row{json.RawMessage(strconv.Itoa(pass.number))}
		for _, x := range values {
			row = append(row, q.cell(x, pass.Moment, q.room/2/len(values)))
		}
		rows = append(rows, row)
	}
	answer.Hits, answer.Columns = &hits, append([]string{"#"}, columns...)
	answer.Rows, answer.Omitted = ends(rows, q.room)
	if q.Hit == 0 {
		answer.Omitted += hits - len(rows)
	}
	return answer, q.checkHit(sites, hits, true)
}

// pass is one pass through a line, counted from 1 among those that the question's test and when allow.
type pass struct {
	recording.Moment
	number int
}

// findPasses returns the pass that the question's hit names, or else up to most at each end.
func (q *question) findPasses(sites []*recording.Site, when *filter, most int) (hits int, kept []pass) {
	last := make([]pass, most)
	for e, read := range q.Passes(sites, when.Names) {
		if !q.passes(when, e, read) {
			continue
		}
		hits++
		found := pass{e.Moment(), hits}
		if e.Site.Kind == format.Enter {
			found.At++
		}
		if last[hits%most] = found; hits == q.Hit || q.Hit == 0 && hits <= most {
			kept = append(kept, found)
		}
	}
	for number := max(hits-most, most) + 1; q.Hit == 0 && number <= hits; number++ {
		kept = append(kept, last[number%most])
	}
	q.noteFilter(when)
	return hits, kept
}

// checkHit says why there is no such pass. With orNone, a line that never ran is an answer.
func (q *question) checkHit(sites []*recording.Site, hits int, orNone bool) error {
	total := 0
	for _, site := range sites {
		total += site.Count
	}
	why := sites[0].Place() + " never ran"
	switch {
	case hits > 0 && q.Hit > hits:
		return protocol.Errorf(protocol.CodeNotFound, "hit %d is past the %d passes through %s", q.Hit, hits, sites[0].Place())
	case hits > 0:
		return nil
	case total > 0:
		why = sites[0].Place() + " ran " + strconv.Itoa(total) + " times, but never as test and when ask"
	}
	if orNone {
		q.note("%s", why)
		return nil
	}
	return protocol.Errorf(protocol.CodeNotFound, "%s. Ask for calls to see what did run", why)
}

func (q *question) cell(x *expression.Expression, m recording.Moment, room int) json.RawMessage {
	value, err := x.Evaluate(q.Run.Recording, q.Reader(m))
	tagged := func(tag, text string) json.RawMessage {
		encoded, _ := wire.Encode(map[string]string{tag: text})
		return encoded
	}
	if errors.Is(err, expression.ErrUnknown) {
		value = recording.Value{}
	} else if err != nil {
		return tagged("$threw", err.Error())
	}
	if cell := q.AppendJSON(nil, value); len(cell) <= room {
		return cell
	}
	return tagged("$cut", q.Preview(value, room/2))
}
