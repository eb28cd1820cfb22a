package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"stepgate/editors"
	"stepgate/internal/batch"
)

// commandTimeout ends a client's command that waits for input that never comes.
const commandTimeout = time.Minute

// command is a program and its arguments.
type command []string

func (c command) String() string {
	var words []string
	for _, word := range c {
		words = append(words, shellWord(word))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (c command) output(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	process := exec.CommandContext(ctx, c[0], c[1:]...)
	process.WaitDelay = time.Second
	if err := batch.Prepare(process); err != nil {
		return "", fmt.Errorf("`%s` cannot be run: %w", c, err)
	}
	output, err := process.CombinedOutput()
	// An editor that the command started may keep the output open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("`%s` failed (%w): %s", c, err, strings.TrimSpace(string(output)))
	}
	return string(output), nil
}

// configEntry is our server's entry in a client's configuration file.
type configEntry interface {
	step
	present() bool
}

// registration adds our server through the client's own command. The file is
// edited where there is no such command, or where it would replace an entry
// that may hold the user's own arguments.
type registration struct {
	add        command
	sinceMajor int // the first major version that has the command, if not all do
	file       configEntry
}

func (r registration) byCommand() bool { return onPath(r.add[0]) && !r.file.present() }

func (r registration) describe() string {
	switch {
	case !r.byCommand():
		return r.file.describe()
	case r.sinceMajor > 0:
		return fmt.Sprintf("run: %s\nor, before version %d, %s", r.add, r.sinceMajor, r.file.describe())
	}
	return "run: " + r.add.String()
}

func (r registration) take(ctx context.Context) (string, error) {
	if !r.byCommand() || r.sinceMajor > 0 && majorVersion(ctx, r.add[0]) < r.sinceMajor {
		return r.file.take(ctx)
	}
	_, err := r.add.output(ctx)
	return "Ran " + r.add.String(), err
}

var firstNumber = regexp.MustCompile(`\d+`)

// majorVersion is 0 for a program that does not say.
func majorVersion(ctx context.Context, program string) int {
	output, _ := command{program, "--version"}.output(ctx)
	major, _ := strconv.Atoi(firstNumber.FindString(output))
	return major
}

// extension installs the debugger extension into VS Code or an editor made from it.
type extension struct {
	editor  string
	options Options
}

func (e extension) describe() string {
	return fmt.Sprintf("install the debugger extension: %s --install-extension stepgate.vsix", e.editor)
}

func (e extension) take(ctx context.Context) (string, error) {
	if !onPath(e.editor) {
		return fmt.Sprintf("Left out the debugger extension: put the `%s` command on PATH, and run this again.", e.editor), nil
	}
	packed, err := editors.VSCode(e.options.Executable, e.options.Version)
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "stepgate-setup-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "stepgate.vsix")
	if err := os.WriteFile(file, packed, 0o600); err != nil {
		return "", err
	}
	_, err = command{e.editor, "--install-extension", file, "--force"}.output(ctx)
	return "Installed the debugger extension.", err
}
