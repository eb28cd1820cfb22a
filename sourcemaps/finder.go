package sourcemaps

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"stepgate/internal/realpath"
)

// FinderOptions says where a project lies. Every field may be empty.
type FinderOptions struct {
	// Root is the working folder. The repository or workspace around it is searched too.
	Root string
	// WebRoot is the folder that a web server's "/" stands for.
	WebRoot string
	// LocalRoot is where the files are here that the program sees under RemoteRoot.
	LocalRoot, RemoteRoot string
	// Overrides maps sources to paths, as a launch.json's
	// sourceMapPathOverrides does: "*" carries over and "?:*" is dropped.
	Overrides map[string]string
	// NoDisk forbids touching any file, so that nothing is ever found.
	NoDisk bool
}

// Finder matches the names of sources and scripts to regular files on disk,
// and gives their real paths. It is safe for concurrent use.
type Finder struct {
	options  FinderOptions
	rewrites []rewrite
	places   func() places

	mu      sync.Mutex
	hints   map[string][]string // real paths by base name
	listing *listing
}

// NewFinder returns a finder. It reads nothing until asked.
func NewFinder(options FinderOptions) *Finder {
	return &Finder{
		options:  options,
		rewrites: compileRewrites(options),
		places:   sync.OnceValue(func() places { return locate(options) }),
		hints:    map[string][]string{},
	}
}

// Find returns the file for a result of [Resolve]. It goes by the configured
// rewrites, then by the path itself, then by the longest suffix and the
// content, which is asked for at most once and may be nil. Of files that fit
// equally well it picks none.
func (f *Finder) Find(resolved string, content func() (string, bool)) (path string, ok bool) {
	if f.options.NoDisk || resolved == "" || strings.HasPrefix(resolved, "node:") || strings.HasPrefix(resolved, "data:") {
		return "", false
	}
	if schemeOf(resolved) == "file" {
		resolved = localPath(filePath(resolved))
	}
	names := spellings(resolved)
	for _, rewrite := range f.rewrites {
		for _, name := range names {
			if target, applies := rewrite.apply(name); applies {
				if file, ok := f.existing(target); ok {
					return file, true
				}
			}
		}
	}
	for _, name := range names {
		// On Windows, a look at a share that a map names would hand that host the user's credentials.
		if filepath.IsAbs(name) && f.mayVisit(name) {
			if file, ok := regularFile(name); ok {
				return file, true
			}
		}
	}
	text := newRunningContent(content)
	for _, name := range names {
		if file, ok := f.match(newQuery(name, text)); ok {
			return file, true
		}
	}
	return "", false
}

func (f *Finder) mayVisit(name string) bool {
	volume := filepath.VolumeName(name)
	return len(volume) <= len("C:") || strings.EqualFold(volume, filepath.VolumeName(f.options.Root))
}

// spellings lists what a name may mean, the likeliest first.
func spellings(name string) []string {
	bare := withoutQuery(name)
	names := []string{name, bare, unescape(bare)}
	if scheme := schemeOf(name); isWeb(scheme) {
		names = []string{unescape(name[:indexOrEnd(name, "?#")]), unescape(bare), bare}
	} else if scheme != "" {
		names = names[1:]
	}
	return slices.Compact(names)
}

// Hint makes a file that a user named a candidate for Find, wherever it lies.
func (f *Finder) Hint(path string) {
	file, ok := f.Exact(path)
	if !ok {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if base := filepath.Base(file); !slices.Contains(f.hints[base], file) {
		f.hints[base] = append(f.hints[base], file)
	}
}

// Exact returns the real path of the file that a user typed, as a file: URL or
// as a path that is absolute or relative to Root.
func (f *Finder) Exact(name string) (path string, ok bool) {
	if f.options.NoDisk {
		return "", false
	}
	clean := slashed(strings.TrimSpace(name))
	names := []string{name, clean, withoutQuery(clean)}
	if scheme := schemeOf(clean); scheme == "file" {
		names = []string{filePath(clean), clean[len("file:"):]}
	} else if scheme != "" {
		return "", false
	}
	for _, name := range slices.Compact(names) {
		if file, ok := f.existing(name); ok {
			return file, true
		}
	}
	return "", false
}

// existing looks for a path that is absolute or relative to Root.
func (f *Finder) existing(name string) (string, bool) {
	if filepath.IsAbs(name) {
		return regularFile(name)
	}
	if f.options.Root == "" {
		return "", false
	}
	return regularFile(filepath.Join(f.places().root, name))
}

// Search returns the files that end in name, in order, from Root and the
// repository or workspace around it, outside node_modules and .git.
func (f *Finder) Search(name string) []string {
	suffix := Normalize(name)
	if f.options.NoDisk || suffix == "" {
		return nil
	}
	asked := f.currentListing(false)
	files := realFiles(asked.endingIn(suffix))
	if len(files) == 0 {
		// The user may have made the file a moment ago.
		files = realFiles(f.currentListing(true).endingIn(suffix))
	}
	return files
}

// Files returns up to limit source files under Root, the shallowest first.
func (f *Finder) Files(limit int) []string {
	if f.options.NoDisk {
		return nil
	}
	root := strings.TrimSuffix(filepath.ToSlash(f.places().root), "/") + "/"
	var files []string
	for _, file := range f.currentListing(false).walked {
		if len(files) >= limit {
			break
		}
		if strings.HasPrefix(file, root) && slices.Contains(sourceExtensions, path.Ext(file)) {
			files = append(files, filepath.FromSlash(file))
		}
	}
	return files
}

var sourceExtensions = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".astro", ".coffee", ".html"}

// regularFile returns the real path of a regular file. Reading a FIFO or a
// device that a map names could block for ever.
func regularFile(name string) (string, bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := realpath.Of(name)
	return file, err == nil
}

// realFiles returns the distinct regular files among names, in order.
func realFiles(names []string) []string {
	var files []string
	for _, name := range names {
		if file, ok := regularFile(name); ok {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
