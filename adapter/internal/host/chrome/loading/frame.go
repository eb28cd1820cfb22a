package loading

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

// frame is where one response goes. It belongs to that response's goroutine.
type frame struct {
	session *cdp.Session
	// id names a frame, or a worker whose own script this is. top names the session's own frame.
	id, top     string
	mayBeWorker bool
	// context is 0 until world has found it, which also sets isWorker.
	context  int
	isWorker bool
}

// world returns an execution context of ours in the frame, which the page cannot see or have changed.
// A worker has none before it has its script, so the top frame stands in.
func (f *frame) world(ctx context.Context) (int, error) {
	if f.context != 0 {
		return f.context, nil
	}
	var reply struct{ ExecutionContextID int }
	create := func(frameID string) error {
		return f.session.Call(ctx, "Page.createIsolatedWorld", cdp.Params{"frameId": frameID, "worldName": "stepgate-loading"}, &reply)
	}
	err := create(f.id)
	if _, refused := errors.AsType[*backend.Refusal](err); refused && f.mayBeWorker {
		err, f.isWorker = create(f.top), true
	}
	f.context = reply.ExecutionContextID
	return f.context, err
}

// document is what a frame says about the scripts that it loads.
type document struct {
	Charset string
	// Elements holds the markup of those that can load or check a script.
	Elements string
	// Parsing says that the browser may be fetching scripts for markup that is no element yet.
	Parsing bool
}

const describeDocument = `({
	charset: document.characterSet,
	elements: Array.from(document.querySelectorAll("[integrity],script[charset],script[type=importmap i]"), (one) => one.outerHTML).join(),
	parsing: document.readyState === "loading",
})` + backend.OwnScript

var errNoAnswer = errors.New("it gave no answer")

func (f *frame) describe(ctx context.Context) (document, error) {
	world, err := f.world(ctx)
	if f.isWorker {
		return document{Charset: "utf-8"}, nil
	}
	var reply struct{ Result struct{ Value document } }
	if err == nil {
		err = f.session.Call(ctx, "Runtime.evaluate", cdp.Params{"expression": describeDocument, "contextId": world, "returnByValue": true, "silent": true}, &reply)
	}
	page := reply.Result.Value
	if err != nil || page.Charset == "" {
		return page, cmp.Or(err, errNoAnswer)
	}
	if page.Parsing {
		var markup string
		markup, err = f.markupSoFar(ctx)
		page.Elements += markup
	}
	return page, err
}

type frameTree struct {
	Frame       struct{ ID, LoaderID, URL string }
	ChildFrames []frameTree
}

func (tree *frameTree) find(id string) *frameTree {
	for i := range tree.ChildFrames {
		if found := tree.ChildFrames[i].find(id); found != nil {
			return found
		}
	}
	if tree.Frame.ID != id {
		return nil
	}
	return tree
}

// markupSoFar returns as much of the frame's document as has arrived.
func (f *frame) markupSoFar(ctx context.Context) (string, error) {
	var frames struct{ FrameTree frameTree }
	err := f.session.Call(ctx, "Page.getFrameTree", nil, &frames)
	own := frames.FrameTree.find(f.id)
	if err != nil || own == nil {
		return "", cmp.Or(err, errNoAnswer)
	}
	// Chrome has one call for a document that is still arriving, and one for afterwards.
	var reply struct {
		BufferedData  []byte
		Body          string
		Base64Encoded bool
	}
	request := cdp.Params{"requestId": own.Frame.LoaderID}
	if f.session.Call(ctx, "Network.streamResourceContent", request, &reply) == nil && len(reply.BufferedData) > 0 {
		return string(reply.BufferedData), nil
	}
	if err = f.session.Call(ctx, "Network.getResponseBody", request, &reply); err == nil && (reply.Base64Encoded || reply.Body == "") {
		err = errNoAnswer
	}
	return reply.Body, err
}

// pins reports whether the document names a digest of a script. It looks for the longest run of
// letters and digits in each, since the other characters have several spellings in HTML and JSON.
func (d document) pins(body []byte) bool {
	short, middle, long := sha256.Sum256(body), sha512.Sum384(body), sha512.Sum512(body)
	return slices.ContainsFunc([][]byte{short[:], middle[:], long[:]}, func(digest []byte) bool {
		runs := strings.FieldsFunc(base64.StdEncoding.EncodeToString(digest), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
		return len(runs) == 0 || strings.Contains(d.Elements, slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) }))
	})
}

// readsUTF8 is about a classic script whose response names no encoding.
func (d document) readsUTF8() bool {
	declared := regexp.MustCompile(`(?i)<script[^>]*\scharset\s*=\s*["']?([\w-]+)`).FindAllStringSubmatch(d.Elements, -1)
	return isUTF8(d.Charset) && !slices.ContainsFunc(declared, func(match []string) bool { return !isUTF8(match[1]) })
}
