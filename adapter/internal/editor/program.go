package editor

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/protocol"
	"stepgate/internal/realpath"
	"stepgate/sourcemaps"
)

// maxOutFiles bounds the files that are looked at to find what a source was compiled to.
const maxOutFiles = 50_000

// programToRun returns the file to give to Node. A configuration may name a
// TypeScript source as its program, and mean the file that was compiled from it.
func programToRun(config protocol.LaunchConfig, dir string) (string, error) {
	program := access.Absolute(dir, access.LocalPath(config.Program))
	if !slices.ContainsFunc([]string{"", ".js"}, func(extension string) bool { _, err := os.Stat(program + extension); return err == nil }) {
		if config.RuntimeExecutable != "" && !filepath.IsAbs(config.Program) {
			// To another runtime it may be a subcommand.
			return config.Program, nil
		}
		return "", protocol.Errorf(protocol.CodeNotFound, "program %s does not exist; build the project first if it is compiler output", program)
	}
	extension := filepath.Ext(program)
	hasLoader := len(config.RuntimeArgs) > 0 || config.RuntimeExecutable != "" && strings.TrimSuffix(filepath.Base(config.RuntimeExecutable), ".exe") != "node"
	if extension == "" || strings.HasSuffix(extension, "js") || hasLoader && len(config.OutFiles) == 0 {
		return program, nil
	}
	globs := config.OutFiles
	if len(globs) == 0 {
		globs = []string{"**/*.{js,mjs,cjs}"}
	}
	if compiled := findCompiled(realpath.OrSame(program), dir, globs); compiled != "" {
		return compiled, nil
	}
	return program, nil
}

// findCompiled prefers an output of the source's own name, and reads the maps of the others only when there is none.
func findCompiled(source, dir string, globs []string) string {
	outputs := listOutFiles(dir, globs)
	namesake := func(path string) bool {
		return sourcemaps.Stem(filepath.Base(path)) == sourcemaps.Stem(filepath.Base(source))
	}
	for _, wantNamesake := range []bool{true, false} {
		for _, output := range outputs {
			if namesake(output) == wantNamesake && isCompiledFrom(output, source) {
				return output
			}
		}
	}
	return ""
}

func listOutFiles(dir string, globs []string) (outputs []string) {
	// vscode-js-debug's own default is written with (a|b) for a choice.
	choices := strings.NewReplacer("(m|c|)", "{m,c,}")
	var excluded []string
	for _, glob := range globs {
		if pattern, negated := strings.CutPrefix(glob, "!"); negated {
			excluded = append(excluded, filepath.ToSlash(pattern))
		}
	}
	seen := 0
	for _, glob := range globs {
		if strings.HasPrefix(glob, "!") {
			continue
		}
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(choices.Replace(glob)))
		base = access.Absolute(dir, base)
		_ = fs.WalkDir(os.DirFS(base), ".", func(relative string, entry fs.DirEntry, err error) error {
			if seen++; seen > maxOutFiles {
				return fs.SkipAll
			}
			if err != nil || entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
				return fs.SkipDir
			}
			path := filepath.Join(base, relative)
			isExcluded := slices.ContainsFunc(excluded, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, filepath.ToSlash(path)) })
			if entry.Type().IsRegular() && strings.HasSuffix(path, "js") && doublestar.MatchUnvalidated(pattern, relative) && !isExcluded {
				outputs = append(outputs, path)
			}
			return nil
		})
	}
	return outputs
}

// isCompiledFrom takes the real path of source. An editor spells it in its own way: VS Code writes c: for C:.
func isCompiledFrom(output, source string) bool {
	text, _ := sourcemaps.ReadFile(output)
	loaded, err := sourcemaps.Load(output, sourcemaps.MapURLIn(text), sourcemaps.ReadFile)
	return err == nil && slices.ContainsFunc(loaded.Sources(), func(entry sourcemaps.Source) bool {
		// Only a likely file is looked at: a map may list thousands, or name another machine's share.
		named := sourcemaps.Resolve(loaded.Base, entry.Ref)
		likely := strings.EqualFold(filepath.Base(named), filepath.Base(source)) && strings.EqualFold(filepath.VolumeName(named), filepath.VolumeName(source))
		return likely && realpath.OrSame(named) == source
	})
}
