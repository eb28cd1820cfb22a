package capture

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/recording/format"
	"stepgate/internal/realpath"
)

// Selection says which files are recorded.
type Selection struct {
	// Root is the working folder, and Top the repository around it, or Root again.
	Root, Top        string
	include, exclude []string
}

// NewSelection takes globs of paths below root. One without a slash matches a name at any depth, and one of a folder all in it.
func NewSelection(root string, include, exclude []string) (Selection, error) {
	root = realpath.OrSame(root)
	s := Selection{Root: root, Top: root}
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			s.Top = dir
			break
		}
	}
	for i, glob := range slices.Concat(include, exclude) {
		pattern := path.Clean(s.display(strings.ReplaceAll(glob, `\`, "/")))
		if glob == "" || !doublestar.ValidatePattern(pattern) {
			return s, fmt.Errorf("%.80q is not a glob. Write one such as src/** or *.ts", glob)
		}
		if !strings.Contains(pattern, "/") && pattern != "." {
			pattern = "**/" + pattern
		}
		if i < len(include) {
			s.include = append(s.include, pattern)
		} else {
			s.exclude = append(s.exclude, pattern)
		}
	}
	return s, nil
}

const dependencies = "node_modules"

func (s Selection) skipped() []string {
	if slices.ContainsFunc(s.include, func(glob string) bool { return strings.Contains(glob, dependencies) }) {
		return nil
	}
	return []string{"/" + dependencies + "/", "/.yarn/", "/.pnp."}
}

// display returns a path as a recording has it.
func (s Selection) display(file string) string {
	if relative, err := filepath.Rel(s.Root, file); err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	return filepath.ToSlash(file)
}

func matchesAny(globs []string, file string) bool {
	file = strings.ToLower(file)
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.ToLower(glob)
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(path.Join(glob, "**"), file)
	})
}

var (
	testPath = regexp.MustCompile(`(?i)(^|[/._-])(tests?|specs?|e2e|mocks?|fixtures?)([/._-])`)
	// testCall matches the start of a test, in a file that is not named as one.
	testCall = regexp.MustCompile("(?m)^\\s*(await )?(test|it|describe)(\\.\\w+)*\\(\\s*['\"`]")
	// configPath matches what a tool loads for itself, such as vite.config.ts.
	configPath = regexp.MustCompile(`(^|/)([^/]+\.config|\.[^/]+rc)\.[^/]+$`)
)

// file describes a source, and reports whether it is to be recorded. Tests are, unless they are excluded.
func (s Selection) file(source *scripts.Source) (format.File, bool) {
	file := format.File{Path: s.display(source.File())}
	// Development servers give their own scripts paths that start with @.
	served := strings.HasPrefix(source.Name, "http")
	found := source.Path() != "" || (source.Mapped() || served) && !(served && strings.Contains(source.Name, "/@"))
	own := source.Authored() && source.Name != "" && found && !scripts.InDependency(file.Path)
	included := matchesAny(s.include, file.Path) && (own || s.skipped() == nil)
	if matchesAny(s.exclude, file.Path) || !included && (!own || configPath.MatchString(file.Path)) {
		return file, false
	}
	file.Text, _ = source.Content()
	inTop, _ := strings.CutPrefix(file.Path, filepath.ToSlash(s.Top))
	file.Test = testPath.MatchString(inTop) || testCall.MatchString(file.Text)
	return file, included || len(s.include) == 0 || file.Test
}
