package watches

import (
	"context"
	"regexp"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/probes/table"
)

// Earlier is a write to a variable of process.env, and the latest reads of process.env before it was found, newest first.
type Earlier struct {
	key   string
	reads []scripts.Trace
}

func (p *Watcher) wroteEarlier(_ context.Context, record engine.Record) {
	const key = 3
	write := Earlier{key: record.Values[key].Text}
	for _, stack := range record.Values[key+1:] {
		if trace := debuggee.TraceOf(record.Target, stack.Text); len(trace) > 0 {
			write.reads = append(write.reads, trace)
		}
	}
	p.listener.WroteEarlier(record, write)
}

const assignment = `\s*(\?\?|\|\||&&|\+)?=([^=]|$)`

var writesAnyKey = snippet.Pattern(`env\[.*\]` + assignment + `|\bdelete .*env\[|\bassign\(\s*process\.env\b`)

// Stack returns the project's frames at the read that the write belongs to. Unless
// that line is seen to write, all that is known is that the write came after it.
func (e Earlier) Stack(ctx context.Context) (frames table.Stack, exact bool) {
	if len(e.reads) == 0 {
		return table.Stack{}, false
	}
	member := `env(\.` + regexp.QuoteMeta(e.key) + `\b|\[.` + regexp.QuoteMeta(e.key) + `.\])`
	writesKey, err := regexp.Compile(member + assignment + `|\bdelete .*` + member)
	chosen := e.reads[0]
	exact = writesAnyKey().MatchString(chosen[0].Locate(ctx).Text())
	for _, read := range e.reads {
		if !exact && err == nil && writesKey.MatchString(read[0].Locate(ctx).Text()) {
			chosen, exact = read, true
		}
	}
	for _, spot := range chosen {
		if place := spot.Locate(ctx); place.Own() {
			frames = append(frames, place.String())
		}
	}
	if len(frames) == 0 {
		frames = table.Stack{chosen[0].Locate(ctx).String()}
	}
	return frames, exact
}
