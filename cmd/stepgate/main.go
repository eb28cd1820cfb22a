// Stepgate debugs running JavaScript and TypeScript, in Node and Chrome, for
// coding agents over MCP and for editors over DAP. See stepgate --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"stepgate/adapter"
	"stepgate/cmd/stepgate/internal/heartbeat"
)

const description = `Debug running JavaScript and TypeScript, in Node, Chrome, Deno, Bun and Workers.

With no command, stepgate serves MCP on stdio. --port N serves it over HTTP instead (with --host H), --dap-port N lets an editor join its sessions, and --tools SET picks other tools: see "stepgate mcp --help".`

// commands holds what each command's file has declared.
var commands = map[string]kong.Option{}

// command declares a subcommand. Its Run method may take a context.Context and an *app.
func command(name, help string, flags any, tags ...string) struct{} {
	commands[name] = kong.DynamicCommand(name, help, "", flags, tags...)
	return struct{}{}
}

// exitCode ends stepgate with that status and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	heartbeat.Start()
	adapter.RunHelperProcess()
	err := run(os.Args[1:])
	if code, silent := errors.AsType[exitCode](err); silent {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "stepgate:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	a := &app{}
	if i := slices.Index(args, "--"); i >= 0 {
		args, a.program = args[:i], args[i+1:]
	}
	parsed, err := parse(a, args)
	if err != nil {
		return fmt.Errorf("%w. See stepgate --help", err)
	}
	a.startLogging()
	ctx, stop := untilSignal()
	defer stop()
	parsed.BindTo(ctx, (*context.Context)(nil))
	return parsed.Run(a)
}
