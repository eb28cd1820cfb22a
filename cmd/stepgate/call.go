package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"stepgate/cmd/stepgate/internal/background"
	"stepgate/cmd/stepgate/internal/origin"
	"stepgate/cmd/stepgate/internal/shellcall"
	"stepgate/internal/realpath"
	"stepgate/mcpserver"
)

var _ = command("call", "Call any tool from a shell. Sessions and recordings last between calls.", &callCommand{})

type callCommand struct {
	Tool string `arg:"" optional:"" help:"Without one, the tools are listed. With --help, it is explained."`
	JSON string `arg:"" optional:"" name:"json" help:"Its arguments as one object, or - to read them from standard input."`

	Project string        `placeholder:"DIR" env:"STEPGATE_PROJECT" help:"The folder whose server to use, and at which relative paths start. The default is the working folder."`
	Idle    time.Duration `default:"30m" placeholder:"TIME" env:"STEPGATE_IDLE" help:"The server ends, with its sessions, after this long without a call or an editor: 30m by default."`
	Stop    bool          `help:"End the folder's server now, with its sessions and recordings."`
}

func (c *callCommand) Help() string {
	return "The first call starts a background server for the folder. An editor can join its sessions.\n\n" +
		"    stepgate call\n" +
		"    stepgate call trace --help\n" +
		`    stepgate call record '{"command": "npm", "args": ["test"]}'` + "\n" +
		`    stepgate call recall '{"ask": "calls", "function": "total"}'` + "\n" +
		"    stepgate call --stop\n\n" +
		"The answer goes to standard output, and the exit code is 1 if it is an error. A program that a call launches has this shell's environment."
}

func (c *callCommand) Validate() error {
	switch {
	case c.Idle < time.Millisecond:
		return errors.New("--idle must be a time to come, such as 10m")
	case c.Stop && c.Tool != "":
		return errors.New("--stop takes no tool")
	}
	return nil
}

func (c *callCommand) Run(ctx context.Context, a *app, parsed *kong.Context) error {
	switch {
	case len(a.program) > 0:
		return errors.New(`call takes no program after --. Give it in the arguments, as in '{"command": "npm", "args": ["test"]}'`)
	case c.Tool == "" && !c.Stop:
		return listTools(a)
	}
	folder, err := c.folder()
	if err != nil {
		return err
	}
	place, err := background.PlaceOf(folder)
	if err != nil {
		return err
	}
	if c.Stop {
		found, err := place.Stop(ctx)
		if !found && err == nil {
			say("no background server runs for this folder")
		}
		return cmp.Or(signalExit(ctx), err)
	}
	call, err := shellcall.Read(c.Tool, c.JSON, os.Stdin)
	if err != nil {
		return err
	}
	conn, err := place.Connect(ctx, background.Caller{
		Identity: identityOf(parsed), Idle: c.Idle, Launches: call.Launches(),
		Args: []string{callServerName, "--folder=" + folder}, Variables: a.serverEnvironment(parsed), Say: say,
	})
	if err != nil {
		return cmp.Or(signalExit(ctx), err)
	}
	defer conn.Close()
	if conn.Started && a.grant("").Audit != nil {
		say("the audit log is " + place.Log())
	}
	result, err := call.Send(ctx, conn, buildVersion())
	if err != nil {
		return cmp.Or(signalExit(ctx), fmt.Errorf("this folder's background server gave no answer (%w). It was stopped, or %s says why it ended; the next call starts another", err, place.Log()))
	}
	if err := shellcall.Print(result, os.Stdout, say); err != nil || !result.IsError {
		return err
	}
	if conn.Started && call.LacksEarlierWork(result) {
		say("this call started a new server for " + cmp.Or(folder, "the home folder") + ". Each folder has its own, which ends after --idle without a call")
	}
	return exitCode(1)
}

// folder returns the project's real path, or "" if there is none.
func (c *callCommand) folder() (string, error) {
	project, err := origin.NewProject(c.Project)
	if err != nil || project.Folder() == "" {
		return "", err
	}
	return realpath.Of(project.Folder())
}

func say(note string) { fmt.Fprintln(os.Stderr, "stepgate:", note) }

// listTools prints those that the policy settings permit.
func listTools(a *app) error {
	set, grant := mcpserver.DefaultTools(), a.grant("")
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", set.Instructions)
	for _, tool := range set.Tools {
		if grant.Permit(tool.Name, tool.Effect) == nil {
			fmt.Fprintf(&text, "%-24s %s\n", tool.Name, tool.Description())
		}
	}
	_, err := fmt.Println(text.String() + "\nstepgate call TOOL --help lists a tool's arguments, and stepgate call TOOL 'JSON' calls it.")
	return err
}

// printHelp explains the tool in `stepgate call TOOL --help`, and otherwise the command.
func printHelp(options kong.HelpOptions, parsed *kong.Context) error {
	at := slices.IndexFunc(parsed.Path, func(step *kong.Path) bool { return step.Positional != nil })
	if selected := parsed.Selected(); selected == nil || selected.Name != "call" || at < 0 {
		return kong.DefaultHelpPrinter(options, parsed)
	}
	name := parsed.Value(parsed.Path[at]).String()
	text, err := mcpserver.DefaultTools().Explain(name)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(parsed.Stdout, "Usage: stepgate call %s ['JSON']\n\n%s", name, text)
	return err
}
