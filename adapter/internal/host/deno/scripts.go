package deno

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/sourcemaps"
)

// correct mends the announcement of a script from a file that has no map. It runs on the reader.
func (p *program) correct(script *backend.Script) {
	if !script.Module || script.MapURL != "" || !strings.HasPrefix(script.URL, "file:") {
		return
	}
	path := sourcemaps.Resolve("", script.URL)
	readable := !p.options.Files.NoDisk && (p.options.MayRead == nil || p.options.MayRead(path))
	switch extension := filepath.Ext(path); {
	case extension == ".cjs", extension == ".cts", extension == ".js" && readable && isCommonJS(path, script.Length):
		// Deno makes up a module to import a CommonJS file. It has that file's URL, and other lines.
		script.URL = "ext:commonjs/" + script.URL
	case readable && p.cache != "" && !strings.HasSuffix(extension, "js"):
		script.MapURL = cachedMap(filepath.Join(p.cache, "gen", "file", strings.Replace(path, ":", "", len(filepath.VolumeName(path))/2)+".js"), script.Hash)
	}
}

var (
	moduleSyntax   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(?:^|;)\s*(?:import|export)[\s{*"']`) })
	commonJSSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:exports\b|require\()`) })
)

// isCommonJS reads only a file that is not as long as the module of its name.
func isCommonJS(path string, moduleLength int) bool {
	if info, err := os.Stat(path); err != nil || info.Size() == int64(moduleLength) {
		return false
	}
	text, err := sourcemaps.ReadFile(path)
	return err == nil && commonJSSyntax().Match(text) && !moduleSyntax().Match(text)
}

// cachedMap returns the URL of the map in a file of Deno's cache, if that holds the code with that hash.
// A Deno that starts without an inspector cuts the map from what it runs.
func cachedMap(path, hash string) string {
	text, _ := sourcemaps.ReadFile(path) // Without it there is no map.
	const comment = "//# sourceMappingURL="
	at := bytes.LastIndex(text, []byte(comment))
	if at < 0 {
		return ""
	}
	for _, code := range [][]byte{text[:at], bytes.TrimSuffix(text[:at], []byte("\n"))} {
		if sum := sha256.Sum256(code); hex.EncodeToString(sum[:]) == hash {
			url, _, _ := bytes.Cut(text[at+len(comment):], []byte("\n"))
			return string(url)
		}
	}
	return ""
}
