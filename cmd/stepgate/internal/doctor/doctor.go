// Package doctor checks, from the files on disk, whether a project can be
// debugged, and why a breakpoint on some line would not bind.
package doctor

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"time"

	"stepgate/internal/realpath"
	"stepgate/sourcemaps"
)

const (
	oldestNode  = 20
	nodeTimeout = 20 * time.Second
	// maxShown keeps the report on a build that is wrong throughout to one screen.
	maxShown = 10
)

// Options says what to check.
type Options struct {
	// Root is the project's folder.
	Root string
	// Place is FILE or FILE:LINE. Without it, every map under Root is checked.
	Place string
	// FindBrowser returns the browser that a launch would start.
	FindBrowser func() (string, error)
}

// Run writes its findings to out, and returns an error if any is a failure.
func Run(ctx context.Context, out io.Writer, options Options) error {
	root, err := filepath.Abs(options.Root)
	if err == nil {
		root, err = realpath.Of(root)
	}
	if err != nil {
		return fmt.Errorf("cannot open the project's folder: %w", err)
	}
	d := &doctor{out: out, root: root, finder: sourcemaps.NewFinder(sourcemaps.FinderOptions{Root: root})}
	d.checkNode(ctx, d.checkOtherRuntimes(ctx))
	d.checkWrangler()
	if browser, err := options.FindBrowser(); err == nil {
		d.say(ok, "browser: %s", browser)
	} else {
		d.say(warn, "browser: %v", err)
	}
	if options.Place == "" {
		d.checkProject(ctx)
	} else {
		d.checkPlace(ctx, options.Place)
	}
	if d.failures > 0 {
		return fmt.Errorf("%d of the checks failed", d.failures)
	}
	return ctx.Err()
}

type verdict string

const (
	ok   verdict = "ok"
	warn verdict = "warn"
	fail verdict = "FAIL"
)

type doctor struct {
	out      io.Writer
	root     string
	finder   *sourcemaps.Finder
	failures int
}

func (d *doctor) say(v verdict, format string, args ...any) {
	if v == fail {
		d.failures++
	}
	fmt.Fprintf(d.out, "%-4s  %s\n", v, fmt.Sprintf(format, args...))
}

func (d *doctor) sayEach(v verdict, findings []string) {
	for i, finding := range findings {
		if i == maxShown {
			d.say(warn, "and %d more of that kind; `stepgate doctor FILE` checks one file", len(findings)-i)
			return
		}
		d.say(v, "%s", finding)
	}
}

// short gives a path inside the project relative to it.
func (d *doctor) short(path string) string {
	if relative, err := filepath.Rel(d.root, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// checkNode fails without Node only if there is no other runtime.
func (d *doctor) checkNode(ctx context.Context, hasOther bool) {
	node, err := exec.LookPath("node")
	if err != nil && hasOther {
		d.say(warn, "Node is not on PATH")
		return
	}
	if err != nil {
		d.say(fail, "Node is not on PATH: install Node %d or later", oldestNode)
		return
	}
	version, err := versionOf(ctx, node)
	major := 0
	if err == nil {
		_, err = fmt.Sscanf(version, "v%d.", &major)
	}
	switch {
	case err != nil:
		d.say(fail, "Node at %s does not tell its version (%v): %s", node, err, version)
	case major < oldestNode:
		d.say(warn, "Node %s at %s is older than any that stepgate is tested with: use %d or later", version, node, oldestNode)
	default:
		d.say(ok, "Node %s: %s", version, node)
	}
}
