// Package loading changes a page's scripts on their way from the network, where the page cannot mind.
//
// Chrome holds a response above its HTTP cache, which keeps the server's text. What a
// service worker fetches or serves never comes by, so that can store nothing of ours.
package loading

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/backend/v8/intercept"
	"stepgate/adapter/internal/instrument"
)

const (
	// MaxBytes bounds a script that is changed. It travels twice, and a third longer.
	MaxBytes = 64 << 20
	// editTimeout bounds how long a script that has arrived is kept from its page.
	editTimeout = 30 * time.Second
)

// Editor decides what becomes of a page's scripts.
type Editor struct {
	// Wants is asked before a response is read. It runs on the reader.
	Wants func(url string) bool
	// Edit returns none for a script that is to stay as it is. Several calls may run at once.
	Edit func(context.Context, *Script) instrument.Edits
	// Refused is told of a script that stays as it is, although Edit has changed it or could not be asked.
	Refused func(url string, why error)
	// Spawn starts a goroutine.
	Spawn func(func())
}

// Watch offers an editor the scripts that a page or an iframe's target loads, and those of its workers.
// top is the id of the target's own frame. It does not wait.
func Watch(ctx context.Context, session *cdp.Session, top string, editor Editor) (inForce *cdp.Reply, stop func()) {
	return intercept.Add(session, intercept.Rule{
		// A worker's own script, and what that imports as a module, are of the type Other.
		Stage: intercept.AtResponse, Patterns: []intercept.Pattern{{Type: "Script"}, {Type: "Other"}},
		Handle: func(held *intercept.Request) {
			if !isScript(held) || !editor.Wants(held.Request.URL) {
				held.Next()
				return
			}
			editor.Spawn(func() {
				answered := false
				defer func() {
					if !answered {
						held.Next()
					}
				}()
				to := frame{session: session, id: held.FrameID, top: top, mayBeWorker: held.ResourceType == "Other"}
				answered = (&response{Request: held, frame: to}).edit(ctx, editor)
			})
		},
	})
}

func isScript(held *intercept.Request) bool {
	if held.ResponseStatusCode != http.StatusOK || held.Request.Headers["Service-Worker"] != "" {
		return false
	}
	kind := strings.ToLower(held.Header("Content-Type"))
	if strings.Contains(kind, "javascript") || strings.Contains(kind, "ecmascript") {
		return held.ResourceType == "Script" || held.ResourceType == "Other"
	}
	// A classic script may be of almost any type, but a module may be JSON, CSS or WebAssembly.
	return held.ResourceType == "Script" && held.Request.Headers["Origin"] == ""
}

// response is a script that is held.
type response struct {
	*intercept.Request
	frame frame
	body  []byte
}

var (
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MB", MaxBytes>>20)
	errEncoding = errors.New("it is not read as UTF-8")
)

const byteOrderMark = "\ufeff"

// edit reports whether it has answered the request.
func (r *response) edit(ctx context.Context, editor Editor) bool {
	url := r.Request.Request.URL
	if err := r.read(ctx); err != nil {
		editor.Refused(url, err)
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, editTimeout)
	defer cancel()
	whole := r.script()
	var edits instrument.Edits
	var edited []string
	for _, script := range whole.parts() {
		if more := editor.Edit(ctx, script); len(more) > 0 {
			edits, edited = append(edits, script.inResponse(more)...), append(edited, script.URL)
		}
	}
	if len(edits) == 0 {
		return false
	}
	err := r.mayChange(ctx, whole)
	if err == nil {
		err = r.Fulfill(r.ResponseStatusCode, r.ResponseStatusText, r.newHeaders(), []byte(edits.Apply(whole.Text))).Wait(ctx, nil)
	}
	if err != nil {
		for _, url := range edited {
			editor.Refused(url, err)
		}
	}
	return err == nil
}

func (r *response) read(ctx context.Context) (err error) {
	if size, _ := strconv.Atoi(r.Header("Content-Length")); size > MaxBytes {
		return errTooLarge
	}
	switch r.body, err = r.Body(ctx); {
	case len(r.body) > MaxBytes:
		return errTooLarge
	case !utf8.Valid(r.body):
		return errEncoding
	}
	return err
}

func (r *response) script() *Script {
	request := r.Request.Request
	script := newScript(request.URL, strings.TrimPrefix(string(r.body), byteOrderMark), &r.frame)
	// Only a module is sure to be fetched with CORS, unless it is a worker's own script.
	script.mayBeModule = request.Headers["Origin"] != "" || r.ResourceType == "Other"
	for _, name := range []string{"X-SourceMap", "SourceMap"} {
		if header := r.Header(name); header != "" {
			script.MapURL = header
		}
	}
	script.Redirected = r.RedirectedRequestID != ""
	return script
}

// mayChange returns why the page would refuse another text, or would not have read this one as we did.
func (r *response) mayChange(ctx context.Context, whole *Script) error {
	if r.Header("Unencoded-Digest")+r.Header("Signature") != "" {
		return errIntegrity
	}
	page, err := r.frame.describe(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("its page could not be asked whether it checks the script: %w", err)
	case page.pins(r.body):
		return errIntegrity
	case !slices.ContainsFunc(r.body, func(b byte) bool { return b >= utf8.RuneSelf }), bytes.HasPrefix(r.body, []byte(byteOrderMark)):
		return nil
	}
	_, parameters, _ := mime.ParseMediaType(r.Header("Content-Type"))
	if declared := parameters["charset"]; isUTF8(declared) || declared == "" && page.readsUTF8() || whole.Goal() == instrument.Module {
		return nil
	}
	return errEncoding
}

func isUTF8(label string) bool { return strings.EqualFold(strings.ReplaceAll(label, "-", ""), "utf8") }

// newHeaders keeps our text out of the page's memory cache, from which a later load would not come by.
func (r *response) newHeaders() []intercept.Header {
	// The cookies have been stored already.
	outdated := []string{"cache-control", "content-encoding", "content-length", "content-type", "etag", "last-modified", "set-cookie", "transfer-encoding"}
	headers := slices.DeleteFunc(slices.Clone(r.ResponseHeaders), func(header intercept.Header) bool {
		return slices.Contains(outdated, strings.ToLower(header.Name))
	})
	kind, _, _ := strings.Cut(r.Header("Content-Type"), ";")
	if kind == "" {
		kind = "text/plain"
	}
	return append(headers, intercept.Header{Name: "Content-Type", Value: kind + "; charset=utf-8"}, intercept.Header{Name: "Cache-Control", Value: "no-store"})
}
