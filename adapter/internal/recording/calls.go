package recording

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"stepgate/adapter/internal/recording/format"
	"stepgate/sourcemaps"
)

// Whole returns the call of the author's function that a call is, or is a compiler's part of.
func (r *Recording) Whole(id CallID) CallID {
	for id != 0 && r.FunctionOf(id).Part && r.Call(id).Outer != 0 {
		id = r.Call(id).Outer
	}
	return id
}

// Caller returns the whole call that made a call.
func (r *Recording) Caller(id CallID) CallID { return r.Whole(r.Call(r.Whole(id)).Parent) }

// Children returns the calls that a call and its parts made, in order.
func (r *Recording) Children(id CallID) (children []CallID) {
	for child := r.Call(id).LastChild; child != 0; child = r.Call(child).Previous {
		if r.FunctionOf(child).Part {
			children = append(children, r.Children(child)...)
		} else {
			children = append(children, child)
		}
	}
	slices.Sort(children)
	return children
}

// LastCallBefore returns the last call to begin before a time, or 0.
func (r *Recording) LastCallBefore(at Time) CallID {
	return CallID(sort.Search(int(r.count), func(i int) bool { return r.Call(CallID(i+1)).Enter >= at }))
}

// Descends reports whether a call is another, or was caused by it.
func (r *Recording) Descends(id, from CallID) bool {
	for id > from {
		id = r.Call(id).Parent
	}
	return id == from && id != 0
}

// CalledFrom returns the moment in its parent at which a call began. Its Site is the call's where that can be told, and nil without a parent.
func (r *Recording) CalledFrom(id CallID) Moment {
	call, name := r.Call(id), r.FunctionOf(id).ShortName()
	m := Moment{r.Site(call.from), call.Parent, call.Enter}
	if m.Site == nil || call.Later {
		return m
	}
	// A statement's call sites are in the order in which they end.
	open := slices.DeleteFunc(slices.Clone(m.Site.Statement.Calls), func(site *Site) bool { return site.Number <= m.Site.Number })
	if i := slices.IndexFunc(open, func(site *Site) bool { return site.Key == name }); i >= 0 {
		m.Site = open[i]
	} else if len(open) > 0 {
		m.Site = open[0]
	}
	return m
}

// Outcome returns the event with which a call returned or threw, or nil. For a lowered async function, that is its last part's.
func (r *Recording) Outcome(id CallID) *Event {
	for child := r.Call(id).LastChild; child != 0; child = r.Call(child).Previous {
		if r.FunctionOf(child).Part && r.FunctionOf(id).Outer != nil {
			return r.Outcome(child)
		}
	}
	return r.Event(r.Call(id).Result)
}

// ShortName returns what a caller would write for the function: its name, or for a constructor its class's.
func (f *Function) ShortName() string {
	name := strings.TrimSuffix(f.Author.Name, ".constructor")
	return name[strings.LastIndexByte(name, '.')+1:]
}

// Label returns the function's name, or says what it is.
func (f *Function) Label() string {
	switch f = f.Author; {
	case f.Name != "":
		return f.Name
	case f.Outer == nil:
		return "(" + path.Base(f.File.Path) + ")"
	}
	return "(anonymous)"
}

// Named returns the innermost function that has a name, of this one and those around it. Without one, it is the outermost.
func (f *Function) Named() *Function {
	for f = f.Author; f.Name == "" && f.Outer != nil && f.Outer.Author.Outer != nil; {
		f = f.Outer.Author
	}
	return f
}

// Place returns the site as "src/cart.ts:11".
func (s *Site) Place() string { return fmt.Sprintf("%s:%d", s.File.Path, s.Line) }

// Line returns one line of the file, from 1, or "".
func (f *File) Line(number int32) string {
	f.once.Do(func() { f.lines = strings.Split(strings.TrimPrefix(f.Text, "\ufeff"), "\n") })
	if number < 1 || int(number) > len(f.lines) {
		return ""
	}
	return strings.TrimSuffix(f.lines[number-1], "\r")
}

// FindFile returns the recorded files that a user may mean by a name: the one with that path, or else all that end in it.
func (r *Recording) FindFile(name string) (found []*File) {
	name = strings.ReplaceAll(name, `\`, "/")
	relative := strings.TrimPrefix(path.Clean(name), cmp.Or(r.End.Root, ".")+"/")
	for _, matches := range []func(string) bool{
		func(file string) bool { return file == relative },
		func(file string) bool {
			return sourcemaps.HasSuffix(sourcemaps.Normalize(file), sourcemaps.Normalize(name))
		},
		func(file string) bool {
			// As a path of the machine to which a saved recording was copied.
			file, name := strings.ToLower(sourcemaps.Normalize(file)), strings.ToLower(sourcemaps.Normalize(name))
			return sourcemaps.HasSuffix(file, name) || sourcemaps.HasSuffix(name, file)
		},
	} {
		for _, file := range r.Files {
			if matches(file.Path) {
				found = append(found, file)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// Statements returns the sites whose events are the passes through a line: the first statement on it in each
// function, outermost first. Without such a statement, it is the one that reaches the line.
func (f *File) Statements(line int32) (found []*Site) {
	for _, starts := range []bool{true, false} {
		for _, site := range f.Sites {
			first := site.Statement
			if site.Line != line || starts && site.Kind != format.Step || first.Kind != format.Step && first.Kind != format.Again {
				continue
			}
			if !slices.ContainsFunc(found, func(other *Site) bool { return other.Function == first.Function }) {
				found = append(found, first)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// ThreadOf returns the thread in which a call ran, or nil for none.
func (r *Recording) ThreadOf(id CallID) *Thread {
	if id == 0 {
		return nil
	}
	return r.blocks[r.blockAt(r.Call(id).Enter)].thread
}
