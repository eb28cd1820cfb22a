package rewrite

import (
	"context"
	"errors"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/disguise"
)

// Note is what the caller keeps about a rewritten text.
type Note interface {
	OriginalText() string
	// Edited is given the table of its edits, before its script can be announced.
	Edited(*disguise.Table)
}

// Planner chooses the sites of a text, given its draft.
type Planner func(draft backend.Script, original string) ([]Site, Note, error)

// Rewriter rewrites one thread's texts, and knows their scripts when they come. It is safe for concurrent use.
type Rewriter struct {
	mu sync.Mutex
	// drafts takes the scripts that are announced while a text is held. It is nil at other times.
	drafts *[]backend.Script
	// expected holds the note on the latest rewriting of each text.
	expected map[textKey]Note
}

type textKey struct {
	url    string
	length int
}

var errNoDraft = errors.New("the runtime did not announce the draft")

// Rewrite puts all the planned sites into a held text, or none. It returns the script's URL if it has changed the text.
func (r *Rewriter) Rewrite(ctx context.Context, held Held, global string, plan Planner) (url string, err error) {
	original, err := held.Text(ctx)
	if err != nil || original == "" {
		return "", err
	}
	text := NewText(original, held.Goal())
	blanks, err := text.ForDraft()
	if err != nil {
		return "", err
	}
	drafts, err := r.drafting(func() error { return held.Draft(ctx, blanks) })
	if err != nil || len(drafts) != 1 {
		return "", errors.Join(err, errNoDraft)
	}
	draft := drafts[0]
	draft.Module = text.IsModule()
	sites, note, err := plan(draft, original)
	if err != nil || len(sites) == 0 {
		return "", err
	}
	splices, length, err := text.With(global, sites, note)
	if err == nil {
		_, err = r.drafting(func() error { return held.Replace(ctx, splices) })
	}
	if err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.expected == nil {
		r.expected = map[textKey]Note{}
	}
	r.expected[textKey{draft.URL, length}] = note
	return draft.URL, nil
}

// drafting returns the scripts that are announced during a call, and keeps them from everything else.
func (r *Rewriter) drafting(call func() error) ([]backend.Script, error) {
	divert := func(to *[]backend.Script) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.drafts = to
	}
	var drafts []backend.Script
	divert(&drafts)
	err := call()
	divert(nil)
	return drafts, err
}

// Recognise takes one of the program's scripts if it is a draft, and else returns its note, or nil.
func (r *Rewriter) Recognise(announced *backend.Script) (_ Note, isDraft bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.drafts != nil {
		*r.drafts = append(*r.drafts, *announced)
		return nil, true
	}
	return r.expected[textKey{announced.URL, announced.Length}], false
}
