package chrome

// Remote reports whether the browser runs on another machine, and so has other files.
func (b *Browser) Remote() bool { return b.remote }
