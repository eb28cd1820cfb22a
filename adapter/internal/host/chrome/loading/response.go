package loading

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"stepgate/adapter/internal/backend/v8/intercept"
	"stepgate/adapter/internal/instrument"
)

const (
	// maxBytes bounds a response that is changed. It travels twice, and a third longer.
	maxBytes = 64 << 20
	// editTimeout bounds how long a response that has arrived is kept from its page.
	editTimeout = 30 * time.Second

	byteOrderMark = "\ufeff"
)

var (
	errTooLarge  = fmt.Errorf("it is larger than the limit of %d MB", maxBytes>>20)
	errEncoding  = errors.New("it is not read as UTF-8")
	errIntegrity = errors.New("the page checks its integrity")
)

// response is a script or a document that is held.
type response struct {
	*intercept.Request
	frame frame
	body  []byte
}

func (r *response) isDocument() bool { return r.ResourceType == typeDocument }

// startsWorker is true of a worker's own script. What that imports as a module is of the same type, but fetched with CORS.
func (r *response) startsWorker() bool { return r.ResourceType == typeOther && !usesCORS(r.Request) }

// edit reports whether it has answered the request.
func (r *response) edit(ctx context.Context, page Page, editor Editor) bool {
	if err := r.read(ctx); err != nil {
		editor.Refused(r.Request.Request.URL, err)
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, editTimeout)
	defer cancel()
	whole := r.script()
	parts := whole.evaluatedScripts
	if r.isDocument() {
		parts = whole.inlineScripts
	}
	var edits instrument.Edits
	var edited []string
	for _, script := range parts() {
		if more, err := script.inResponse(editor.Edit(ctx, script)); err != nil {
			editor.Refused(script.URL, err)
		} else if len(more) > 0 {
			edits, edited = append(edits, more...), append(edited, script.URL)
		}
	}
	if len(edits) == 0 {
		return false
	}
	err := r.answer(ctx, page, whole, edits.Apply(whole.Text))
	if err != nil {
		for _, url := range edited {
			editor.Refused(url, err)
		}
	}
	return err == nil
}

func (r *response) read(ctx context.Context) (err error) {
	if size, _ := strconv.Atoi(r.Header("Content-Length")); size > maxBytes {
		return errTooLarge
	}
	switch r.body, err = r.Body(ctx); {
	case len(r.body) > maxBytes:
		return errTooLarge
	case !utf8.Valid(r.body):
		return errEncoding
	}
	return err
}

func (r *response) script() *Script {
	script := newScript(r.Request.Request.URL, strings.TrimPrefix(string(r.body), byteOrderMark), &r.frame)
	if r.isDocument() {
		script.URL = r.Request.Request.URL
	}
	script.mayBeModule, script.Redirected = usesCORS(r.Request) || r.startsWorker(), r.RedirectedRequestID != ""
	for _, name := range []string{"X-SourceMap", "SourceMap"} {
		if header := r.Header(name); header != "" {
			script.MapURL = header
		}
	}
	return script
}

// answer gives the page another text, or returns why the page would mind that.
func (r *response) answer(ctx context.Context, page Page, whole *Script, text string) (err error) {
	switch {
	case r.Header("Unencoded-Digest")+r.Header("Signature") != "":
		err = errIntegrity
	case r.isDocument():
		err = r.mayChangeDocument(text)
	case !r.startsWorker():
		err = r.mayChangeScript(ctx, whole)
	}
	if err == nil && (r.isDocument() || r.startsWorker()) {
		err = page.KeepLocal(ctx, r.Request.Request.URL, r.isDocument() && r.FrameID == page.Frame)
	}
	if err != nil {
		return err
	}
	if r.isDocument() && r.hasMark() {
		text = byteOrderMark + text
	}
	return r.Fulfill(r.ResponseStatusCode, r.ResponseStatusText, r.newHeaders(), []byte(text)).Wait(ctx, nil)
}

func (r *response) hasMark() bool { return bytes.HasPrefix(r.body, []byte(byteOrderMark)) }

func (r *response) charset() string {
	_, parameters, _ := mime.ParseMediaType(r.Header("Content-Type"))
	return parameters["charset"]
}

func isUTF8(label string) bool { return strings.EqualFold(strings.ReplaceAll(label, "-", ""), "utf8") }

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf })
}

func (r *response) mayChangeScript(ctx context.Context, whole *Script) error {
	switch page, err := r.frame.describe(ctx); {
	case err != nil:
		return fmt.Errorf("its page could not be asked whether it checks the script: %w", err)
	case page.pins(r.body):
		return errIntegrity
	case isASCII(whole.Text), r.hasMark(), isUTF8(r.charset()), r.charset() == "" && page.readsUTF8(), whole.Goal() == instrument.Module:
		return nil
	}
	return errEncoding
}

func (r *response) mayChangeDocument(text string) error {
	switch {
	case regexp.MustCompile(`(?i)'sha(256|384|512)-`).MatchString(r.Header("Content-Security-Policy") + r.Header("Content-Security-Policy-Report-Only") + text):
		return errIntegrity
	case isASCII(text), r.hasMark(), isUTF8(r.charset()), r.charset() == "" && regexp.MustCompile(`(?i)<meta[^>]*charset\s*=\s*["']?utf-?8`).MatchString(text):
		return nil
	}
	return errEncoding
}

// newHeaders keeps a script of ours out of the page's memory cache, from which a later load would not come by.
func (r *response) newHeaders() []intercept.Header {
	without := func(headers []intercept.Header, names ...string) []intercept.Header {
		return slices.DeleteFunc(slices.Clone(headers), func(header intercept.Header) bool { return slices.Contains(names, strings.ToLower(header.Name)) })
	}
	// The cookies have been stored already.
	headers := without(r.ResponseHeaders, "content-encoding", "content-length", "etag", "last-modified", "set-cookie", "transfer-encoding")
	if r.isDocument() {
		return headers
	}
	kind, _, _ := strings.Cut(r.Header("Content-Type"), ";")
	return append(without(headers, "cache-control", "content-type"),
		intercept.Header{Name: "Content-Type", Value: cmp.Or(kind, "text/plain") + "; charset=utf-8"}, intercept.Header{Name: "Cache-Control", Value: "no-store"})
}
