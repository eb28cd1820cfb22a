package jsc

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// script is one that has been announced.
type script struct {
	id, url          string
	module, internal bool
	// outline is read at first need. It is nil for a text that cannot be had.
	outline func() *outline
	// sourceMap is the same for an inline map.
	sourceMap func() *sourcemaps.Map
}

type scriptParsed struct {
	ScriptID     string `json:"scriptId"`
	URL          string `json:"url"`
	SourceURL    string `json:"sourceURL"`
	SourceMapURL string `json:"sourceMapURL"`
	ScriptType   string `json:"scriptType"`
	Module       bool   `json:"module"`
	StartLine    int    `json:"startLine"`
	StartColumn  int    `json:"startColumn"`
	EndLine      int    `json:"endLine"`
	EndColumn    int    `json:"endColumn"`
}

func (t *Thread) scriptParsed(e *scriptParsed) {
	url := cmp.Or(e.SourceURL, e.URL)
	if strings.HasPrefix(e.SourceMapURL, backend.GlobalPrefix) {
		t.bindingCalled(e.SourceMapURL)
		return
	}
	if url == "" && e.SourceMapURL == "" || url == ignoredURL || strings.HasPrefix(url, backend.OwnScriptURL) {
		return
	}
	c := &script{id: e.ScriptID, url: url, module: e.Module || e.ScriptType == "module"}
	// The runtime gives no hash. A marker finds its script by the id in its place.
	announced := &backend.Script{
		ID: c.id, URL: url, MapURL: e.SourceMapURL, Context: MainContext, Hash: c.id, Module: c.module,
		Start: backend.Position{Line: e.StartLine, Column: e.StartColumn}, End: backend.Position{Line: e.EndLine, Column: e.EndColumn},
	}
	diverted := t.options.Diverts(announced, "")
	c.internal = slices.ContainsFunc(t.options.Internal, func(prefix string) bool { return strings.HasPrefix(url, prefix) })
	c.outline = sync.OnceValue(func() *outline {
		text, err := t.ScriptText(context.Background(), c.id)
		if err != nil {
			return nil
		}
		return outlineOf(text)
	})
	c.sourceMap = sync.OnceValue(func() *sourcemaps.Map {
		loaded, _ := sourcemaps.Load(url, e.SourceMapURL, func(string) ([]byte, error) { return nil, sourcemaps.ErrNoMap })
		return loaded.Map
	})
	t.mu.Lock()
	if t.scripts[c.id] = c; !diverted {
		t.newest[url], t.ids[announced.Hash] = c, c.id
		t.holds.loaded(c)
	}
	t.mu.Unlock()
	if !diverted {
		t.emit(announced)
	}
}

func (t *Thread) script(id string) *script {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.scripts[id]
}

// ScriptText implements backend.Debugger.
func (t *Thread) ScriptText(ctx context.Context, scriptID string) (string, error) {
	var result struct{ ScriptSource string }
	err := t.conn.ask(ctx, "Debugger.getScriptSource", params{"scriptId": scriptID}, &result)
	return result.ScriptSource, err
}

// Stops implements backend.Debugger. The runtime lists bare places, and the outline tells their kinds and functions.
func (t *Thread) Stops(ctx context.Context, query backend.StopQuery) (stops []backend.Stop, err error) {
	const pastAnyText = 1 << 30
	from, to := query.From, backend.Position{Line: pastAnyText}
	if query.To != nil {
		to = *query.To
	}
	start := t.placeOf(ctx, from)
	if start.outline != nil && query.OneFunction && start.function != nil {
		if end := start.lines.At(int(start.function.End)); end.Compare(to) < 0 {
			to = end
		}
	}
	if to.Compare(from.At) <= 0 {
		return nil, nil
	}
	var found struct{ Locations []location }
	err = t.conn.ask(ctx, "Debugger.getBreakpointLocations", params{"start": location{from.ScriptID, from.At.Line, 0}, "end": location{from.ScriptID, to.Line, to.Column}}, &found)
	for _, listed := range found.Locations {
		stop := backend.Stop{At: listed.plain().At}
		if start.outline != nil {
			here := start.place(stop.At)
			if query.OneFunction && here.function != start.function || here.onlyExports() {
				continue
			}
			stop.At, stop.Debugger, stop.Return = t.pastExport(listed.plain(), here), here.WordAt(here.offset) == "debugger", here.atClosingBrace()
		}
		if stop.At.Compare(from.At) >= 0 && stop.At.Compare(to) < 0 {
			stops = append(stops, stop)
		}
	}
	return stops, cmp.Or(err, ctx.Err())
}

// placeOf gives up on the outline when ctx ends, since a thread that is busy sends no text.
func (t *Thread) placeOf(ctx context.Context, at backend.Location) place {
	c := t.script(at.ScriptID)
	if c == nil || c.internal {
		return place{}
	}
	read := make(chan *outline, 1)
	go func() { read <- c.outline() }()
	select {
	case o := <-read:
		if o != nil {
			return o.place(at.At)
		}
	case <-ctx.Done():
	}
	return place{}
}

// outline is the structure of a script's text.
type outline struct {
	*jssyntax.Listing
	lines *sourcemaps.Text
}

func outlineOf(text string) *outline {
	// An inline map is most of the text.
	if at := strings.LastIndex(text, "\n//# sourceMappingURL=data:"); at >= 0 {
		text = strings.Clone(text[:at+1])
	}
	listing, ok := jssyntax.List(text)
	if !ok {
		return nil
	}
	return &outline{listing, sourcemaps.NewText(text)}
}

// place is a position in an outline. The zero value is one in a text that could not be read.
type place struct {
	*outline
	offset int32
	// function is the innermost around it, or nil at the top level.
	function *jssyntax.Function
}

func (o *outline) place(at backend.Position) place {
	offset := int32(o.lines.Offset(at))
	return place{o, offset, o.functionAround(offset)}
}

// functionAround leaves out a function's very start, where the code around it stops to create it.
func (o *outline) functionAround(offset int32) *jssyntax.Function {
	after, _ := slices.BinarySearchFunc(o.Functions, offset, func(f jssyntax.Function, at int32) int { return cmp.Compare(f.Start, at) })
	for i := after - 1; i >= 0; i-- {
		if offset < o.Functions[i].End {
			return &o.Functions[i]
		}
	}
	return nil
}

// functionAt returns the function whose parameters or, where it can suspend, whose body starts at an offset.
func (o *outline) functionAt(offset int32) *jssyntax.Function {
	at, exact := slices.BinarySearchFunc(o.Functions, offset, func(f jssyntax.Function, at int32) int { return cmp.Compare(f.Start, at) })
	if exact {
		return &o.Functions[at]
	}
	if f := o.functionAround(offset); f != nil && f.Body == offset {
		return f
	}
	return nil
}

func (p place) atClosingBrace() bool {
	return p.function != nil && !p.function.Concise && p.offset == p.function.End-1
}

// statement returns the start and the text of the innermost statement at the place, or of a concise function's body.
func (p place) statement() (start int32, text string) {
	if p.outline == nil {
		return 0, ""
	}
	if f := p.function; f != nil && f.Concise {
		return f.Body, p.Text[f.Body:f.End]
	}
	after, _ := slices.BinarySearchFunc(p.Statements, p.offset+1, func(s jssyntax.Statement, at int32) int { return cmp.Compare(p.Tokens[s.First].Start, at) })
	for _, s := range slices.Backward(p.Statements[:after]) {
		start, end := p.Tokens[s.First].Start, p.Tokens[max(s.End-1, s.First)].End()
		if p.function != nil && start <= p.function.Body {
			break
		}
		if p.offset < end {
			return start, p.Text[start:end]
		}
	}
	return 0, ""
}

// startsWith reports whether the statement at the place starts with a keyword.
func (p place) startsWith(keyword string) bool {
	start, text := p.statement()
	return text != "" && p.WordAt(start) == keyword
}

// awaits reports whether the statement at the place can suspend its function.
func (p place) awaits() bool {
	start, text := p.statement()
	return text != "" && p.awaitsIn(p.function, start, start+int32(len(text)))
}

var awaitWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bawait\b`) })

// awaitsIn reports whether a function has an await of its own in a stretch of the text.
func (o *outline) awaitsIn(f *jssyntax.Function, start, end int32) bool {
	return (f == nil || f.Async) && slices.ContainsFunc(awaitWord().FindAllStringIndex(o.Text[start:end], -1), func(word []int) bool {
		return o.functionAround(start+int32(word[0])) == f
	})
}

// declared returns the names of a scope's variables.
func (o *outline) declared(scope int32) (names []string) {
	for _, binding := range o.Declared(scope) {
		names = append(names, o.Name(binding))
	}
	return names
}

type location struct {
	ScriptID string `json:"scriptId"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

func locationOf(at backend.Location) location {
	return location{at.ScriptID, at.At.Line, max(at.At.Column, 0)}
}

func (l location) plain() backend.Location {
	return backend.Location{ScriptID: l.ScriptID, At: backend.Position{Line: l.Line, Column: l.Column}}
}
