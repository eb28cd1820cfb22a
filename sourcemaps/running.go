package sourcemaps

import (
	"hash/maphash"
	"strings"
	"sync"
)

// maxComparedSize is the largest file whose content is compared; a larger one
// is matched by its path alone.
const maxComparedSize = 64 << 20

// likeness says how a file compares with the content that is running.
type likeness int

const (
	unlike  likeness = iota
	unknown          // there is nothing to compare
	edited           // most lines are the same
	same
)

// runningContent returns the running script's source, normalised for comparing with a file, if that is known.
type runningContent func() (string, bool)

func newRunningContent(content func() (string, bool)) runningContent {
	return sync.OnceValues(func() (string, bool) {
		if content == nil {
			return "", false
		}
		text, ok := content()
		return normalised(text), ok
	})
}

func (r runningContent) compare(file string) likeness {
	want, ok := r()
	if !ok {
		return unknown
	}
	data, ok := readSmallFile(file)
	if !ok {
		return unknown
	}
	switch have := normalised(string(data)); {
	case have == want:
		return same
	case shareMostLines(have, want):
		return edited
	}
	return unlike
}

// shareMostLines leaves out lines such as "}" and "});", which any two files share.
func shareMostLines(a, b string) bool {
	const trivial = " \t\n{}()[];,"
	unmatched, total, shared := map[string]int{}, 0, 0
	for line := range strings.Lines(a) {
		if line = strings.Trim(line, trivial); line != "" {
			unmatched[line]++
			total++
		}
	}
	for line := range strings.Lines(b) {
		if line = strings.Trim(line, trivial); line != "" {
			total++
			if unmatched[line] > 0 {
				unmatched[line]--
				shared += 2
			}
		}
	}
	return 2*shared > total
}

func readSmallFile(name string) ([]byte, bool) {
	data, err := readFile(name, maxComparedSize)
	return data, err == nil
}

var digestSeed = maphash.MakeSeed()

func digestOf(text string) uint64 { return maphash.String(digestSeed, text) }
