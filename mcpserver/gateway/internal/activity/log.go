// Package activity keeps the newest tool calls and security events, redacted,
// in memory and in the store.
package activity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/policy"
	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/store"
)

const (
	// kept is how many entries there are at most. Past it the oldest goes.
	kept = 500
	// foldWindow is how long refusals of one kind share an entry, so that a flood
	// of them does not push everything else out.
	foldWindow = 10 * time.Minute
	// saveDelay gathers calls into one write, so that none waits for the disk.
	saveDelay = 100 * time.Millisecond
)

// entries is a ring: an entry takes the key of the one that it pushes out.
const entries store.Table[owner.Entry] = "activity"

// Log is safe for concurrent use.
type Log struct {
	store   *store.Store
	changed func()
	failed  func(error)

	// saving keeps writes in order, and is taken before mu.
	saving  sync.Mutex
	mu      sync.Mutex
	entries []owner.Entry // oldest first
	unsaved map[uint64]owner.Entry
	timer   *time.Timer
}

// Open loads the log. It calls changed after each new entry, and failed when a write fails.
func Open(s *store.Store, changed func(), failed func(error)) (*Log, error) {
	l := &Log{store: s, changed: changed, failed: failed, unsaved: map[uint64]owner.Entry{}}
	err := s.View(func(tx *store.Tx) error {
		l.entries = entries.All(tx)
		return nil
	})
	slices.SortFunc(l.entries, func(a, b owner.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return l, err
}

// Add records an entry, which reaches the disk within saveDelay or at Save.
func (l *Log) Add(entry owner.Entry) {
	entry.Time = time.Now()
	entry.Event = Shorten(policy.RedactText(entry.Event), maxName)
	entry.Outcome = Shorten(entry.Outcome, maxName)
	entry.Detail = Shorten(policy.RedactText(entry.Detail), maxDetail)
	defer l.changed()
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier := l.foldInto(entry); earlier != nil {
		earlier.Repeats++
		entry = *earlier
	} else {
		entry.Seq = 1
		if len(l.entries) > 0 {
			entry.Seq += l.entries[len(l.entries)-1].Seq
		}
		l.entries = append(l.entries[max(0, len(l.entries)+1-kept):], entry)
	}
	l.unsaved[entry.Seq%kept] = entry
	if l.timer == nil {
		l.timer = time.AfterFunc(saveDelay, l.Save)
	}
}

func (l *Log) foldInto(entry owner.Entry) *owner.Entry {
	if entry.Kind != owner.KindSecurity || entry.Outcome == "ok" {
		return nil
	}
	for i := len(l.entries) - 1; i >= 0 && entry.Time.Sub(l.entries[i].Time) < foldWindow; i-- {
		if e := &l.entries[i]; e.Kind == entry.Kind && e.Event == entry.Event && e.Client == entry.Client && e.Outcome == entry.Outcome && e.Detail == entry.Detail {
			return e
		}
	}
	return nil
}

// Save returns once every entry so far is on disk.
func (l *Log) Save() {
	l.saving.Lock()
	defer l.saving.Unlock()
	l.mu.Lock()
	unsaved := l.unsaved
	l.unsaved = map[uint64]owner.Entry{}
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	l.mu.Unlock()
	if len(unsaved) == 0 {
		return
	}
	err := l.store.Update(func(tx *store.Tx) error {
		for slot, entry := range unsaved {
			entries.Put(tx, fmt.Sprint(slot), entry)
		}
		return nil
	})
	if err != nil {
		l.failed(err)
	}
}

// Search returns the entries that hold every word of query in any case, newest first.
func (l *Log) Search(query string) []owner.Entry {
	words := strings.Fields(strings.ToLower(query))
	l.mu.Lock()
	found := append([]owner.Entry{}, l.entries...)
	l.mu.Unlock()
	slices.Reverse(found)
	return slices.DeleteFunc(found, func(e owner.Entry) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			text := strings.Join([]string{e.Kind, e.Event, e.To, e.Client, e.ClientName, e.Outcome, e.Detail}, " ")
			return !strings.Contains(strings.ToLower(text), word)
		})
	})
}

// Export is Search without what could identify a person or a project: no
// arguments, paths or names, and a number in place of each client's id.
func (l *Log) Export(query string) []owner.Entry {
	found := l.Search(query)
	aliases := map[string]string{"": ""}
	for i := range found {
		e := &found[i]
		if _, known := aliases[e.Client]; !known {
			aliases[e.Client] = fmt.Sprintf("client-%d", len(aliases))
		}
		e.Client, e.ClientName, e.Detail = aliases[e.Client], "", ""
	}
	return found
}
