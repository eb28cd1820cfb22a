package jssyntax

import "slices"

// Class is the body of a class.
type Class struct {
	Range
	Name    string
	Derived bool
	// Privates holds the offset of each #name that it declares.
	Privates []int32
}

// Contains reports whether offset lies in the range.
func (r Range) Contains(offset int32) bool { return r.Start <= offset && offset < r.End }

// ClassesAround returns the classes that hold offset, innermost first.
func (o *Outline) ClassesAround(offset int32) (around []*Class) {
	for i := range slices.Backward(o.Classes) {
		if o.Classes[i].Contains(offset) {
			around = append(around, &o.Classes[i])
		}
	}
	return around
}

// Receiver is code that has a this of its own: a function that is no arrow, a field's
// initializer or a static block. The zero Receiver is the top level.
type Receiver struct {
	Range
	Function *Function // nil unless it is one
}

// ReceiverAt returns the code whose this is meant at offset.
func (o *Outline) ReceiverAt(offset int32) (found Receiver) {
	for scope := o.ScopeAt(offset); scope > 0; scope = o.Scopes[scope].Parent {
		if i := o.Scopes[scope].Function; i != None && !o.Functions[i].Arrow {
			f := &o.Functions[i]
			found = Receiver{Range{f.Start, f.End}, f}
			break
		}
	}
	// An arrow that ends an initializer returns just past its end.
	for _, initializer := range o.Initializers {
		if initializer.Start > found.Start && initializer.Start <= offset && offset <= initializer.End {
			found = Receiver{Range: initializer}
		}
	}
	return found
}
