package scripts

import (
	"net/url"
	"path/filepath"
	"strings"

	"stepgate/sourcemaps"
)

// Stem returns a file's name without its folder and extensions. A source and the files built from it mostly share theirs.
func Stem(name string) string { return sourcemaps.Stem(sourcemaps.Normalize(name)) }

func endsWith(name, suffix string) bool {
	return sourcemaps.HasSuffix(sourcemaps.Normalize(name), sourcemaps.Normalize(suffix))
}

func eitherEndsWithOther(a, b string) bool {
	return endsWith(a, b) || endsWith(b, a)
}

// BaseName returns the last part of a path or a URL.
func BaseName(name string) string {
	normal := sourcemaps.Normalize(name)
	return normal[strings.LastIndexByte(normal, '/')+1:]
}

// IsJavaScript goes by the name.
func IsJavaScript(name string) bool { return strings.HasSuffix(BaseName(name), "js") }

// InDependency reports whether a file belongs to an installed package.
func InDependency(name string) bool {
	return strings.Contains("/"+filepath.ToSlash(name), "/node_modules/")
}

// Display returns a file as clients are shown it: relative to the working folder if it lies inside.
func (s *Project) Display(file string) string {
	// Services often run in the root folder, where a relative path would only look broken.
	if relative, ok := within(s.realDir, file); ok && filepath.Dir(s.realDir) != s.realDir {
		return filepath.ToSlash(relative)
	}
	return file
}

// Spell returns a real path by way of the working folder as it was given, so
// that an editor which opened the project through a link recognises it.
func (s *Project) Spell(path string) string {
	if relative, ok := within(s.realDir, path); ok {
		return filepath.Join(s.Dir(), relative)
	}
	return path
}

func (s *Project) inProject(path string) bool {
	_, inDir := within(s.realDir, path)
	_, inWebRoot := within(s.options.Files.WebRoot, path)
	return inDir || inWebRoot
}

func within(dir, path string) (relative string, ok bool) {
	if !filepath.IsAbs(dir) || !filepath.IsAbs(path) {
		return "", false
	}
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// FileURL returns the file: URL of an absolute path, and any other name as it is.
func FileURL(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
