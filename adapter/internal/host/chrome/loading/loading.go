// Package loading changes a page's scripts on their way from the network, where the page cannot mind.
//
// Chrome holds a response above its HTTP cache, which keeps the server's text. What a
// service worker fetches or serves never comes by, so that can store nothing of ours.
package loading

import (
	"context"
	"net/http"
	"strings"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/backend/v8/intercept"
	"stepgate/adapter/internal/instrument"
)

// Chrome's types of resources. A worker's own script, and what that imports as a module, are of the type Other.
const (
	typeDocument = "Document"
	typeScript   = "Script"
	typeOther    = "Other"
)

// Page is a page, or an iframe in a process of its own.
type Page struct {
	Session *cdp.Session
	// Frame is the id of its own frame.
	Frame string
	// Spawn starts a goroutine.
	Spawn func(func())
	// KeepLocal is called before a document or a worker's own script is changed. Chrome then takes that to be from
	// the internet, and bars it from other local servers. An error says that this cannot be made up for.
	KeepLocal func(ctx context.Context, url string, isOwnFrame bool) error
}

// Editor decides what becomes of a page's scripts.
type Editor struct {
	// Inline also asks for those that are written in a document. Uncached asks for those in the page's memory cache.
	Inline, Uncached bool
	// Wants is asked before a response is read. It runs on the reader.
	Wants func() bool
	// Edit returns none for a script that is to stay as it is. Several calls may run at once.
	Edit func(context.Context, *Script) instrument.Edits
	// Refused is told of a script that stays as it is, although Edit has changed it or could not be asked.
	Refused func(url string, why error)
}

// Watch offers an editor the scripts that a page and its workers load. It does not wait.
func Watch(ctx context.Context, page Page, editor Editor) (inForce *cdp.Reply, stop func()) {
	patterns := []intercept.Pattern{{Type: typeScript}, {Type: typeOther}}
	if editor.Inline {
		patterns = append(patterns, intercept.Pattern{Type: typeDocument})
	}
	return intercept.Add(page.Session, intercept.Rule{Stage: intercept.AtResponse, Patterns: patterns, Uncached: editor.Uncached, Handle: func(held *intercept.Request) {
		if held.ResponseStatusCode != http.StatusOK || !editor.Wants() || !isScript(held) && (!editor.Inline || !isWholeDocument(held)) {
			held.Next()
			return
		}
		page.Spawn(func() {
			answered := false
			defer func() {
				if !answered {
					held.Next()
				}
			}()
			to := frame{session: page.Session, id: held.FrameID, top: page.Frame, mayBeWorker: held.ResourceType == typeOther}
			answered = (&response{Request: held, frame: to}).edit(ctx, page, editor)
		})
	}})
}

// usesCORS is true of every module but a worker's own script.
func usesCORS(held *intercept.Request) bool { return held.Request.Headers["Origin"] != "" }

func isScript(held *intercept.Request) bool {
	kind := strings.ToLower(held.Header("Content-Type"))
	if strings.Contains(kind, "javascript") || strings.Contains(kind, "ecmascript") {
		return held.ResourceType == typeScript || held.ResourceType == typeOther && held.Request.Headers["Service-Worker"] == ""
	}
	// A classic script may be of almost any type, but a module may be JSON, CSS or WebAssembly.
	return held.ResourceType == typeScript && !usesCORS(held)
}

// isWholeDocument is false for one that is streamed, which must not wait for its end.
func isWholeDocument(held *intercept.Request) bool {
	return held.ResourceType == typeDocument && strings.HasPrefix(strings.ToLower(held.Header("Content-Type")), "text/html") &&
		held.Header("Content-Length") != "" && held.Header("Content-Disposition") == ""
}
