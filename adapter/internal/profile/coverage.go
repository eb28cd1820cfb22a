package profile

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
)

// coverage counts the calls of functions, and the runs of one file's lines.
//
// V8 counts blocks only in code that it compiles after coverage began, and
// would report every line of an older function as run. So the lines of
// scripts that were there before are counted by breakpoints.
type coverage struct {
	target *engine.Target
	file   string
	// counters is nil unless the file was loaded before.
	counters *counters
}

// lineCount is how often a line ran.
type lineCount struct {
	count   int64
	atLeast bool
}

// lineCounts holds the lines that have code, from 1.
type lineCounts map[int]lineCount

func (l lineCounts) add(line int, more lineCount) {
	l[line] = lineCount{l[line].count + more.count, l[line].atLeast || more.atLeast}
}

type scriptCoverage struct {
	ScriptID, URL string
	Functions     []struct {
		FunctionName string
		// Ranges starts with the whole function.
		Ranges []block
	}
}

type block struct {
	StartOffset, EndOffset int
	Count                  int64
}

func (c *coverage) start() { c.target.Backend.StartCoverage() }

func (c *coverage) join(ctx context.Context) error {
	if err := c.target.Backend.StartCoverage().Wait(ctx); err != nil {
		return err
	}
	// A name that fits nothing yet is looked up again at the end.
	if sources, _, _ := c.sources(ctx); len(sources) > 0 {
		c.counters = newCounters(c.target)
		return c.counters.place(ctx, sources)
	}
	return nil
}

func (c *coverage) remove(ctx context.Context) {
	if c.counters != nil {
		c.counters.remove()
	}
	_ = c.target.Backend.StopProfiler().Wait(ctx)
}

// sources returns the target's copies of the file, and the name by which answers call it.
func (c *coverage) sources(ctx context.Context) ([]*scripts.Source, string, error) {
	if c.file == "" {
		return nil, "", nil
	}
	s := c.target.Session
	file, err := s.Project.FindFile(ctx, c.file)
	if err != nil {
		return nil, "", err
	}
	sources := slices.DeleteFunc(s.Project.SourcesOf(ctx, file), func(source *scripts.Source) bool { return engine.TargetOf(source.Script) != c.target })
	return sources, s.Project.Display(file), nil
}

func (c *coverage) read(ctx context.Context, raw io.Writer) (*findings, error) {
	whole, err := c.target.Backend.TakeCoverage(ctx)
	if err != nil {
		return nil, err
	}
	_, _ = raw.Write(whole)
	var taken struct{ Result []scriptCoverage }
	if err := json.Unmarshal(whole, &taken); err != nil {
		return nil, err
	}
	found := &findings{costs: costs{}, lines: lineCounts{}}
	if c.counters != nil {
		found.notes = c.counters.report(found.lines)
	}
	var sources []*scripts.Source
	sources, found.file, found.fileErr = c.sources(ctx)
	for _, covered := range taken.Result {
		script := c.target.Scripts.Script(covered.ScriptID)
		wanted := c.file == "" && script.URL != "" && !script.Internal() && !strings.Contains(script.URL, "/node_modules/")
		inScript := slices.DeleteFunc(slices.Clone(sources), func(source *scripts.Source) bool { return source.Script != script })
		if !wanted && len(inScript) == 0 {
			continue
		}
		if script.Rewriting != nil {
			found.notes = append(found.notes, script.URL+" is left out, since V8 counts the code that was compiled into it")
			continue
		}
		if err := c.readScript(ctx, script, covered, inScript, found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (c *coverage) readScript(ctx context.Context, script *scripts.Script, covered scriptCoverage, sources []*scripts.Source, found *findings) error {
	offsets, err := script.Offsets(ctx)
	if err != nil {
		return err
	}
	var blocks []block
	for _, counted := range covered.Functions {
		blocks = append(blocks, counted.Ranges...)
		if len(counted.Ranges) == 0 || counted.Ranges[0].Count == 0 {
			continue
		}
		whole := counted.Ranges[0]
		spot, written := offsets.Spot(whole.StartOffset).Parameters(ctx, offsets.Spot(whole.EndOffset).At)
		if !written {
			continue
		}
		f := functionAt(ctx, spot, counted.FunctionName)
		if c.file == "" && f.own || c.file != "" && f.file == found.file {
			found.costs.of(f).self += float64(whole.Count)
		}
	}
	for _, source := range sources {
		if c.counters != nil && c.counters.covers(source) {
			continue
		}
		starts, err := source.LineStarts(ctx)
		if err != nil {
			return err
		}
		counts := newBlockWalk(blocks)
		for _, start := range starts {
			found.lines.add(start.Position.Line+1, lineCount{count: counts.at(offsets.Of(start.At))})
		}
	}
	return nil
}

// blockWalk finds the innermost of nested blocks, for offsets that rise.
type blockWalk struct{ ahead, open []block }

func newBlockWalk(blocks []block) *blockWalk {
	blocks = slices.Clone(blocks)
	slices.SortStableFunc(blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(a.StartOffset, b.StartOffset), cmp.Compare(b.EndOffset, a.EndOffset))
	})
	return &blockWalk{ahead: blocks}
}

// at returns 0 outside every block: V8 leaves out the functions inside one that did not run.
func (w *blockWalk) at(offset int) int64 {
	for len(w.ahead) > 0 && w.ahead[0].StartOffset <= offset {
		w.open, w.ahead = append(w.open, w.ahead[0]), w.ahead[1:]
	}
	for len(w.open) > 0 {
		if innermost := w.open[len(w.open)-1]; offset < innermost.EndOffset {
			return innermost.Count
		}
		w.open = w.open[:len(w.open)-1]
	}
	return 0
}
