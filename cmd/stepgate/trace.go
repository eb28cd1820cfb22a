package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"stepgate/adapter"
	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/trace"
)

var _ = command("trace", "Show values at lines, a function's calls, exceptions or writes.", &traceCommand{})

type traceCommand struct {
	Places   []string      `arg:"" optional:"" name:"FILE:LINE TEMPLATE" help:"Where to look and what to print there, or FILE#function; as often as you like."`
	When     string        `placeholder:"EXPR" help:"Print only where this is true."`
	MaxHits  uint          `placeholder:"N" help:"Stop after this many hits."`
	For      time.Duration `placeholder:"30s" help:"Stop after this long."`
	JSON     bool          `name:"json" help:"Print JSON: an object for each hit of a line, or one for all tables. A command's output then goes to standard error."`
	PID      uint          `name:"pid" placeholder:"PID" help:"Trace a running Node or Deno process."`
	Attach   string        `placeholder:"HOST:PORT" help:"Trace what listens on this debugging port: Node, or with --url a browser."`
	URL      string        `name:"url" placeholder:"URL" help:"Trace this page, in a new browser."`
	Headless bool          `help:"With --url, show no window. That is the default where there is no display."`

	Lines      bool           `help:"With FILE#function, also show the lines that each call ran."`
	Exceptions exceptionsFlag `help:"Show every throw that passes through your code; with =uncaught, only those."`
	Writes     []string       `placeholder:"EXPR" sep:"none" help:"Show who writes to this object or property."`
	Deep       bool           `help:"With --writes, watch nested objects too."`
	File       string         `placeholder:"FILE" help:"The module in whose scope --writes and --evaluate are read."`
	Requests   bool           `help:"Show each request that the program sends, with its status and line."`
	Line       uint           `placeholder:"N" help:"With --writes and --file, the line at which the object is a local."`
	MaxRows    uint           `placeholder:"50" default:"50" help:"How many of a table's first and last rows to show."`
	Trigger    triggerFlags   `embed:"" group:"Trigger:"`
}

func (c *traceCommand) Help() string {
	return "The program is the command after --, or is given by --pid, --attach or --url.\n\n" +
		"    stepgate trace src/cart.ts:21 'subtotal={subtotal}' -- node dist/main.js\n" +
		"    stepgate trace cart.ts:19 '{item}' --pid 4242 --max-hits 5 --json\n" +
		"    stepgate trace cart.ts#total --lines -- node dist/main.js\n" +
		"    stepgate trace --exceptions -- vitest run\n" +
		"    stepgate trace --writes config --deep --pid 4242 --http http://localhost:3000/\n\n" +
		"Lines with templates print as they are hit. With a line without one, a function, --exceptions, --writes, --requests or a trigger, tables follow at the end or at Ctrl-C.\n" +
		"A command's output and exit code pass through, and it ends when the trace does. A program that was already running runs on."
}

// exceptionsFlag may be given bare, or with "=" and a value.
type exceptionsFlag string

func (*exceptionsFlag) IsBool() bool { return true }

func (f *exceptionsFlag) Decode(ctx *kong.DecodeContext) error {
	*f = protocol.ExceptionsMine
	next := ctx.Scan.Peek()
	if word := next.String(); word == protocol.ExceptionsMine || word == protocol.ExceptionsUncaught {
		*f = exceptionsFlag(word)
		ctx.Scan.Pop()
	} else if next.Type == kong.FlagValueToken {
		return errors.New("expected mine or uncaught")
	}
	return nil
}

// plan returns the trace that the flags ask for.
func (c *traceCommand) plan(target trace.Target) (*trace.Trace, error) {
	trigger, err := c.Trigger.trigger()
	if err != nil {
		return nil, err
	}
	switch {
	case c.When != "" && len(c.Places) == 0:
		return nil, errors.New("--when needs FILE:LINE or FILE#function")
	case c.Lines && !slices.ContainsFunc(c.Places, trace.NamesFunction):
		return nil, errors.New("--lines needs FILE#function")
	case c.Line > 0 && (len(c.Writes) == 0 || c.File == ""):
		return nil, errors.New("--line needs --writes EXPR and --file FILE")
	case c.Deep && len(c.Writes) == 0:
		return nil, errors.New("--deep needs --writes EXPR")
	}
	var probes []protocol.Probe
	if c.Exceptions != "" {
		probes = append(probes, protocol.Probe{Exceptions: string(c.Exceptions)})
	}
	if c.Requests {
		probes = append(probes, protocol.Probe{Requests: true})
	}
	for _, expression := range c.Writes {
		probes = append(probes, protocol.Probe{Writes: expression, File: c.File, Line: int(c.Line), Deep: c.Deep})
	}
	if trigger != nil && trigger.Evaluate != "" {
		trigger.File = c.File
	}
	return trace.New(trace.Options{
		Target: target, Places: c.Places, When: c.When, Lines: c.Lines, Others: probes, Trigger: trigger,
		MaxHits: int(c.MaxHits), MaxRows: int(c.MaxRows), For: c.For, JSON: c.JSON, Interrupt: interrupted, Stdout: os.Stdout, Stderr: os.Stderr,
	})
}

func (c *traceCommand) Run(ctx context.Context, a *app) error {
	planned, err := c.plan(trace.Target{Command: a.program, PID: int(c.PID), Attach: c.Attach, URL: c.URL, Headless: c.Headless})
	if err != nil {
		return err
	}
	terminal := &adapter.Terminal{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if c.JSON {
		terminal.Stdout = os.Stderr
	}
	hub := a.newHub(terminal)
	defer hub.Close()
	grant := a.grant("")
	defer a.share(ctx, hub, grant)()
	code, err := planned.Run(ctx, a.connect(hub, grant))
	switch {
	case err != nil:
		return err
	case code != 0:
		return exitCode(code)
	case len(a.program) > 0:
		// A command that was cut short did not succeed. Detaching is how a trace of a live program ends.
		return signalExit(ctx)
	}
	return nil
}
