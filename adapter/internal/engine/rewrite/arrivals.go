package rewrite

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// Arriving is a text on its way to a page or a Worker. The thread that drafts it goes on running meanwhile.
type Arriving struct {
	// URL and MapURL are those under which the runtime will announce it, and Document is the frame that loads it.
	URL, MapURL, Document string
	Text                  string
	// Suffix is what the caller will append, if there are edits.
	Suffix string
	// Goal may take as long as reading the text. A Classic text may still be run as a module.
	Goal func() instrument.Goal
	// Compile has the runtime compile a classic script, which never runs and is not announced. With keep it returns the script's id.
	Compile func(ctx context.Context, text string, keep bool) (id string, err error)
}

// SourceURLIn returns the name that a text gives itself in a comment, or "".
func SourceURLIn(text string) string {
	const comment = "\n//# sourceURL="
	at := strings.LastIndex(text, comment)
	if at < 0 {
		return ""
	}
	name, _, _ := strings.Cut(text[at+len(comment):], "\n")
	if name = strings.TrimSpace(name); strings.ContainsAny(name, " \t\"'`") {
		return ""
	}
	return name
}

// Script describes the text as the runtime would, but without an id.
func (a Arriving) Script() backend.Script {
	starts := lineStarts(a.Text)
	last := len(starts) - 1
	return backend.Script{
		URL: a.URL, MapURL: a.MapURL, Document: a.Document, Length: units(a.Text),
		End: sourcemaps.Position{Line: last, Column: units(a.Text[starts[last]:])},
	}
}

// Arrivals rewrites the texts of a browser, and knows their scripts in whichever thread they come. It is safe for concurrent use.
type Arrivals struct {
	mu sync.Mutex
	// byHash and byURL hold the same entries, the latter oldest first.
	byHash map[string]*arrival
	byURL  map[string][]*arrival
}

type arrival struct {
	hash      string
	note      Note
	announced bool
}

// keptArrivals is how many rewritings of one URL are remembered once they have run. A page
// that comes back from the browser's cache announces its scripts again, and that holds six.
const keptArrivals = 8

// Rewrite returns the edits that put all the planned sites into a text, or none.
func (a *Arrivals) Rewrite(ctx context.Context, arriving Arriving, global string, plan Planner) (instrument.Edits, error) {
	text := NewText(arriving.Text, arriving.Goal())
	blanks, err := text.ForDraft()
	if err != nil {
		return nil, err
	}
	draft := arriving.Script()
	draft.Module = text.IsModule()
	if draft.ID, err = arriving.Compile(ctx, text.edits(blanks).Apply(arriving.Text), true); err != nil {
		return nil, err
	}
	sites, note, err := plan(draft, arriving.Text)
	if err != nil || len(sites) == 0 {
		return nil, err
	}
	splices, _, err := text.With(global, sites, note)
	if err != nil {
		return nil, err
	}
	edits := text.edits(splices)
	rewritten := edits.Apply(arriving.Text)
	if err := arriving.check(ctx, rewritten, text.edits(blanks)); err != nil {
		return nil, err
	}
	a.expect(arriving.URL, rewritten+arriving.Suffix, note)
	return edits, nil
}

// check fails unless the new text compiles wherever the original does. Either may turn out to be strict code.
func (a Arriving) check(ctx context.Context, rewritten string, blanks instrument.Edits) error {
	compile := func(prefix, text string) error {
		if strings.HasPrefix(text, "#!") {
			text = "//" + text
		}
		_, err := a.Compile(ctx, prefix+text, false)
		return err
	}
	if a.Goal() == instrument.Module {
		module, err := instrument.ReadRewritten(rewritten)
		if err != nil {
			return err
		}
		rewritten = module.AsFunctionBody().Apply(rewritten)
	}
	const strict = `"use strict";`
	if err := compile(strict, rewritten); err == nil || compile(strict, blanks.Apply(a.Text)) == nil {
		return err
	}
	return compile("", rewritten)
}

// edits is the inverse of splices.
func (t *Text) edits(splices []Splice) (edits instrument.Edits) {
	offset, at := 0, 0
	for _, splice := range splices {
		offset, at = t.advance(offset, splice.At-at), splice.At
		edits = append(edits, instrument.Edit{At: offset, Removed: t.advance(offset, splice.Removed) - offset, Text: splice.Text})
	}
	return edits
}

func (a *Arrivals) expect(url, rewritten string, note Note) {
	sum := sha256.Sum256([]byte(rewritten))
	added := &arrival{hash: hex.EncodeToString(sum[:]), note: note}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byHash == nil {
		a.byHash, a.byURL = map[string]*arrival{}, map[string][]*arrival{}
	}
	earlier := a.byURL[url]
	if at := slices.IndexFunc(earlier, func(one *arrival) bool { return one.announced }); at >= 0 && len(earlier) >= keptArrivals {
		delete(a.byHash, earlier[at].hash)
		earlier = slices.Delete(earlier, at, at+1)
	}
	a.byHash[added.hash], a.byURL[url] = added, append(earlier, added)
}

// Recognise returns the note on a script that was rewritten, or nil.
func (a *Arrivals) Recognise(announced *backend.Script) Note {
	a.mu.Lock()
	defer a.mu.Unlock()
	known := a.byHash[announced.Hash]
	if known == nil {
		return nil
	}
	known.announced = true
	return known.note
}
