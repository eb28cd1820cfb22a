package names

import (
	"sync"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// maxUnfoldings is how often a Partial outlines anew before it outlines everything, since each time reads the top level again.
const maxUnfoldings = 12

// Partial indexes a large script only as far as it is asked about. It is safe for concurrent use.
type Partial struct {
	mu sync.Mutex
	// folded is nil once index has the whole script.
	folded     *jssyntax.Folded
	index      *Index
	unfoldings int
}

// AnalyzeParts takes the arguments of Analyze.
func AnalyzeParts(generated string, m *sourcemaps.Map, content func(source int) (string, bool)) *Partial {
	folded, ok := jssyntax.Fold(generated)
	if !ok {
		return &Partial{index: Analyze("", nil, content)}
	}
	return &Partial{folded: folded, index: &Index{code: &jssyntax.Outline{Text: generated}, lines: newLines(generated), m: m, content: content}}
}

// Covering returns an Index that answers for the places from one position to another.
func (p *Partial) Covering(from, to Position) *Index {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.index
	if p.folded == nil {
		return last
	}
	start, end := last.lines.offset(from), last.lines.offset(to)
	if !p.folded.Unfold(start, end) && p.unfoldings > 0 {
		return last
	}
	if p.unfoldings++; p.unfoldings <= maxUnfoldings && int(end-start) < len(last.code.Text)/2 {
		if code, ok := p.folded.Outline(); ok {
			p.index = newIndex(code, last.lines, last.m, last.content)
			return p.index
		}
	}
	p.folded, p.index = nil, Analyze(last.code.Text, last.m, last.content)
	return p.index
}

// Size is that of an Index.
func (p *Partial) Size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.folded == nil {
		return p.index.Size()
	}
	return p.index.Size() + p.folded.Size()
}
