package scripts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"

	"stepgate/sourcemaps"
)

// Staleness says how the source's file on disk differs from what is running, or is empty.
func (o *Source) Staleness(ctx context.Context) string {
	path := o.Path()
	if path == "" {
		return ""
	}
	s, script := o.Project(), o.Script
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	// A file with many breakpoints is compared once for each version of it.
	key := cacheKey{o, fmt.Sprint("stale ", info.ModTime().UnixNano(), info.Size())}
	verdict, _ := cached(s.cache, key, func(text string) int { return len(text) + 128 }, func() (string, error) {
		switch {
		case o.lostExcerpt():
		case !o.Mapped() && script.transformed(ctx) && !script.keepsLines(ctx):
			return fmt.Sprintf("%s was compiled with no source map as it loaded, so lines are those of the compiled code", s.Display(path)), nil
		case !o.Mapped() && script.transformed(ctx) && !script.editedSinceLoad(path):
		case !o.Mapped() && script.differsFromDisk(ctx):
			return fmt.Sprintf("stale build: %s on disk differs from the code that is running. Restart the program", s.Display(path)), nil
		case o.Mapped() && o.editedSinceBuild(ctx, info):
			if script.self.Path() == path && !script.editedSinceLoad(path) {
				return fmt.Sprintf("the source map has another text for %s than the file, so lines may be off. A step of its build may lack a map", s.Display(path)), nil
			}
			return fmt.Sprintf("stale build: %s on disk differs from what the running code was built from, so lines may be off. Rebuild and restart", s.Display(path)), nil
		case o.Mapped() && script.traits().LocalFiles && script.isBuiltFile(ctx) && script.differsFromDisk(ctx):
			return fmt.Sprintf("stale build: %s was rebuilt after the program loaded it, so lines may be off. Restart the program", s.Display(script.self.File())), nil
		}
		return "", ctx.Err()
	})
	return verdict
}

func (o *Source) editedSinceBuild(ctx context.Context, info os.FileInfo) bool {
	disk, ok := o.diskText()
	if !ok {
		return false
	}
	if built, ok := o.embeddedText(); ok {
		return !sourcemaps.SameText(built, disk)
	}
	// Without sourcesContent, only the code itself can tell. Times alone would
	// blame a file that was merely copied or checked out after the build.
	if output, err := os.Stat(o.Script.self.Path()); err == nil && output.ModTime().After(info.ModTime()) {
		return false
	}
	index := o.names(ctx)
	return index != nil && index.Disagrees(o.index, disk)
}

// isBuiltFile reports whether the script was loaded as a compiler wrote it to
// disk, and not transformed in memory, which leaves an inline map.
func (c *Script) isBuiltFile(ctx context.Context) bool {
	files := c.Files(ctx)
	if len(files) == 0 || files[len(files)-1] != c.self {
		return false
	}
	if !strings.HasPrefix(c.MapURL, "data:") {
		return true
	}
	disk, ok := c.self.diskText()
	return ok && strings.HasPrefix(sourcemaps.MapURLIn([]byte(disk)), "data:")
}

func (c *Script) differsFromDisk(ctx context.Context) bool {
	disk, ok := c.self.diskText()
	if !ok {
		return false
	}
	if sum := sha256.Sum256([]byte(disk)); hex.EncodeToString(sum[:]) == c.Hash {
		return false
	}
	running, err := c.Text(ctx)
	if err != nil || sourcemaps.SameText(running, disk) {
		return false
	}
	disk, running = plainLines(disk), plainLines(running)
	if c.Start != (Position{}) {
		return !strings.Contains(disk, running)
	}
	// A loader may wrap a file in a function, or blank out its types.
	wrapped := !strings.HasPrefix(running, disk) && !strings.HasSuffix(running, disk) && strings.Contains(running, disk)
	return !wrapped && (IsJavaScript(c.self.Name) || !isBlanked(running, disk))
}

func plainLines(text string) string {
	return strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n"), "\n")
}

// isBlanked reports whether running is original with parts turned into white
// space, as Node's type stripping does, which may also move a bracket or add a semicolon.
func isBlanked(running, original string) bool {
	running, _, _ = strings.Cut(running, "\n//# sourceURL=")
	got, want := utf16.Encode([]rune(running)), utf16.Encode([]rune(original))
	for i, unit := range got {
		char := rune(unit)
		if !unicode.IsSpace(char) && !strings.ContainsRune(";()\ufeff", char) && (i >= len(want) || want[i] != unit) {
			return false
		}
	}
	return len(got) >= len(want)
}
