package rewrite

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// Pass rewrites whole scripts of a launched program as they load. It needs no debugger.
type Pass struct {
	// Root and Skip say which texts are offered: see Offers. The debuggee applies them, with no round trip.
	Root string
	Skip []string
	// Global is the name by which rewritten code reaches the result of Runtime.
	Global string
	// Runtime is a JavaScript function expression, (require, send) => object. It is run once in
	// each thread, in its main realm, before the first rewritten text. The result becomes the global
	// named Global, which is not enumerable, there and in each vm context that gets a rewritten text.
	// require is Node's, and undefined in a page. send takes a string to Received.
	Runtime string
	// Rewrite returns the edits of one text. They may move columns, and never lines. With none, or
	// with an error, the text stays as it is. The thread waits for it, and several may do so at once.
	Rewrite func(context.Context, Loading) (instrument.Edits, error)
	// Refused, if set, is told of a text that stays as it is although Rewrite gave edits, as when they break its syntax.
	// It is also told of one that could not be offered, as while the program measures its own coverage.
	Refused func(url string, err error)
	// Received takes what one thread sends, in order. It runs on a connection's reader, and must not wait for a reply.
	Received func(Thread, string)
}

// Loading is a text that is about to be compiled. It is JavaScript, and every other tool has had its turn.
type Loading struct {
	Thread Thread
	// URL is the script's name as the program gave it: a path or a URL.
	URL  string
	Goal instrument.Goal
	Text string
	// In a page, MapURL is its map as a header or its own comment names that, and Start is where it begins in its document if it is written there.
	MapURL string
	Start  sourcemaps.Position
}

// Thread is one thread of JavaScript under a Pass.
type Thread struct {
	// ID is its number in the session, from 1. In a browser each document is a thread, and a Loading does not know its own.
	ID   int
	Side Side
	// PID is that of its process, or 0 in a browser.
	PID int
}

// Side says what kind of thread one is.
type Side string

// The sides. Server is the main thread of any Node process.
const (
	Server Side = "server"
	Worker Side = "worker"
	Page   Side = "page"
)

// Edits returns what Rewrite makes of a text, disguised. The new text needs disguise.Runtime in its realm.
func (p *Pass) Edits(ctx context.Context, loading Loading) instrument.Edits {
	edits, err := p.Rewrite(ctx, loading)
	if err != nil || len(edits) == 0 {
		return nil
	}
	if edits, err = disguise.Wrap(loading.Text, edits); err != nil && p.Refused != nil {
		p.Refused(loading.URL, err)
	}
	return edits
}

// Splices is Edits as JavaScript counts.
func (p *Pass) Splices(ctx context.Context, loading Loading) []Splice {
	splices, _ := NewText(loading.Text, loading.Goal).splices(p.Edits(ctx, loading))
	return splices
}

// Offers reports whether a text of that name is given to Rewrite: one that has none of the Skip
// substrings, and is under Root or is no absolute path at all, as webpack-internal:///./a.js.
// A file: URL must be given as its path. Both the name and Skip are compared with forward slashes.
func (p *Pass) Offers(name string) bool {
	slashed := filepath.ToSlash(name)
	if name == "" || slices.ContainsFunc(p.Skip, func(part string) bool { return strings.Contains(slashed, part) }) {
		return false
	}
	return !filepath.IsAbs(name) || strings.HasPrefix(slashed, strings.TrimSuffix(filepath.ToSlash(p.Root), "/")+"/")
}
