// Package setup adds stepgate to the agents, editors and service managers of
// this user, or shows what that would change.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Options says what to set up.
type Options struct {
	// Name is a client or a service manager. Without it, the plan for each
	// installed client is shown, and nothing is changed.
	Name string
	// Print shows the plan for Name in place of carrying it out.
	Print bool
	// Executable is the absolute path by which clients start stepgate.
	Executable string
	Version    string
	// Port is where a service serves MCP.
	Port int
	// Variables names stepgate's settings, for a client that passes on only what it is told to.
	Variables []string
}

// step is one change. Taking it twice is the same as taking it once.
type step interface {
	describe() string
	take(ctx context.Context) (outcome string, err error)
}

// Run shows or makes the changes, and reports to out.
func Run(ctx context.Context, out io.Writer, options Options) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return fmt.Errorf("setup needs a home folder: %w", err)
	}
	known := user{home: home, Options: options}.clients()
	if options.Name == "" {
		survey(out, known)
		return nil
	}
	i := slices.IndexFunc(known, func(c client) bool { return c.answersTo(options.Name) })
	if i < 0 {
		return fmt.Errorf("setup does not know %q: choose one of %s", options.Name, names(known))
	}
	if options.Print {
		show(out, known[i])
		return nil
	}
	for _, step := range known[i].steps {
		outcome, err := step.take(ctx)
		if err != nil {
			return fmt.Errorf("%w\nTo do this step by hand, %s", err, step.describe())
		}
		fmt.Fprintln(out, outcome)
	}
	fmt.Fprintln(out, cmp.Or(known[i].next, "Restart "+known[i].title+" to use stepgate."))
	return nil
}

func survey(out io.Writer, known []client) {
	others := slices.DeleteFunc(slices.Clone(known), client.installed)
	if len(others) == len(known) {
		fmt.Fprintln(out, "No agent or editor that setup knows was found.")
	}
	for _, c := range known {
		if c.installed() {
			fmt.Fprintf(out, "%s: `stepgate setup %s` would\n", c.title, c.name)
			for _, step := range c.steps {
				if file, ok := step.(ownFile); ok {
					file.brief = true
					step = file
				}
				fmt.Fprintln(out, indent(step.describe()))
			}
			fmt.Fprintln(out)
		}
	}
	fmt.Fprintf(out, "Nothing was changed. `stepgate setup NAME` also takes %s.\n", names(others))
}

func show(out io.Writer, c client) {
	for _, step := range c.steps {
		fmt.Fprintln(out, step.describe())
	}
	if c.next != "" {
		fmt.Fprintln(out, c.next)
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

func names(clients []client) string {
	var list []string
	for _, c := range clients {
		list = append(list, c.name)
	}
	return strings.Join(list, ", ")
}

// Executable returns the absolute path of this program. A link to it on PATH
// is preferred, since a package manager keeps that in place across upgrades.
func Executable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot tell where stepgate is installed: %w", err)
	}
	if link, err := exec.LookPath("stepgate"); err == nil && filepath.IsAbs(link) {
		linkInfo, _ := os.Stat(link)
		if selfInfo, err := os.Stat(self); err == nil && os.SameFile(linkInfo, selfInfo) {
			return link, nil
		}
	}
	return self, nil
}
