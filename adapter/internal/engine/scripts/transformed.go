package scripts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"stepgate/sourcemaps"
)

// clockSlack allows for the coarse clock that files get their times from.
const clockSlack = 20 * time.Millisecond

// editedSinceLoad reports whether a file may have changed since the script was made from it.
// Only of a program that was started here do we know when that was.
func (c *Script) editedSinceLoad(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !c.traits().LocalFiles || c.traits().OtherDisk || info.ModTime().After(c.announced.Add(-clockSlack))
}

// transformed reports whether the script has its file's name, but was compiled from it in memory, with no map.
func (c *Script) transformed(ctx context.Context) bool {
	path := c.self.Path()
	if path == "" || c.Start != (Position{}) || len(c.Sources(ctx)) > 0 {
		return false
	}
	// The verdict must outlast later edits of the file.
	verdict, _ := cached(c.set.project.cache, cacheKey{c, "transformed"}, func(bool) int { return 64 }, func() (bool, error) {
		edited := c.editedSinceLoad(path)
		runsAsItIs := IsJavaScript(path) || filepath.Ext(path) == "" || strings.HasPrefix(filepath.Ext(path), ".htm")
		if edited && runsAsItIs || !c.differsFromDisk(ctx) {
			return false, ctx.Err()
		}
		// The one way to run another language without compiling it is Node's type stripping, which signs its work.
		running, err := c.Text(ctx)
		return !edited || !strings.Contains(running, "\n//# sourceURL="), errors.Join(err, ctx.Err())
	})
	return verdict
}

// Unmappable says why an editor line of the source's file cannot be found in its script, or is empty.
func (o *Source) Unmappable(ctx context.Context, line int) string {
	if o.Mapped() || !o.Script.transformed(ctx) || o.Script.keepsLines(ctx) && o.Script.keepsLine(ctx, line) {
		return ""
	}
	setting := "Turn source maps on in the tool that compiles it"
	if strings.HasSuffix(strings.TrimSuffix(BaseName(o.Name), "x"), "ts") {
		setting += `, as with "sourceMap": true in tsconfig.json`
	}
	return fmt.Sprintf("%s was compiled with no source map as it loaded, so line %d cannot be found in the running code. %s", o.Project().Display(o.File()), line+1, setting)
}

// bothTexts returns the script's text and its file's, or nil for both.
func (c *Script) bothTexts(ctx context.Context) (running, disk *sourcemaps.Text) {
	text, err := c.Text(ctx)
	file, ok := c.self.diskText()
	if err != nil || !ok {
		return nil, nil
	}
	return sourcemaps.NewText(text), sourcemaps.NewText(file)
}

// keepsLines reports whether a transformed script has its code on the same lines as its file, as some tools see to.
func (c *Script) keepsLines(ctx context.Context) bool {
	running, disk := c.bothTexts(ctx)
	if running == nil {
		return false
	}
	kept, moved := 0, 0
	for line := range min(running.LineCount(), disk.LineCount()) {
		switch a, b := wordsOf(running.Line(line)), wordsOf(disk.Line(line)); {
		case len(a) == 0:
		case alike(a, b):
			kept++
		default:
			moved++
		}
	}
	return kept > 3*moved
}

func (c *Script) keepsLine(ctx context.Context, line int) bool {
	running, disk := c.bothTexts(ctx)
	if running == nil || line >= min(running.LineCount(), disk.LineCount()) {
		return false
	}
	a, b := wordsOf(running.Line(line)), wordsOf(disk.Line(line))
	return len(a) == 0 && len(b) == 0 || alike(a, b)
}

func wordsOf(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// alike reports whether most words of the shorter line are in the other.
func alike(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	const enough = 50 // words; keeps a minified line from taking quadratic time
	a = a[:min(len(a), enough)]
	shared := len(slices.DeleteFunc(slices.Clone(a), func(word string) bool { return !slices.Contains(b, word) }))
	return 2*shared > len(a)
}

// linesAreOff reports whether the source is a script whose lines are not those of its file.
func (o *Source) linesAreOff() bool {
	if lacks, _ := o.Script.LacksMap(); o.Mapped() || !lacks {
		return false
	}
	ctx, cancel := context.WithTimeout(o.Project().ctx, Patience)
	defer cancel()
	return o.Script.transformed(ctx) && !o.Script.keepsLines(ctx)
}
