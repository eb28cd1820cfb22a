package sourcemaps

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"stepgate/internal/realpath"
)

const (
	// maxWalkEntries and maxWalkTime end a walk that was started in a home
	// folder or at "/". What it did not reach is still found by its path under a root.
	maxWalkEntries = 200_000
	maxWalkTime    = 2 * time.Second
	// A listing is used for at least minListingAge, and for walkShare times as
	// long as it took to make, so that walking stays a small share of the time.
	minListingAge = 2 * time.Second
	walkShare     = 50
)

// places holds the real paths of the folders that a Finder looks in. Any may be empty.
type places struct{ root, web, local, workspace string }

func locate(options FinderOptions) places {
	p := places{root: realFolder("", options.Root)}
	p.web, p.local = realFolder(p.root, options.WebRoot), realFolder(p.root, options.LocalRoot)
	// A home folder under version control is not a project.
	home, _ := os.UserHomeDir()
	for dir := p.root; dir != "" && dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(dir, ".git") {
			p.workspace = dir
			break
		}
		if manifest, _ := readSmallFile(filepath.Join(dir, "package.json")); bytes.Contains(manifest, []byte(`"workspaces"`)) || exists(dir, "pnpm-workspace.yaml") {
			p.workspace = dir
		}
	}
	return p
}

// all lists the folders once each, the most specific first.
func (p places) all() []string {
	var dirs []string
	for _, dir := range []string{p.web, p.local, p.root, p.workspace} {
		if dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func realFolder(base, dir string) string {
	if dir == "" {
		return ""
	}
	if !filepath.IsAbs(dir) {
		if absolute, err := filepath.Abs(filepath.Join(base, dir)); err == nil {
			dir = absolute
		}
	}
	if resolved, err := realpath.Of(dir); err == nil {
		return resolved
	}
	return dir
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// listing is the project's files at one moment, with forward slashes.
type listing struct {
	walked   []string // shallowest first
	byEnding []string // sorted from the last byte back, so that a suffix is a range
	expires  time.Time

	mu      sync.Mutex
	digests map[string]map[uint64][]string // by base name, then by content
}

func (f *Finder) currentListing(fresh bool) *listing {
	f.mu.Lock()
	defer f.mu.Unlock()
	if fresh || f.listing == nil || time.Now().After(f.listing.expires) {
		start := time.Now()
		l := &listing{walked: walk(f.places().all()), digests: map[string]map[uint64][]string{}}
		l.byEnding = slices.Clone(l.walked)
		slices.SortFunc(l.byEnding, compareEndings)
		l.expires = time.Now().Add(max(minListingAge, walkShare*time.Since(start)))
		f.listing = l
	}
	return f.listing
}

// walk goes breadth first, so that a bound cuts off the deepest files. It does
// not follow links to folders.
func walk(roots []string) []string {
	var files []string
	deadline, entriesLeft := time.Now().Add(maxWalkTime), maxWalkEntries
	visited := map[string]bool{}
	for _, root := range roots {
		for queue := []string{root}; len(queue) > 0 && entriesLeft > 0 && time.Now().Before(deadline); queue = queue[1:] {
			if visited[queue[0]] {
				continue
			}
			visited[queue[0]] = true
			entries, _ := os.ReadDir(queue[0]) // An unreadable folder hides only itself.
			entriesLeft -= len(entries)
			for _, entry := range entries {
				name := filepath.Join(queue[0], entry.Name())
				switch {
				case entry.Name() == "node_modules" || entry.Name() == ".git":
				case entry.IsDir():
					queue = append(queue, name)
				case entry.Type()&^fs.ModeSymlink == 0:
					files = append(files, filepath.ToSlash(name))
				}
			}
		}
	}
	return files
}

func compareEndings(a, b string) int {
	for i := 1; i <= min(len(a), len(b)); i++ {
		if x, y := a[len(a)-i], b[len(b)-i]; x != y {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

// endingIn returns the files whose last segments are suffix. The caller must
// not change the slice.
func (l *listing) endingIn(suffix string) []string {
	suffix = "/" + suffix
	first, _ := slices.BinarySearchFunc(l.byEnding, suffix, compareEndings)
	files := l.byEnding[first:]
	return slices.Clip(files[:sort.Search(len(files), func(i int) bool { return !strings.HasSuffix(files[i], suffix) })])
}

// withDigest returns the files of one base name that had a given content. Each
// is read once, however many sources of that name are looked for.
func (l *listing) withDigest(base string, digest uint64) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.digests[base] == nil {
		byContent := map[uint64][]string{}
		for _, file := range l.endingIn(base) {
			if data, ok := readSmallFile(file); ok {
				key := digestOf(normalised(string(data)))
				byContent[key] = append(byContent[key], file)
			}
		}
		l.digests[base] = byContent
	}
	return slices.Clip(l.digests[base][digest])
}
