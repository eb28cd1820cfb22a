package launch

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// banner matches what Node's inspector prints, and the lines that the bootloader writes among that.
var banner = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:Debugger (?:listening|ending) on ws://\S+/[0-9a-f-]{36}|Debugger attached\.|` +
		`Debugger session (?:started\.|ended(?: \(.*\))?)|For help, see: https://nodejs\.org/\S*|Waiting for the debugger to disconnect\.\.\.|` +
		scratchPattern + `: (?:opened|joined|\{.*\}))\r?\n`)
})

// bannerFilter takes the inspector's banners out of one stream. Only the line
// with an inspector's address can be told from a program's own text. The others
// are dropped as often as the inspectors seen so far will print them.
type bannerFilter struct {
	// launch is the name that starts the bootloader's lines.
	launch string
	// post gets the URL of each inspector that opens, and the letters of processes that cannot reach the mailbox.
	post func(letter)
	// deno, if not nil, says whether Deno may be writing too. Its banners come unannounced.
	deno *atomic.Bool

	helpDue, attachedDue, waitingDue int
}

func (f *bannerFilter) strip(data []byte) []byte {
	// The pattern has no fixed start, which makes it slow on bulk output.
	for _, hint := range []string{"ebugger ", "For help, see", "stepgate-node-"} {
		if bytes.Contains(data, []byte(hint)) {
			return banner().ReplaceAllFunc(data, func(line []byte) []byte {
				if f.isBanner(string(bytes.TrimSpace(line))) {
					return nil
				}
				return line
			})
		}
	}
	return data
}

func (f *bannerFilter) isBanner(line string) bool {
	take := func(due *int) bool {
		was := *due
		*due = max(was-1, 0)
		return was > 0
	}
	if url, ok := strings.CutPrefix(line, "Debugger listening on "); ok {
		f.helpDue++
		f.attachedDue++
		f.waitingDue++
		f.post(letter{Listening: url})
		return true
	}
	if text, ok := strings.CutPrefix(line, f.launch+": "); ok {
		var got letter
		if text == "joined" {
			// Under --inspect-brk we have connected once already, to let the process get this far.
			f.attachedDue = min(f.attachedDue+1, f.waitingDue)
		} else if json.Unmarshal([]byte(text), &got) == nil {
			f.post(got)
		}
		return true
	}
	switch {
	case f.deno != nil && f.deno.Load() && isDenoBanner(line):
		return true
	case strings.HasPrefix(line, "Debugger ending on "):
		f.helpDue++
		return true
	case strings.HasPrefix(line, "Debugger attached"):
		return take(&f.attachedDue)
	case strings.HasPrefix(line, "For help"):
		return take(&f.helpDue)
	case strings.HasPrefix(line, "Waiting"):
		return take(&f.waitingDue)
	}
	return false
}
