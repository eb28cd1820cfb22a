package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"stepgate/adapter"
	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/recorded"
	"stepgate/cmd/stepgate/internal/table"
)

var _ = command("record", "Run a command once, and show its failures, the calls that led there, and suspects.", &recordCommand{})

type recordCommand struct {
	Save      string        `placeholder:"FILE" help:"Keep the recording, for stepgate recall or an editor."`
	Include   []string      `placeholder:"GLOB" sep:"none" help:"Record these files; as often as you like. The default is the project's own, without dependencies."`
	Exclude   []string      `placeholder:"GLOB" sep:"none" help:"Leave these files out."`
	URL       string        `name:"url" placeholder:"URL" help:"Record this page, in a new headless browser. With a command too, that is its server."`
	For       time.Duration `placeholder:"30s" help:"Stop after this long. The default is until the command ends, or a page or a trigger has settled."`
	MaxEvents uint          `placeholder:"N" help:"Past this many events, keep only the first and last calls of functions that run very often."`
	JSON      bool          `name:"json" help:"Print what the record tool returns. A command's output then goes to standard error."`
	Trigger   triggerFlags  `embed:"" group:"Trigger:"`
}

func (c *recordCommand) Help() string {
	return "Use it when you do not know where to look. The program is the command after --, a page, or both.\n\n" +
		"    stepgate record -- npx vitest run test/cart.test.ts\n" +
		"    stepgate record --save run.recording -- node dist/main.js\n" +
		"    stepgate record --url http://localhost:3000/ --click '#buy' -- node server.js\n\n" +
		"Ctrl-C ends the recording early, and prints it. A command's output and exit code pass through."
}

// longestRecording stands for no time limit. A recording's size has its own.
const longestRecording = 24 * time.Hour

func (c *recordCommand) arguments(program []string) (args protocol.RecordArgs, err error) {
	args = protocol.RecordArgs{
		Subject: protocol.Subject{URL: c.URL}, Include: c.Include, Exclude: c.Exclude, Path: c.Save, MaxEvents: int(c.MaxEvents),
		TimeoutMS: int(max(cmp.Or(c.For, longestRecording).Milliseconds(), 1)),
	}
	if len(program) > 0 {
		args.Command, args.Args = program[0], program[1:]
	} else if c.URL == "" {
		return args, errors.New("name what to record: a command after --, as in stepgate record -- npm test, or --url URL")
	}
	if c.For < 0 {
		return args, errors.New("--for must be a time to come, such as 30s")
	}
	if args.Trigger, err = c.Trigger.trigger(); args.Trigger == nil && c.For > 0 {
		args.SettleMS = new(args.TimeoutMS)
	}
	return args, err
}

func (c *recordCommand) Run(ctx context.Context, a *app) error {
	args, err := c.arguments(a.program)
	if err != nil {
		return err
	}
	terminal := &adapter.Terminal{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if c.JSON {
		terminal.Stdout = os.Stderr
	}
	result, err := ask(ctx, a, terminal, protocol.Record, args)
	if err != nil {
		return cmp.Or(signalExit(ctx), err)
	}
	if c.JSON {
		err = printJSON(result)
	} else {
		recorded.PrintSummary(table.New(os.Stdout), result)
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
	case c.Save != "" && result.Path == "":
		return errors.New("the recording was not saved: " + table.Printable(result.Note))
	}
	return nil
}
