package jsc

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
)

// The runtime has no halt before a new script. Two things stand in for it.
//
// A pause that is asked for before the start comes when all static imports are announced, and none has run.
//
// A script that is loaded later meets a ladder: breakpoints by URL, its rungs, which the runtime moves down
// to the next place where it can stop. One at the very start is enough, unless the text starts with a function
// or a class, into which it slides. A rung at the end of that one's last line passes over any further
// functions to the first statement, so a tall ladder has a rung at the end of every line.
// Rungs take up places and would halt again, so a ladder is replaced by one that leaves out each script that it has met.

const (
	// tallRungs is the length in lines of a leading function or class that a tall ladder gets past.
	tallRungs = 100
	// maxHeldFiles is how many of the project's files may be loaded before a later one is held only by its name.
	// Each hold sends the list of all of them.
	maxHeldFiles = 200

	holdID    backend.BreakpointID = "hold"
	pastLine                       = 1 << 20
	inPackage                      = `.*[/\\]node_modules[/\\]`
	isPath                         = `(?=/|[A-Za-z]:)`
)

type holds struct {
	on bool
	// words name the files that a point is in.
	words []string
	// main is a script that is to get a hold of its own, or "".
	main string
	// released is set by Run, and starting from then until the pause at the start.
	released, starting bool
	// files has the URLs of the program's scripts, and stale says that the ladders may be out of date.
	files []string
	stale bool
	// short and tall are the patterns of the ladders in force, or "".
	short, tall string
}

func (h *holds) loaded(c *script) {
	if !c.internal && c.url != "" {
		h.files, h.stale = append(h.files, c.url), true
	}
}

// patterns returns what the ladders should match.
func (h *holds) patterns() (short, tall string) {
	if !h.on {
		return "", ""
	}
	var quoted []string
	for _, word := range h.words {
		if word != "" {
			quoted = append(quoted, regexp.QuoteMeta(word))
		}
	}
	var own, named, ownNamed []string
	for _, url := range h.files {
		isOwn, isNamed := !strings.Contains(strings.ReplaceAll(url, `\`, "/"), "/node_modules/"), h.names(url)
		if url = regexp.QuoteMeta(url); isOwn && isNamed {
			ownNamed = append(ownNamed, url)
		} else if isOwn {
			own = append(own, url)
		} else if isNamed {
			named = append(named, url)
		}
	}
	except := func(urls ...[]string) string {
		return "^" + isPath + "(?!(?:" + strings.Join(slices.Concat(urls...), "|") + ")$)"
	}
	hasWord := "(?!)"
	if len(quoted) > 0 {
		hasWord = `.*(?:` + strings.Join(quoted, "|") + `)[^/\\]*$`
		tall = except(ownNamed) + "(?!" + inPackage + ")" + hasWord
	}
	if len(own) > maxHeldFiles {
		return except(named, ownNamed) + hasWord, tall
	}
	return except(own, named, ownNamed) + "(?:(?!" + inPackage + ")|" + hasWord + ")", tall
}

// names reports whether one of the words is in a file's name.
func (h *holds) names(url string) bool {
	name := url[strings.LastIndexAny(url, `/\`)+1:]
	return slices.ContainsFunc(h.words, func(word string) bool { return word != "" && strings.Contains(name, word) })
}

// HoldScripts implements backend.Debugger.
func (t *Thread) HoldScripts() backend.Reply[backend.BreakpointID] {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holds.on = true
	return replyWith(t.holdsChanged(), holdID)
}

// HoldNamed has HoldScripts take more care over the files that have one of the words in their names.
// main is the path of a script to hold also if others run before it, or "".
func (t *Thread) HoldNamed(words []string, main string) backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holds.words, t.holds.main = words, ""; slices.Contains(words, "") || t.holds.names(main) {
		t.holds.main = main
	}
	return t.holdsChanged()
}

// holdsChanged needs t.mu. During a halt the change waits for its end, since the engine may undo it.
func (t *Thread) holdsChanged() *call {
	if t.holds.stale = true; t.halt != nil {
		return settled(nil)
	}
	return t.syncHolds()
}

// syncHolds returns the last call that it took. It needs t.mu.
func (t *Thread) syncHolds() *call {
	h, last := &t.holds, settled(nil)
	if !h.stale || !h.released || h.starting {
		return last
	}
	replace := func(old, wanted string, rungs int) {
		for rung := 0; rung < rungs && old != wanted; rung++ {
			line, column := rung, pastLine
			if rungs == 1 {
				column = 0
			}
			if wanted != "" {
				last = t.conn.send("Debugger.setBreakpointByUrl", params{"urlRegex": wanted, "lineNumber": line, "columnNumber": column})
			}
			if old != "" {
				last = t.conn.send("Debugger.removeBreakpoint", params{"breakpointId": fmt.Sprintf("/%s/:%d:%d", old, line, column)})
			}
		}
	}
	short, tall := h.patterns()
	replace(h.short, short, 1)
	replace(h.tall, tall, tallRungs)
	h.short, h.tall, h.stale = short, tall, false
	return last
}

// isRung tells the id of a breakpoint by URL from that of a site.
func isRung(id string) bool { return strings.HasPrefix(id, "/") }

// Run implements backend.Backend.
func (t *Thread) Run() {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := &t.holds
	if h.released {
		return
	}
	if h.released, h.starting = true, h.on && len(h.files) == 0; h.starting {
		// The runtime's own modules run as they are imported, before the rest is announced.
		t.skip(prefixPattern(t.options.Internal), true)
		t.conn.send("Debugger.pause", nil)
	}
	t.syncHolds()
	t.conn.send("Inspector.initialized", nil)
}

// Release is Run for a debugger that is about to leave. It is answered at once if the thread has been let run.
func (t *Thread) Release() backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holds.released {
		return settled(nil)
	}
	t.holds.released = true
	return t.conn.send("Inspector.initialized", nil)
}

// Starting reports whether the pause at the start is still to come. A halt in HostFunction uses it up. The host must then
// run a debugger statement in a script with an Internal name, whose halt the runtime puts off until the program's first statement.
func (t *Thread) Starting() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.holds.starting
}

// started takes the pause at the start, which is in that script. It runs on the reader.
func (t *Thread) started(in string) {
	t.mu.Lock()
	t.holds.starting = false
	t.skip(prefixPattern(t.options.Internal), false)
	main := ""
	if c := t.newest[t.holds.main]; c != nil && t.holds.main != "" && c.id != in {
		main = c.id
	}
	t.mu.Unlock()
	if main == "" {
		return
	}
	stops, _ := t.Stops(context.Background(), backend.StopQuery{From: backend.Location{ScriptID: main}, OneFunction: true})
	if len(stops) > 0 {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.add(backend.Location{ScriptID: main, At: stops[0].At}, "", forHold)
	}
}
