// Package capture makes a recording: it rewrites a program's scripts as they load, holds the
// recorder that runs in the program, and writes what that reports to a file.
package capture

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/weave"
	"stepgate/sourcemaps"
)

//go:embed runtime/*.js
var runtimeFiles embed.FS

// Runtime is the recorder, as rewrite.Pass takes it.
var Runtime = sync.OnceValue(func() string {
	var text strings.Builder
	names, _ := fs.Glob(runtimeFiles, "runtime/*.js")
	for _, name := range names {
		part, _ := runtimeFiles.ReadFile(name)
		text.Write(part)
	}
	return "(function(){'use strict';" + text.String() + "\nreturn makeRecorder})()"
})

// Recorder is safe for concurrent use.
type Recorder struct {
	selection Selection
	// global names the recorder in the program. A page may still have that of an earlier recording.
	global string

	// weaving is held while a script is rewritten, since its sites are numbered after the last one's.
	weaving  sync.Mutex
	woven    map[[sha256.Size]byte]instrument.Edits
	nextSite int32

	mu     sync.Mutex
	writer *writer
	// threads is keyed by a session's number, a thread's in it, and the name that a realm gave itself.
	threads map[string]int
	active  time.Time
}

// New starts a recording in out. Past maxEvents, functions that are called very often are thinned.
func New(out io.Writer, selection Selection, maxEvents int) *Recorder {
	return &Recorder{
		selection: selection, global: "__stepgate" + rand.Text()[:6], woven: map[[sha256.Size]byte]instrument.Edits{}, nextSite: format.FirstSite,
		writer: newWriter(out, maxEvents), threads: map[string]int{},
	}
}

// Pass returns the pass for one session. scriptsOf gives the scripts of one of its threads, or nil once that has gone.
func (r *Recorder) Pass(scriptsOf func(thread int) *scripts.Set) *rewrite.Pass {
	pass := &rewrite.Pass{Root: r.selection.Top, Skip: r.selection.skipped(), Global: r.global, Runtime: Runtime(), Refused: r.miss}
	pass.Rewrite = func(ctx context.Context, loading rewrite.Loading) (instrument.Edits, error) {
		set := scriptsOf(loading.Thread.ID)
		if set == nil {
			return nil, nil
		}
		edits, err := r.rewrite(ctx, set, loading)
		if err != nil {
			r.miss(loading.URL, err)
		}
		return edits, err
	}
	pass.Received = func(thread rewrite.Thread, batch string) { r.receive(fmt.Sprintf("%p", pass), thread, batch) }
	return pass
}

type original string

func (o original) OriginalText() string { return string(o) }

// maxScript bounds the texts that are rewritten, in bytes.
const maxScript = 20 << 20

func (r *Recorder) rewrite(ctx context.Context, set *scripts.Set, loading rewrite.Loading) (instrument.Edits, error) {
	r.weaving.Lock()
	defer r.weaving.Unlock()
	key := sha256.Sum256(fmt.Appendf(nil, "%d %v %s %s", loading.Goal, loading.Start, loading.URL, loading.Text))
	if edits, known := r.woven[key]; known {
		return edits, nil
	}
	script := set.Draft(backend.Script{
		URL: scripts.FileURL(loading.URL), MapURL: cmp.Or(loading.MapURL, sourcemaps.MapURLIn([]byte(loading.Text))), Start: loading.Start, Module: loading.Goal == instrument.Module,
		Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(loading.Text))), Length: disguise.Units(loading.Text),
	}, original(loading.Text))
	sources := script.Sources(ctx)
	file := func(index int) (format.File, bool) {
		if index < 0 {
			return r.selection.file(script.Self())
		}
		return r.selection.file(sources[index])
	}
	wanted := false
	for index := min(len(sources)-1, 0); index < len(sources) && !wanted; index++ {
		_, wanted = file(index)
	}
	if r.woven[key] = nil; !wanted {
		return nil, nil
	}
	if len(loading.Text) > maxScript {
		return nil, fmt.Errorf("it is larger than %d MB", maxScript>>20)
	}
	index := script.Names(ctx)
	if index == nil {
		return nil, cmp.Or(ctx.Err(), instrument.ErrUnreadable)
	}
	edits, described, err := weave.Weave(weave.Input{Text: loading.Text, Goal: loading.Goal, Names: index, File: file, Global: r.global, First: r.nextSite, Start: loading.Start})
	if described == nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writer.script(described)
	r.woven[key], r.nextSite, r.active = edits, r.nextSite+int32(len(described.Sites)), time.Now()
	return edits, nil
}

// miss notes a script that runs unrecorded.
func (r *Recorder) miss(url string, why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writer.noteGap(fmt.Sprintf("all of %s: %v", r.selection.display(sourcemaps.Resolve("", url)), why))
}

func (r *Recorder) receive(session string, thread rewrite.Thread, batch string) {
	realm, encoded, _ := strings.Cut(batch, ":")
	events, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := fmt.Sprintf("%s %d %s", session, thread.ID, realm)
	number, known := r.threads[key]
	if !known {
		number = len(r.threads)
		r.threads[key] = number
		r.writer.json(format.ThreadBlock, format.Thread{Side: string(thread.Side), PID: thread.PID})
	}
	r.writer.events(number, events)
	r.active = time.Now()
}

// State returns the number of events so far, and when the program last reported.
func (r *Recorder) State() (events int, active time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.writer.received, r.active
}

// Finish writes the rest, and returns the file's size. Its error says why the recording ended before the program did.
func (r *Recorder) Finish(end format.End) (size int64, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	end.Root = filepath.ToSlash(r.selection.Root)
	return r.writer.finish(end)
}
