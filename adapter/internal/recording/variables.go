package recording

import (
	"cmp"
	"slices"

	"stepgate/adapter/internal/recording/format"
)

// Moment is a point in one call: just before the time At, at a site.
type Moment struct {
	Site *Site
	Call CallID
	At   Time
}

// Moment returns the one at which a site's event happened.
func (e *Event) Moment() Moment { return Moment{e.Site, e.Call, e.At} }

// Owner returns the call of a function that is a call itself, or whose variables it sees. It is 0 if there is none.
func (r *Recording) Owner(call CallID, of *Function) CallID {
	for call != 0 && r.FunctionOf(call) != of {
		call = r.Call(call).Outer
	}
	return call
}

// sees reports whether an event that assigns to a variable may do so to the one that a call sees, and whether that is sure.
// Each turn of a loop has its own variables, and no event says which turn made a closure.
func (r *Recording) sees(call CallID, e *Event) (may, sure bool) {
	v := e.Site.Variable
	switch {
	case e.Call == call:
		return true, !v.Unfollowed
	case e.Site.Kind == format.Captured, r.Owner(e.Call, v.Function) != r.Owner(call, v.Function), v.Repeated && e.Site.startsTurn():
		return false, false
	case v.Repeated:
		return true, !v.Unfollowed && r.Call(e.Call).Outer == call && r.isCalledWhereMade(e.Call)
	}
	return true, !v.Unfollowed
}

// isCalledWhereMade reports whether a call ran within the statement that holds its function, as the callback of a forEach does.
func (r *Recording) isCalledWhereMade(id CallID) bool {
	call, from := r.Call(id), r.CalledFrom(id).Site
	return from != nil && call.Parent == call.Outer && !call.Later && !r.FunctionOf(id).Async && from.Statement.Number < call.enter && call.enter < from.Number
}

// startsTurn reports whether a site is the declaration of a Repeated variable, or its update in the loop's head.
func (s *Site) startsTurn() bool {
	v := s.Variable
	first := slices.IndexFunc(v.Sites, func(other *Site) bool { return other.Function == v.Function })
	return s.Function == v.Function && (s.Statement == v.Sites[first].Statement || s.Statement.Kind == format.Again)
}

// Variable returns a variable's value at a moment, and the event that gave it that: an assignment, or a call's Enter.
// Without such an event the value is unknown.
func (r *Recording) Variable(v *Variable, m Moment) (Value, *Event) {
	owner := r.Owner(m.Call, v.Function)
	entered := r.Call(owner).Enter
	var value Value
	sure := !v.Unfollowed
	e := r.Last(v.Sites, entered, m.At, func(e *Event) bool {
		may, surely := r.sees(m.Call, e)
		sure = sure && (surely || !may)
		return may
	})
	if e != nil {
		value = e.Value(0)
	} else if i := slices.Index(v.Function.Params, v); i >= 0 && owner != 0 {
		if e = r.Event(entered); e != nil {
			value = e.Value(format.EnterParams + i)
		}
	}
	if e == nil || !sure || (v.Reassigned || v.Repeated) && e.Thread.HasGap(e.At, m.At) {
		return Value{}, nil
	}
	return value.When(m.At), e
}

// This returns this at a moment, and the Enter event that has it. A derived class's constructor has it once it has ended.
func (r *Recording) This(m Moment) (Value, *Event) {
	call := m.Call
	for call != 0 && (r.FunctionOf(call).Arrow || r.FunctionOf(call).Part) {
		call = r.Call(call).Outer
	}
	e := r.Event(r.Call(call).Enter)
	if e == nil {
		return Value{}, nil
	}
	value := e.Value(format.EnterThis)
	if result := r.Event(r.Call(call).Result); value.Kind == format.Undefined && result != nil && result.Site != nil && result.Site.ReturnsThis() {
		value = result.Value(0)
	}
	return value.When(m.At), e
}

// ReturnsThis reports whether the site returns this and nothing else, as the end of a constructor does.
func (s *Site) ReturnsThis() bool {
	return s.Kind == format.Return && s.Copy && len(s.From) == 1 && s.From[0].Kind == format.OfThis && len(s.From[0].Path) == 0
}

// Scopes returns the author's variables that can be read at a site: first those of its function, then those of each around it.
// One that another hides, or that is never assigned, is left out.
func (s *Site) Scopes() (scopes [][]*Variable) {
	taken := map[string]bool{}
	var level []*Variable
	for f := s.Function; f != nil; f = f.Outer {
		own := slices.DeleteFunc(slices.Clone(f.Variables), func(v *Variable) bool {
			return v.Hidden || s.At < v.From || s.At > v.To || v.Argument == 0 && len(v.Sites) == 0
		})
		// The innermost of one name wins.
		for _, v := range slices.SortedStableFunc(slices.Values(own), func(a, b *Variable) int { return cmp.Compare(b.From, a.From) }) {
			early := f == s.Function && v.Argument == 0 && !v.Reassigned && v.Sites[0].At >= s.At
			if early || taken[v.Name] {
				own = slices.DeleteFunc(own, func(other *Variable) bool { return other == v })
			}
			taken[v.Name] = true
		}
		if level = append(own, level...); !f.Part {
			scopes, level = append(scopes, level), nil
		}
	}
	return scopes
}

// Lookup returns the variable that a name means at a site, or nil.
func (s *Site) Lookup(name string) *Variable {
	for _, scope := range s.Scopes() {
		for _, v := range scope {
			if v.Name == name {
				return v
			}
		}
	}
	return nil
}
