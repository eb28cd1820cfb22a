package names

// AuthorName returns what the author called the variable that is declared at a place.
// It reports false for a variable that a compiler added.
func (x *Index) AuthorName(declared Position) (string, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	use, ok := x.code.UseAt(x.lines.offset(declared))
	if !ok || use.Binding == none {
		return "", false
	}
	if x.m == nil {
		return x.code.Name(use.Binding), true
	}
	name := x.originOf(use.Binding).name
	return name, name != ""
}
