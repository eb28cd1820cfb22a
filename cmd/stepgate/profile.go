package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"stepgate/adapter"
	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
)

var _ = command("profile", "Find what is slow, what leaks, which lines ran, or why it hangs.", &profileCommand{})

type profileCommand struct {
	Kind    string        `arg:"" enum:"cpu,memory,coverage,waiting,load" help:"cpu, memory, coverage, waiting or load."`
	File    string        `arg:"" optional:"" help:"For coverage, the file whose lines to count."`
	PID     uint          `name:"pid" placeholder:"PID" help:"Profile a running Node or Deno process."`
	URL     string        `name:"url" placeholder:"URL" help:"Profile this page, in a new headless browser."`
	For     time.Duration `placeholder:"5s" help:"Record for this long. The default is until the trigger or the command ends, else 5s."`
	Limit   uint          `placeholder:"N" help:"Show this many rows."`
	Save    string        `placeholder:"FILE" help:"Save a .cpuprofile, .heapsnapshot or .heapprofile for Chrome DevTools, or V8's coverage as JSON."`
	JSON    bool          `name:"json" help:"Print what the profile tool returns."`
	Trigger triggerFlags  `embed:"" group:"Trigger:"`
}

func (c *profileCommand) Help() string {
	return "The program is the command after --, or is given by --pid or --url.\n\n" +
		"    stepgate profile cpu -- node dist/main.js\n" +
		"    stepgate profile memory --pid 4242 --http http://localhost:3000/visit --repeat 100\n" +
		"    stepgate profile coverage src/cart.ts -- npm test\n" +
		"    stepgate profile waiting -- npx jest\n" +
		"    stepgate profile load --url http://localhost:3000/\n\n" +
		"Ctrl-C ends the profile early, and prints it.\n" +
		"A command's output goes to standard error, and its exit code passes through. A program that was already running runs on."
}

const (
	// longestProfile bounds a command that never ends, since V8 keeps every sample.
	longestProfile = 10 * time.Minute
	// shownLineRanges stands for a whole file: a terminal has no budget of bytes.
	shownLineRanges = 1000
)

func (c *profileCommand) arguments(program []string) (args protocol.ProfileArgs, err error) {
	args = protocol.ProfileArgs{
		Kind: protocol.ProfileKind(c.Kind), Subject: protocol.Subject{PID: int(c.PID), URL: c.URL},
		File: c.File, Path: c.Save, Limit: int(c.Limit), DurationMS: int(c.For.Milliseconds()),
	}
	if len(slices.DeleteFunc([]bool{len(program) > 0, c.PID != 0, c.URL != ""}, func(given bool) bool { return !given })) != 1 {
		return args, errors.New("name one program to profile: a command after --, or --pid PID or --url URL")
	}
	if c.File != "" && args.Kind != protocol.ProfileCoverage {
		return args, fmt.Errorf("only coverage takes a file. Put a command after --, as in: stepgate profile %s -- node %s", c.Kind, c.File)
	}
	if c.File != "" {
		args.Limit = cmp.Or(args.Limit, shownLineRanges)
	}
	if args.Trigger, err = c.Trigger.trigger(); err != nil {
		return args, err
	}
	if len(program) > 0 {
		args.Command, args.Args = program[0], program[1:]
	}
	if args.Trigger == nil {
		args.TimeoutMS = int(longestProfile.Milliseconds())
	}
	// Paths are the user's, wherever a process that is named by its id works.
	args.Cwd, err = os.Getwd()
	return args, err
}

func (c *profileCommand) Run(ctx context.Context, a *app) error {
	args, err := c.arguments(a.program)
	if err != nil {
		return err
	}
	result, err := ask(ctx, a, &adapter.Terminal{Stdin: os.Stdin, Stdout: os.Stderr, Stderr: os.Stderr}, protocol.Profile, args)
	if err != nil {
		return cmp.Or(signalExit(ctx), err)
	}
	if c.JSON {
		err = printJSON(result)
	} else {
		printProfile(table.New(os.Stdout), args.Kind, result)
	}
	switch {
	case err != nil:
		return err
	case args.Command != "" && ctx.Err() != nil:
		return signalExit(ctx)
	case args.Command != "" && result.ExitCode != nil && *result.ExitCode != 0:
		return exitCode(*result.ExitCode)
	case result.Trigger != nil && result.Trigger.Error != "":
		return errors.New("the trigger failed: " + table.Printable(result.Trigger.Error))
	}
	return nil
}
