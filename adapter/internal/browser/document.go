package browser

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

//go:embed scripts/*.js
var scriptFiles embed.FS

// pageScript declares the functions that a document calls by name.
var pageScript = sync.OnceValue(func() string {
	var all strings.Builder
	names, _ := fs.Glob(scriptFiles, "scripts/*.js")
	for _, name := range names {
		source, _ := scriptFiles.ReadFile(name)
		all.Write(source)
	}
	return all.String() + backend.OwnScript
})

// frame is CDP's Page.Frame.
type frame struct{ ID, ParentID, LoaderID, URL, URLFragment string }

type frameTree struct {
	Frame       frame
	ChildFrames []frameTree
}

// frames lists the frames in the page's process, the main one first.
func (p *Page) frames(ctx context.Context) ([]frame, error) {
	var reply struct{ FrameTree frameTree }
	if err := p.call(ctx, "Page.getFrameTree", nil, &reply); err != nil {
		return nil, err
	}
	var frames []frame
	for queue := []frameTree{reply.FrameTree}; len(queue) > 0; queue = append(queue[1:], queue[0].ChildFrames...) {
		frames = append(frames, queue[0].Frame)
	}
	return frames, nil
}

// world is an isolated world that holds pageScript.
type world struct {
	loaderID  string
	contextID int
}

// document is one frame's document, as one operation sees it. It is not safe
// for concurrent use, and must be closed to release the objects it has made.
type document struct {
	page      *Page
	frame     frame
	contextID int
	group     string
}

var lastObjectGroup atomic.Int64

func (p *Page) open(ctx context.Context, f frame) (*document, error) {
	d := &document{page: p, frame: f, group: fmt.Sprintf("stepgate-page-%d", lastObjectGroup.Add(1))}
	p.pages.mu.Lock()
	known, ok := p.worlds[f.ID]
	p.pages.mu.Unlock()
	if ok && known.loaderID == f.LoaderID {
		d.contextID = known.contextID
		return d, nil
	}
	var created struct{ ExecutionContextID int }
	if err := p.call(ctx, "Page.createIsolatedWorld", cdp.Params{"frameId": f.ID, "worldName": "stepgate"}, &created); err != nil {
		return nil, err
	}
	d.contextID = created.ExecutionContextID
	install := cdp.Params{"expression": pageScript(), "contextId": d.contextID, "silent": true, "disableBreaks": true}
	if err := p.call(ctx, "Runtime.evaluate", install, nil); err != nil {
		return nil, err
	}
	p.pages.mu.Lock()
	p.worlds[f.ID] = world{loaderID: f.LoaderID, contextID: d.contextID}
	p.pages.mu.Unlock()
	return d, nil
}

func (p *Page) openMain(ctx context.Context) (*document, error) {
	frames, err := p.frames(ctx)
	if err != nil {
		return nil, err
	}
	return p.open(ctx, frames[0])
}

type pageFacts struct {
	Title      string
	Hidden     bool
	PixelRatio float64
}

func (p *Page) facts(ctx context.Context) (pageFacts, error) {
	return afresh(ctx, func() (facts pageFacts, err error) {
		d, err := p.openMain(ctx)
		if err == nil {
			err = d.value(ctx, &facts, "pageFacts")
		}
		return facts, err
	})
}

// show brings a hidden tab to the front. Chrome draws no frames for one, and
// mouse moves and screenshots wait for the next frame.
func (p *Page) show(ctx context.Context) (pageFacts, error) {
	facts, err := p.facts(ctx)
	if err != nil || !facts.Hidden || p.target.Type == "iframe" {
		return facts, err
	}
	return facts, p.Session().Call(ctx, "Page.bringToFront", nil, nil)
}

func (d *document) close() {
	d.page.Session().Send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": d.group})
}

// object is the id of a JavaScript object in a document.
type object string

type remoteObject struct {
	ObjectID    object
	Value       json.RawMessage
	Description string
}

// invoke calls a function of pageScript. Arguments travel as values or
// objects, never as code. Only a deed lets the page's handlers pause on an
// exception, and waits while they show a dialog.
func (d *document) invoke(ctx context.Context, function string, byValue, deed bool, args []any) (remoteObject, error) {
	arguments := make([]cdp.Params, len(args))
	for i, arg := range args {
		if id, ok := arg.(object); ok {
			arguments[i] = cdp.Params{"objectId": id}
		} else {
			arguments[i] = cdp.Params{"value": arg}
		}
	}
	var reply struct {
		Result           remoteObject
		ExceptionDetails *struct{ Exception remoteObject }
	}
	err := d.page.answer(ctx, d.page.Session().Send("Runtime.callFunctionOn", cdp.Params{
		// V8 wraps the declaration in parentheses, which must not land in the comment.
		"functionDeclaration": function + backend.OwnScript + "\n",
		"executionContextId":  d.contextID, "objectGroup": d.group, "arguments": arguments,
		"returnByValue": byValue, "silent": !deed, "userGesture": deed,
	}), &reply, deed)
	if err == nil && reply.ExceptionDetails != nil {
		err = thrown(reply.ExceptionDetails.Exception.Description)
	}
	if isStale(err) {
		d.page.pages.mu.Lock()
		delete(d.page.worlds, d.frame.ID)
		d.page.pages.mu.Unlock()
	}
	return reply.Result, err
}

// value calls a function that runs none of the page's code, and decodes what it returns.
func (d *document) value(ctx context.Context, result any, function string, args ...any) error {
	returned, err := d.invoke(ctx, function, true, false, args)
	return decodeValue(returned, err, result)
}

// object is like value, for a function that returns an element or a list of them.
func (d *document) object(ctx context.Context, function string, args ...any) (object, error) {
	returned, err := d.invoke(ctx, function, false, false, args)
	return returned.ObjectID, err
}

// perform calls a function that fires the page's handlers. V8 would skip their
// breakpoints during a pause, so it waits until the page runs.
func (d *document) perform(ctx context.Context, result any, function string, args ...any) error {
	if err := d.page.running(ctx); err != nil {
		return err
	}
	returned, err := d.invoke(ctx, function, true, true, args)
	return decodeValue(returned, err, result)
}

func decodeValue(returned remoteObject, err error, result any) error {
	if err != nil || result == nil || returned.Value == nil {
		return err
	}
	return json.Unmarshal(returned.Value, result)
}

// items lists the objects in an array.
func (d *document) items(ctx context.Context, array object) ([]object, error) {
	var reply struct {
		Result []struct {
			Enumerable bool
			Value      remoteObject
		}
	}
	err := d.page.call(ctx, "Runtime.getProperties", cdp.Params{"objectId": array, "ownProperties": true}, &reply)
	var items []object
	for _, property := range reply.Result {
		if property.Enumerable {
			items = append(items, property.Value.ObjectID)
		}
	}
	return items, err
}

// errStale means that a document went away in the middle of an operation.
var errStale = errors.New("the document has gone")

// thrown converts the description of an exception in pageScript.
func thrown(description string) error {
	message, _, _ := strings.Cut(description, "\n    at ")
	if refusal, ok := strings.CutPrefix(message, "Error: "); ok {
		code, reason, _ := strings.Cut(refusal, ": ")
		return &protocol.Error{Code: protocol.Code(code), Message: reason}
	}
	if strings.HasPrefix(message, "ReferenceError") {
		// A new process has given our context's id to a world without pageScript.
		return errStale
	}
	return protocol.Errorf(protocol.CodeRuntime, "the page could not be read: %s", message)
}

func isStale(err error) bool {
	var refused *backend.Refusal
	if !errors.As(err, &refused) {
		return errors.Is(err, errStale)
	}
	for _, sign := range []string{
		"Cannot find context", "Could not find object", "context was destroyed", "navigated or closed", "same JavaScript world",
		"No frame", "rame with the given", "No node", "does not belong to the document", "Not attached to an active page",
	} {
		if strings.Contains(refused.Message, sign) {
			return true
		}
	}
	return false
}

// staleAttempts is how often an operation starts afresh on a page that keeps navigating.
const staleAttempts = 4

// afresh runs an operation again if its document is replaced under it.
func afresh[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := operation()
		if !isStale(err) || attempt == staleAttempts || rest(ctx, retryInterval) != nil {
			return result, err
		}
	}
}
