package scripts

import (
	"context"
	"strings"

	"stepgate/adapter/internal/names"
	"stepgate/sourcemaps"
)

// largeScript is the length from which a script is outlined only in the parts that are asked about.
const largeScript = 4 << 20

// Names relates the script's names to the author's. It is nil when the script's text cannot be had.
func (c *Script) Names(ctx context.Context) *names.Index {
	return c.namesCovering(ctx, func() (_, _ Position) { return Position{}, c.local(c.PastEnd()) })
}

// names is Script.Names for questions about the source's code.
func (o *Source) names(ctx context.Context) *names.Index {
	if !o.Mapped() {
		return o.Script.Names(ctx)
	}
	return o.Script.namesCovering(ctx, func() (_, _ Position) { return o.extent(ctx) })
}

// names is Script.Names for questions about the spot. It covers the spot's file, whose classes and functions it may be compared with.
func (p Spot) names(ctx context.Context) *names.Index {
	return p.Script.namesCovering(ctx, func() (from, to Position) {
		at := p.Script.local(p.At)
		if source := p.Locate(ctx).Source; source.Mapped() {
			if from, to = source.extent(ctx); from.Compare(at) <= 0 && at.Compare(to) <= 0 {
				return from, to
			}
		}
		return at, at
	})
}

// renames is like names, but nil also for a script without a map, whose names are the author's.
func (p Spot) renames(ctx context.Context) *names.Index {
	if len(p.Script.Sources(ctx)) == 0 {
		return nil
	}
	return p.names(ctx)
}

// checked is like names, but nil for the runtime's own scripts. Also in a script without a map it knows where V8 gives a wrong value.
func (p Spot) checked(ctx context.Context) *names.Index {
	if p.Script.internal {
		return nil
	}
	return p.names(ctx)
}

// namesCovering asks for the part, in the map's positions, only of a large script.
func (c *Script) namesCovering(ctx context.Context, part func() (from, to Position)) *names.Index {
	if c.Length < largeScript {
		index, _ := analyzed(ctx, c, names.Analyze)
		return index
	}
	partial, err := analyzed(ctx, c, names.AnalyzeParts)
	if err != nil {
		return nil
	}
	return partial.Covering(part())
}

func analyzed[I interface{ Size() int }](ctx context.Context, c *Script, analyze func(string, *sourcemaps.Map, func(int) (string, bool)) I) (I, error) {
	return cached(c.set.project.cache, cacheKey{c, "names"}, I.Size, func() (none I, _ error) {
		text, err := c.Text(ctx)
		if err != nil {
			return none, err
		}
		sources := c.Sources(ctx)
		if err := ctx.Err(); err != nil {
			return none, err
		}
		if c.markWidth > 0 {
			text = strings.TrimPrefix(text, byteOrderMark)
		}
		return analyze(text, c.Map(ctx), func(source int) (string, bool) { return sources[source].compiledText() }), nil
	})
}

// extent returns where the code of a mapped source begins and ends, in the map's positions.
func (o *Source) extent(ctx context.Context) (from, to Position) {
	if known := o.knownExtent.Load(); known != nil {
		return known[0], known[1]
	}
	m := o.Script.Map(ctx)
	if m == nil {
		return from, to
	}
	for _, line := range m.Lines(o.index) {
		for _, span := range m.Spans(o.index, line) {
			if to == (Position{}) || span.Start.Compare(from) < 0 {
				from = span.Start
			}
			if span.End.Compare(to) > 0 {
				to = span.End
			}
		}
	}
	o.knownExtent.Store(&[2]Position{from, to})
	return from, to
}
