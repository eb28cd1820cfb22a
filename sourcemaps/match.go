package sourcemaps

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxCompared is how many namesakes are read for one source. Among more,
	// only a file with exactly the same content is found, through its digest.
	maxCompared = 32
	// maxDepth is how many of a name's last segments count.
	maxDepth = 64
)

// query is a name that is not a path on this machine.
type query struct {
	segments []string
	// relative is the path from the project's or the server's root, if the name is one.
	relative string
	// shortest is the least number of segments that a file must share. A
	// dependency's index.js is never the project's, whatever is in it.
	shortest int
	text     runningContent
}

func newQuery(name string, text runningContent) query {
	name = slashed(name)
	q := query{shortest: 1, text: text}
	switch scheme := schemeOf(name); {
	case isWeb(scheme):
		_, name = splitOrigin(name)
		q.relative = path.Clean("/" + name)
	case scheme != "":
		name = virtualPath(name)
		q.relative = name
	case !path.IsAbs(name) && !hasDrive(name):
		q.relative = name
	}
	q.segments = strings.Split(path.Clean("/" + name)[1:], "/")
	q.segments = q.segments[max(0, len(q.segments)-maxDepth):]
	for i, segment := range q.segments {
		if segment == "node_modules" {
			q.shortest = max(1, len(q.segments)-i-1)
		}
	}
	return q
}

func (q query) suffix(length int) string {
	return strings.Join(q.segments[len(q.segments)-length:], "/")
}

// match finds the file for a name from a server, a bundler or another machine.
func (f *Finder) match(q query) (string, bool) {
	if q.suffix(1) == "" {
		return "", false
	}
	direct, ok := f.direct(q)
	if ok && q.text.compare(direct) >= same {
		return direct, true
	}
	if _, known := q.text(); ok && (!known || f.inWebRoot(direct)) {
		return direct, true
	}
	// The content differs: the build is stale, or the name is relative to another package.
	file, likeness := f.bySuffix(q)
	if file != "" && (!ok || likeness > q.text.compare(direct) && likeness >= edited && q.fitsAsWell(file, direct)) {
		return file, true
	}
	return direct, ok
}

func (f *Finder) inWebRoot(file string) bool {
	p := f.places()
	return p.web != "" && p.web != p.root && strings.HasPrefix(file, p.web+string(filepath.Separator))
}

// fitsAsWell keeps a build's copy of an edited file from winning over it.
func (q query) fitsAsWell(file, direct string) bool {
	return endsInSegments(filepath.ToSlash(file), q.suffix(len(q.segments))) || q.text.compare(direct) == unlike
}

// direct takes a relative name at its word: under a root, or else as an
// absolute path that a server or bundler has put behind its own prefix.
func (f *Finder) direct(q query) (string, bool) {
	if q.relative == "" {
		return "", false
	}
	for _, dir := range f.places().all() {
		if file, ok := regularFile(filepath.Join(dir, q.relative)); ok {
			return file, true
		}
	}
	rest := q.segments
	marked := strings.HasPrefix(rest[0], "@") // as in /@fs/home/ann/a.ts
	if marked {
		rest = rest[1:]
	}
	absolute := strings.Join(rest, "/")
	if !hasDrive(absolute) {
		absolute = "/" + absolute
	}
	if file, ok := regularFile(absolute); ok && filepath.IsAbs(absolute) && (marked || q.text.compare(file) >= edited || f.inProject(file)) {
		return file, true
	}
	return "", false
}

func (f *Finder) inProject(file string) bool {
	return slices.ContainsFunc(f.places().all(), func(dir string) bool {
		return strings.HasPrefix(file, dir+string(filepath.Separator))
	})
}

// bySuffix judges the files that share the longest suffix with the name. One
// with a shorter suffix wins only if it has the very content and they have nothing like it.
func (f *Finder) bySuffix(q query) (string, likeness) {
	l := f.currentListing(false)
	for length := len(q.segments); length >= q.shortest; length-- {
		files, crowded := f.candidates(l, q, length)
		if len(files) == 0 && !crowded {
			continue
		}
		best, likeness := mostAlike(files, q.text)
		if likeness >= edited {
			return best, likeness
		}
		if twin := f.twin(l, q); twin != "" {
			return twin, same
		}
		if best != "" && !crowded && f.clearlyMatches(q, best, length, likeness) {
			return best, likeness
		}
		break
	}
	return "", unlike
}

// candidates returns the files that end in the name's last segments. If there
// are too many to read, it leaves out those whose content is known to differ.
func (f *Finder) candidates(l *listing, q query, length int) (files []string, crowded bool) {
	suffix := q.suffix(length)
	names := l.endingIn(suffix)
	if crowded = len(names) > maxCompared; crowded {
		names = nil
		if text, ok := q.text(); ok {
			names = endingIn(l.withDigest(q.suffix(1), digestOf(text)), suffix)
		}
	}
	f.mu.Lock()
	names = append(names, endingIn(f.hints[q.suffix(1)], suffix)...)
	f.mu.Unlock()
	// These reach into node_modules, through links, and to files newer than the listing.
	for _, dir := range f.places().all() {
		names = append(names, filepath.Join(dir, suffix))
	}
	return realFiles(names), crowded
}

// endingIn stops once there are enough files to make a tie.
func endingIn(files []string, suffix string) []string {
	var found []string
	for _, file := range files {
		if endsInSegments(filepath.ToSlash(file), suffix) {
			if found = append(found, file); len(found) > maxCompared {
				break
			}
		}
	}
	return found
}

// mostAlike returns the file that is most like the content, or "" for a tie.
func mostAlike(files []string, text runningContent) (best string, most likeness) {
	for i, file := range files {
		if likeness := text.compare(file); i == 0 || likeness > most {
			best, most = file, likeness
		} else if likeness == most {
			best = ""
		}
	}
	return best, most
}

// twin returns the one file of the same base name that has the same content.
func (f *Finder) twin(l *listing, q query) string {
	if text, ok := q.text(); !ok || text == "" {
		return ""
	}
	files, _ := f.candidates(l, q, q.shortest)
	if best, likeness := mostAlike(files, q.text); likeness == same {
		return best
	}
	return ""
}

// clearlyMatches reports whether the path is proof enough, when the content is
// unknown or has been rewritten. A base name alone seldom is.
func (f *Finder) clearlyMatches(q query, file string, length int, likeness likeness) bool {
	// What is left is nothing, or a mount point such as /app.
	nearlyWhole := len(q.segments)-length <= 1
	dir, _ := strings.CutSuffix(file, filepath.FromSlash("/"+q.suffix(length)))
	atRoot := slices.Contains(f.places().all(), dir)
	if length == 1 {
		return nearlyWhole && (atRoot && q.relative == "" || likeness == unknown && (len(q.segments) == 1 || exists(dir, "package.json")))
	}
	// If dir is the file itself, it was reached through a link under a root.
	if nearlyWhole || atRoot || dir == file {
		return true
	}
	// packages/api/src/x.ts is not packages/web/src/x.ts.
	sibling := q.segments[len(q.segments)-length-2] == filepath.Base(filepath.Dir(dir))
	return likeness == unknown && !sibling && (length > 2 || exists(dir, "package.json"))
}
