package scripts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

const (
	// maxListedFiles is how many names an error message lists.
	maxListedFiles = 10
	// maxSuggestionFiles bounds the files on disk that are weighed for a suggestion.
	maxSuggestionFiles = 5000
	// mapSearchTime bounds the search of maps on disk, which every mistyped name pays for.
	mapSearchTime = 2 * time.Second
)

// FindFile turns what a user typed into a file's identity. It tries an exact
// path, then the loaded sources, then the project's other files, then the
// sources that its maps name. The first step that finds anything decides.
func (s *Project) FindFile(ctx context.Context, name string) (string, error) {
	if strings.TrimSpace(name) == "" {
		return "", protocol.Errorf(protocol.CodeMissingArg, "file is empty; name a source file, such as src/main.ts")
	}
	var found []string
	if path, ok := s.finder.Exact(name); ok {
		found = []string{path}
	} else if found = s.loadedFiles(ctx, name); len(found) == 0 {
		if found = s.finder.Search(name); len(found) == 0 {
			found = s.builtFiles(ctx, name)
		}
	}
	if mayRead := s.options.MayRead; mayRead != nil {
		found = slices.DeleteFunc(found, func(file string) bool {
			_, onDisk := s.finder.Exact(file)
			return onDisk && !mayRead(file)
		})
	}
	switch len(found) {
	case 0:
		return "", s.unknownFile(ctx, name)
	case 1:
		if path, ok := s.finder.Exact(found[0]); ok {
			s.finder.Hint(path)
			s.hints.Add(1)
		}
		return found[0], nil
	}
	return "", protocol.Errorf(protocol.CodeAmbiguousFile, "%q fits %d files: %s. Give more of the path", name, len(found), s.listFiles(found))
}

// LoadedSources returns every file that a loaded script comes from.
func (s *Project) LoadedSources(ctx context.Context) []*Source {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	scripts := s.Scripts(false)
	for _, script := range scripts {
		script.ReadMapAhead()
	}
	var sources []*Source
	for _, script := range scripts {
		sources = append(sources, script.Files(ctx)...)
	}
	return sources
}

// SourcesOf returns the loaded copies of a file that FindFile gave, in load order.
func (s *Project) SourcesOf(ctx context.Context, file string) []*Source {
	key := Stem(file)
	return slices.DeleteFunc(s.LoadedSources(ctx), func(source *Source) bool {
		return source.Stem() != key || !source.Is(file)
	})
}

// FilesOnDisk returns up to limit of the source files in the working folder, the shallowest first.
func (s *Project) FilesOnDisk(limit int) []string { return s.finder.Files(limit) }

// ReadSource returns a file on disk that no script has loaded.
func (s *Project) ReadSource(file string) (string, error) {
	data, err := s.readFile(file)
	return string(data), err
}

func (s *Project) loadedFiles(ctx context.Context, name string) []string {
	key := Stem(name)
	var found []string
	for _, source := range s.LoadedSources(ctx) {
		if Stem(source.Name) != key {
			continue
		}
		if source.Name == name {
			return []string{source.File()}
		}
		if eitherEndsWithOther(source.Name, name) || endsWith(source.File(), name) {
			found = append(found, source.File())
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// builtFiles returns the sources of that name which only the maps beside the
// project's scripts know, as where a build is deployed without its sources.
func (s *Project) builtFiles(ctx context.Context, name string) []string {
	if !s.options.Traits.LocalFiles {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, mapSearchTime)
	defer cancel()
	var found []string
	for _, script := range s.finder.Files(maxSuggestionFiles) {
		if ctx.Err() != nil || !IsJavaScript(script) {
			continue
		}
		text, _ := s.readFile(script)
		loaded, err := sourcemaps.Load(script, sourcemaps.MapURLIn(text), s.readFile)
		if err != nil {
			continue
		}
		for i := range loaded.Sources() {
			if file := loaded.SourceName(i); endsWith(file, name) && !InDependency(file) {
				found = append(found, file)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (s *Project) unknownFile(ctx context.Context, name string) error {
	var loaded, problems []string
	for _, source := range s.LoadedSources(ctx) {
		if !InDependency(source.Name) && (source.Mapped() || len(source.Script.Sources(ctx)) == 0) {
			loaded = append(loaded, s.Display(source.File()))
		}
		if err := source.Script.MapError(ctx); err != nil && !InDependency(source.Name) {
			problems = append(problems, err.Error())
		}
	}
	slices.Sort(loaded)
	loaded = slices.Compact(loaded)
	known := slices.Clone(loaded)
	for _, path := range s.finder.Files(maxSuggestionFiles) {
		known = append(known, s.Display(path))
	}
	slices.Sort(known)

	message := fmt.Sprintf("no loaded script comes from %q, and there is no such file in the project.", name)
	if nearest := sourcemaps.Nearest(name, slices.Compact(known), 3); len(nearest) > 0 {
		message += fmt.Sprintf(" Did you mean %s?", strings.Join(nearest, " or "))
	}
	if len(loaded) > 0 {
		message += " Known sources: " + s.listFiles(loaded) + "."
	} else {
		message += " Check the path, or load the code first."
	}
	if len(problems) > 0 {
		message += " Note that " + problems[0] + "."
	}
	return protocol.Errorf(protocol.CodeNoMapping, "%s", message)
}

func (s *Project) listFiles(files []string) string {
	var shown []string
	for _, file := range files[:min(len(files), maxListedFiles)] {
		shown = append(shown, s.Display(file))
	}
	if more := len(files) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
