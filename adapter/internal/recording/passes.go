package recording

import (
	"iter"
	"slices"

	"stepgate/adapter/internal/recording/format"
)

// Between yields the events of some sites from one time up to another, or with backwards newest first.
// It reads only the blocks that hold them.
func (r *Recording) Between(sites []*Site, from, to Time, backwards bool) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		if len(sites) == 0 || from >= to {
			return
		}
		first, last := max(r.blockAt(from), 0), r.blockAt(to)
		wanted, holds := make([]bool, format.FirstSite+len(r.sites)), make([]bool, len(r.blocks))
		for _, site := range sites {
			wanted[site.Number] = true
			for i, _ := slices.BinarySearch(site.blocks, first); i < len(site.blocks) && site.blocks[i] <= last; i++ {
				holds[site.blocks[i]] = true
			}
		}
		var e Event
		for index := range span(int(first), int(last)+1, backwards) {
			if !holds[index] {
				continue
			}
			d := r.decode(int32(index))
			for i := range span(d.firstFrom(from), d.firstFrom(to), backwards) {
				if wanted[d.events[i].code] && !yield(r.fill(&e, d, i)) {
					return
				}
			}
		}
	}
}

// span yields the numbers from one up to another, or with backwards the highest first.
func span(from, to int, backwards bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := from; i < to; i++ {
			next := i
			if backwards {
				next = from + to - 1 - i
			}
			if !yield(next) {
				return
			}
		}
	}
}

// Reader returns a function that gives this, or the variable that a name means, at a moment.
func (r *Recording) Reader(m Moment) func(name string) Value {
	return func(name string) (value Value) {
		if name == "this" {
			value, _ = r.This(m)
		} else if v := m.Site.Lookup(name); v != nil {
			value, _ = r.Variable(v, m)
		}
		return value
	}
}

// Passes yields each event of some statements, in order, with a Reader of some names there.
// It keeps each variable's latest assignment, where a search for it at every pass could be long.
func (r *Recording) Passes(statements []*Site, names []string) iter.Seq2[*Event, func(string) Value] {
	return func(yield func(*Event, func(string) Value) bool) {
		variables, latest, watched := map[*Site]map[string]*Variable{}, map[*Variable]*Event{}, slices.Clone(statements)
		for _, site := range statements {
			variables[site] = map[string]*Variable{}
			for _, name := range names {
				if v := site.Lookup(name); v != nil {
					variables[site][name], latest[v], watched = v, new(Event), append(watched, v.Sites...)
				}
			}
		}
		var pass *Event
		read := func(name string) Value {
			v := variables[pass.Site][name]
			if v == nil {
				return r.Reader(pass.Moment())(name)
			}
			if i := slices.Index(pass.Site.Function.Params, v); i >= 0 && pass.Site.Kind == format.Enter {
				return pass.Value(format.EnterParams + i)
			}
			if e := latest[v]; e.Site != nil && !e.Thread.HasGap(e.At, pass.At) {
				if _, sure := r.sees(pass.Call, e); sure {
					return e.Value(0).When(pass.At)
				}
			}
			value, _ := r.Variable(v, pass.Moment())
			return value
		}
		for pass = range r.Between(watched, 0, Never, false) {
			if v := pass.Site.Variable; v != nil {
				*latest[v] = *pass
			} else if !yield(pass, read) {
				return
			}
		}
	}
}

// HandedOver returns the moment at which the parent of a Later call passed the function on by its name. Its Site is nil if it did not.
func (r *Recording) HandedOver(id CallID) Moment {
	call, function := r.Call(id), r.FunctionOf(id)
	parent := r.FunctionOf(call.Parent)
	if parent == nil {
		return Moment{}
	}
	var hands []*Site
	for _, site := range parent.File.Sites {
		if site.Function == parent && slices.ContainsFunc(site.Hands, func(index int32) bool { return site.script.functions[index] == function }) {
			hands = append(hands, site)
		}
	}
	for e := range r.Between(hands, r.Call(call.Parent).Enter, call.Enter, true) {
		if e.Call == call.Parent {
			return e.Moment()
		}
	}
	return Moment{}
}
